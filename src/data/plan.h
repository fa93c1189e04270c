#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "data/row.h"

namespace sorus::data {

/// The rows of one pass. Destroying a stream stops its threads.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Empty at the end. It is not called again after that, nor after it throws.
  virtual std::optional<Row> next() = 0;
};
using StreamPtr = std::unique_ptr<Stream>;

/// What sets one pass over a pipeline apart from the others.
struct Pass {
  /// Differs for each epoch and repetition. With a stage's seed, it fixes all that the stage draws.
  uint64_t round = 0;
  /// The slots in each queue between threads.
  size_t prefetch = 16;
};

/// An immutable pipeline, which may be opened any number of times.
class Plan {
 public:
  using Opener = std::function<StreamPtr(const Pass&)>;
  explicit Plan(Opener open) : open_(std::make_shared<const Opener>(std::move(open))) {}

  /// The plan whose passes are `Kind(pass, arguments...)`.
  template <class Kind, class... Arguments>
  static Plan of(const Arguments&... arguments) {
    return Plan([arguments...](const Pass& pass) { return std::make_unique<Kind>(pass, arguments...); });
  }

  StreamPtr open(const Pass& pass) const { return (*open_)(pass); }

 private:
  std::shared_ptr<const Opener> open_;
};

/// Rewrites the values of one row; a reader makes them from the row's index. Threads call it concurrently.
class Transform {
 public:
  virtual ~Transform() = default;
  virtual void apply(Row& row) const = 0;
  /// Runs `burst`, which applies this transform to many rows. One that needs a lock, such as the GIL, takes it here.
  virtual void run_burst(const std::function<void()>& burst) const { burst(); }
};
using TransformPtr = std::shared_ptr<const Transform>;

/// The transform whose `apply` is `function`.
TransformPtr make_transform(std::function<void(Row&)> function);

/// A transform that makes the rows of a source from their indices, which lie in [0, size).
struct Reader {
  TransformPtr read;
  int64_t size = 0;
};

}  // namespace sorus::data
