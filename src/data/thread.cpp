#include "data/thread.h"

#include <pthread.h>

#include <atomic>

#include "base/parallel.h"

namespace sorus::data {
namespace {

thread_local std::stop_token stop_token;
thread_local void (*last_action)() = nullptr;

std::atomic<int> thread_count{0};
int forks = 0;

void enter_child() {
  thread_count = 0;
  ++forks;
  stop_token = {};
}
[[maybe_unused]] const int kRegistered = pthread_atfork(nullptr, nullptr, enter_child);

}  // namespace

Thread::Thread(std::function<void()> body) {
  std::promise<void> ended;
  ended_ = ended.get_future();
  thread_ = std::jthread([body = std::move(body), ended = std::move(ended)](std::stop_token token) mutable {
    ++thread_count;
    stop_token = std::move(token);
    set_kernel_threads(1);
    body();
    body = nullptr;
    if (last_action != nullptr) last_action();
    --thread_count;
    ended.set_value();
  });
}

bool Thread::ends_within(std::chrono::milliseconds time) const {
  return ended_.wait_for(time) == std::future_status::ready;
}

int Thread::count() { return thread_count; }

int forks_so_far() { return forks; }

const std::stop_token& this_thread_stop() { return stop_token; }

void at_thread_end(void (*action)()) { last_action = action; }

}  // namespace sorus::data
