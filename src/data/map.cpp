#include "data/map.h"

#include <deque>

#include "base/error.h"
#include "data/prefetch.h"
#include "data/random.h"

namespace sorus::data {
namespace {

/// Gives each row the seed of its position.
class Seeded final : public Stream {
 public:
  Seeded(const Pass& pass, const Plan& input, uint64_t seed)
      : input_(input.open(pass)), seeds_(derive_seed(seed, pass.round)) {}

  std::optional<Row> next() override {
    auto row = input_->next();
    if (row) row->seed = seeds_.next();
    return row;
  }

 private:
  StreamPtr input_;
  Random seeds_;
};

class OrderedWorkers final : public Stream {
 public:
  OrderedWorkers(const Pass& pass, StreamPtr input, const std::vector<Worker>& workers) : input_(std::move(input)) {
    for (const Worker& worker : workers) {
      Channel& inbox = inboxes_.emplace_back(pass.prefetch);
      outputs_.emplace_back(pass, [worker, &inbox, pass](Channel& output) { worker(inbox, output, pass); });
    }
    dealer_.emplace([this] { deal(); });
  }
  ~OrderedWorkers() override {
    for (Prefetch& output : outputs_) output.thread().stop();
  }

  std::optional<Row> next() override { return outputs_[collected_++ % outputs_.size()].next(); }

 private:
  void deal() {
    size_t dealt = 0;
    std::exception_ptr error;
    try {
      while (auto row = input_->next()) inboxes_[dealt++ % inboxes_.size()].push(std::move(*row));
    } catch (const Stopped&) {
      error = nullptr;
    } catch (const std::exception&) {
      error = std::current_exception();
    }
    for (Channel& inbox : inboxes_) inbox.finish(error);
    input_.reset();
  }

  StreamPtr input_;
  std::deque<Channel> inboxes_;
  std::deque<Prefetch> outputs_;
  std::optional<Thread> dealer_;
  size_t collected_ = 0;
};

/// Times its first rows on the reader's thread, and hands the rest to workers if they are slow.
class Map final : public Stream {
 public:
  Map(const Pass& pass, const Plan& input, TransformPtr transform, int threads)
      : pass_(pass), input_(input.open(pass)), transform_(std::move(transform)), threads_(threads) {}

  std::optional<Row> next() override {
    if (workers_) return workers_->next();
    auto row = input_->next();
    if (!row) return row;
    if (threads_ <= 1 || timed_rows_ == kTimedRows) {
      apply_to_row(*transform_, *row);
      return row;
    }
    const auto start = std::chrono::steady_clock::now();
    apply_to_row(*transform_, *row);
    ++timed_rows_;
    if (std::chrono::steady_clock::now() - start > kSlowRow && ++slow_rows_ == kSlowRows) {
      workers_.emplace(pass_, std::move(input_), std::vector<Worker>(threads_, thread_worker(transform_)));
    }
    return row;
  }

 private:
  static constexpr int kTimedRows = 32;
  static constexpr int kSlowRows = 4;
  static constexpr std::chrono::microseconds kSlowRow{20};

  Pass pass_;
  StreamPtr input_;
  TransformPtr transform_;
  int threads_;
  int timed_rows_ = 0;
  int slow_rows_ = 0;
  std::optional<OrderedWorkers> workers_;
};

}  // namespace

Worker thread_worker(TransformPtr transform) {
  return [transform = std::move(transform)](Channel& input, Channel& output, const Pass&) {
    while (auto row = input.pop()) {
      transform->run_burst([&] {
        while (row) {
          apply_to_row(*transform, *row);
          row = output.offer(std::move(*row)) ? input.try_pop() : std::nullopt;
        }
      });
      output.wait_for_room();
    }
  };
}

Plan map_on_workers(const Plan& input, const std::vector<Worker>& workers, uint64_t seed) {
  if (workers.empty()) fail(ErrorKind::Value, "a map needs at least one worker.");
  return Plan([seeded = Plan::of<Seeded>(input, seed), workers](const Pass& pass) {
    return std::make_unique<OrderedWorkers>(pass, seeded.open(pass), workers);
  });
}

Plan map(const Plan& input, const TransformPtr& transform, int threads, uint64_t seed) {
  return Plan::of<Map>(Plan::of<Seeded>(input, seed), transform, threads);
}

}  // namespace sorus::data
