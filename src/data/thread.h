#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <stop_token>
#include <thread>

namespace sorus::data {

/// Unwinds a data thread that was asked to stop.
struct Stopped {};

/// A thread of a pipeline. Kernels that it starts stay on it, and all its waits end when it is asked to stop.
class Thread {
 public:
  /// `body` must not throw. It is destroyed on the new thread.
  explicit Thread(std::function<void()> body);
  Thread(Thread&&) = default;

  void stop() { thread_.request_stop(); }
  bool ends_within(std::chrono::milliseconds time) const;
  /// Lets it end by itself. Otherwise the destructor stops it and waits.
  void abandon() { thread_.detach(); }

  /// How many data threads the process has.
  static int count();

 private:
  std::shared_future<void> ended_;
  std::jthread thread_;
};

/// Differs between a process and its forks, which inherit no data thread.
int forks_so_far();

/// The calling thread's token. Outside a data thread it never fires.
const std::stop_token& this_thread_stop();
inline void throw_if_stopped() {
  if (this_thread_stop().stop_requested()) throw Stopped{};
}
/// Sets the last thing that the calling data thread does.
void at_thread_end(void (*action)());

}  // namespace sorus::data
