#include "data/channel.h"

#include <algorithm>

#include "data/thread.h"

namespace sorus::data {
namespace {

constexpr size_t kSlotBytes = size_t{64} << 10;
constexpr size_t kRowsInSlot = 64;
/// Very large rows fill a queue before they fill its slots.
constexpr size_t kMostBytes = size_t{256} << 20;
/// How long a reader waits for a half-full queue before it takes single rows.
constexpr std::chrono::milliseconds kPatience{1};

size_t weight_of(size_t bytes) { return std::clamp(bytes, kSlotBytes / kRowsInSlot, kSlotBytes); }

}  // namespace

Channel::Channel(size_t slots) : capacity_(std::max<size_t>(slots, 1) * kSlotBytes) {}

bool Channel::is_filled_to(size_t divisor) const {
  return weight_ >= capacity_ / divisor || bytes_ >= kMostBytes / divisor;
}

bool Channel::offer(Row row) {
  const size_t bytes = bytes_of(row, kSlotBytes / 4);
  std::unique_lock lock(mutex_);
  arriving_.push_back({std::move(row), bytes});
  weight_ += weight_of(bytes);
  bytes_ += bytes;
  const bool has_room = !is_filled_to(1);
  if (reader_ == Appetite::Starving || (reader_ == Appetite::Patient && is_filled_to(2))) {
    reader_ = Appetite::Busy;
    lock.unlock();
    readable_.notify_all();
  }
  return has_room && !this_thread_stop().stop_requested();
}

void Channel::wait_for_room() {
  std::unique_lock lock(mutex_);
  if (is_filled_to(1)) {
    writer_waits_ = true;
    writable_.wait(lock, this_thread_stop(), [&] { return !writer_waits_; });
  }
  throw_if_stopped();
}

void Channel::finish(std::exception_ptr error) {
  const std::lock_guard lock(mutex_);
  if (finished_) return;
  finished_ = true;
  error_ = std::move(error);
  readable_.notify_all();
}

void Channel::fill(const std::function<void()>& producer) {
  try {
    producer();
    finish();
  } catch (const Stopped&) {
    finish();
  } catch (const std::exception&) {
    finish(std::current_exception());
  }
}

std::optional<Row> Channel::try_pop() {
  std::unique_lock lock(mutex_);
  if (is_empty()) return std::nullopt;
  if (next_ == leaving_.size()) {
    leaving_.clear();
    leaving_.swap(arriving_);
    next_ = 0;
  }
  Entry& entry = leaving_[next_++];
  std::optional<Row> row = std::move(entry.row);
  weight_ -= weight_of(entry.bytes);
  bytes_ -= entry.bytes;
  if (writer_waits_ && !is_filled_to(2)) {
    writer_waits_ = false;
    lock.unlock();
    writable_.notify_all();
  }
  return row;
}

bool Channel::wait_for_row(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  const auto is_ready = [&] { return finished_ || !is_empty(); };
  if (is_ready() || time.count() == 0) return is_ready();
  if (reader_ == Appetite::Busy) reader_ = Appetite::Patient;
  readable_.wait_for(lock, this_thread_stop(), kPatience, [&] { return finished_ || is_filled_to(2); });
  if (!is_ready()) {
    reader_ = Appetite::Starving;
    readable_.wait_for(lock, this_thread_stop(), time, is_ready);
  }
  return is_ready();
}

std::optional<Row> Channel::pop() {
  for (;;) {
    throw_if_stopped();
    if (auto row = try_pop()) return row;
    if (!wait_for_row(std::chrono::minutes(1))) continue;
    const std::lock_guard lock(mutex_);
    if (!finished_ || !is_empty()) continue;
    if (error_) std::rethrow_exception(error_);
    return std::nullopt;
  }
}

}  // namespace sorus::data
