#pragma once

#include "data/channel.h"
#include "data/plan.h"
#include "data/thread.h"

namespace sorus::data {

/// The rows that a function writes, on a thread of its own, ahead of their reader.
class Prefetch final : public Stream {
 public:
  using Producer = std::function<void(Channel&)>;

  Prefetch(const Pass& pass, Producer producer);
  /// One pass over `plan`.
  Prefetch(const Pass& pass, Plan plan);

  std::optional<Row> next() override { return channel_->pop(); }
  Channel& channel() { return *channel_; }
  Thread& thread() { return thread_; }

 private:
  std::shared_ptr<Channel> channel_;
  Thread thread_;
};

}  // namespace sorus::data
