#include "base/parallel.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/cores.h"

// A loop is cut into one share for each thread, but any thread takes a share that no one has begun. So the caller
// never waits for a worker that is asleep or that another process has pushed off its core, as it would with OpenMP.

namespace sorus {
namespace {

thread_local int chosen_threads = 0;
thread_local bool is_in_share = false;

/// Waits for `ready` for about as long as Python takes between two ops, which is much less than waking up costs.
template <class Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(400);
  for (int round = 0;; ++round) {
    for (int i = 0; i < 64; ++i) {
      if (ready()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
    if (std::chrono::steady_clock::now() > deadline) return false;
    if (round % 16 == 15) std::this_thread::yield();
  }
}

struct Loop {
  int64_t count;
  int64_t shares;
  void (*body)(const void*, int64_t, int64_t);
  const void* context;

  std::exception_ptr run(int64_t share) const {
    const auto boundary = [&](int64_t i) { return count / shares * i + count % shares * i / shares; };
    std::exception_ptr failure;
    is_in_share = true;
    try {
      body(context, boundary(share), boundary(share + 1));
    } catch (...) {
      failure = std::current_exception();
    }
    is_in_share = false;
    return failure;
  }
};

class Pool {
 public:
  /// Never destroyed: its threads sleep through the exit. A forked child, which has none of them, gets a new one.
  static Pool& instance() {
    static Pool* pool = new Pool();
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { pool = new Pool(); });
    return *pool;
  }

  /// Gives the failure of the first share that had one.
  std::exception_ptr run(const Loop& loop) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    std::exception_ptr failure;
    if (!lock) {
      for (int64_t share = 0; share < loop.shares && !failure; ++share) failure = loop.run(share);
      return failure;
    }
    while (workers_ + 1 < loop.shares && start_worker()) ++workers_;

    loop_ = loop;
    unfinished_.store(static_cast<int>(loop.shares) - 1, std::memory_order_relaxed);
    open_shares_.store(static_cast<int>(loop.shares), std::memory_order_relaxed);
    for (int64_t share = 1; share < loop.shares; ++share) shares_[share].is_free.store(true, std::memory_order_release);
    ++generation_;
    if (sleepers_ > 0) generation_.notify_all();

    failure = loop.run(0);
    take_shares(0);
    if (!spin_until([&] { return unfinished_.load(std::memory_order_acquire) == 0; })) {
      for (int left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
    }
    for (int64_t share = 1; share < loop.shares; ++share) {
      std::exception_ptr theirs = std::exchange(shares_[share].failure, nullptr);
      if (!failure) failure = std::move(theirs);
    }
    return failure;
  }

 private:
  struct alignas(64) Share {
    std::atomic<bool> is_free{false};
    std::exception_ptr failure;
  };

  /// Its own first, so that from one op to the next a thread finds its data in its own cache.
  void take_shares(int own) {
    const int count = open_shares_.load(std::memory_order_relaxed);
    for (int i = 0; i < count; ++i) {
      const int index = (own + i) % count;
      Share& share = shares_[index];
      if (!share.is_free.load(std::memory_order_relaxed) || !share.is_free.exchange(false, std::memory_order_acquire))
        continue;
      share.failure = loop_.run(index);
      if (--unfinished_ == 0) unfinished_.notify_one();
    }
  }

  [[noreturn]] void work(int own, int seen) {
    while (true) {
      if (!spin_until([&] { return generation_.load(std::memory_order_acquire) != seen; })) {
        ++sleepers_;
        generation_.wait(seen);
        --sleepers_;
      }
      seen = generation_;
      take_shares(own);
    }
  }

  /// If the system refuses a thread, the others take its share.
  bool start_worker() {
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);  // signals are for the program's own threads
    bool started = true;
    try {
      std::thread(&Pool::work, this, workers_ + 1, generation_.load()).detach();
    } catch (const std::exception&) {
      started = false;
    }
    pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    return started;
  }

  std::mutex mutex_;  // held by the thread whose loop is running
  int workers_ = 0;
  Loop loop_{};
  std::vector<Share> shares_{kMostThreads};
  alignas(64) std::atomic<int> generation_{0};
  std::atomic<int> open_shares_{0};
  std::atomic<int> sleepers_{0};
  alignas(64) std::atomic<int> unfinished_{0};
};

// Forked children are mostly data workers, of which there are several.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { chosen_threads = 1; });

}  // namespace

int kernel_threads() {
  if (is_in_share) return 1;
  if (chosen_threads == 0) chosen_threads = std::min(available_cores(), kMostThreads);
  return chosen_threads;
}

void set_kernel_threads(int count) { chosen_threads = count; }

void run_in_parallel(int64_t count, void (*body)(const void*, int64_t, int64_t), const void* context) {
  const int64_t shares = std::min<int64_t>(count, kernel_threads());
  if (shares == 1) return body(context, 0, count);
  if (const std::exception_ptr failure = Pool::instance().run({count, shares, body, context}))
    std::rethrow_exception(failure);
}

}  // namespace sorus
