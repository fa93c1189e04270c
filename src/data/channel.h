#pragma once

#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "data/row.h"

namespace sorus::data {

/// A bounded queue of rows between two threads, which ends either normally or with an error.
///
/// Each side sleeps until half the queue is ready for it, so that waking is paid once for many rows. A slot holds one
/// large row or up to 64 small ones. No row is destroyed under the lock, so it is safe to call while holding the GIL.
class Channel {
 public:
  explicit Channel(size_t slots);

  /// Adds a row at once, even to a full queue. Says whether another is welcome.
  bool offer(Row row);
  void wait_for_room();
  void push(Row row) {
    if (!offer(std::move(row))) wait_for_room();
  }
  /// Only the first call counts.
  void finish(std::exception_ptr error = nullptr);
  /// Runs `producer`, then finishes with whatever it threw.
  void fill(const std::function<void()>& producer);

  std::optional<Row> try_pop();
  /// Says whether `pop` would now return at once.
  bool wait_for_row(std::chrono::milliseconds time);
  /// After the last row, gives nothing or throws the producer's error.
  std::optional<Row> pop();

 private:
  struct Entry {
    Row row;
    size_t bytes;
  };
  bool is_filled_to(size_t divisor) const;
  bool is_empty() const { return weight_ == 0; }

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any readable_;
  std::condition_variable_any writable_;
  // Two vectors that swap, since a deque would allocate on one thread and free on the other every few rows.
  std::vector<Entry> arriving_;
  std::vector<Entry> leaving_;
  size_t next_ = 0;  // in `leaving_`
  size_t weight_ = 0;
  size_t bytes_ = 0;
  enum class Appetite : uint8_t { Busy, Patient, Starving } reader_ = Appetite::Busy;
  bool writer_waits_ = false;
  bool finished_ = false;
  std::exception_ptr error_;
};

}  // namespace sorus::data
