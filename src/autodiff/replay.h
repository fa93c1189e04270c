#pragma once

#include <memory>
#include <vector>

#include "dispatch/tape.h"

namespace sorus {

/// Trades time for memory. It notes the ops that tapes record and holds only what comes from elsewhere; the backward
/// pass gets the other values by running those ops again. Random keys are attributes, so they come out the same.
class Replay final : public Keeper, public std::enable_shared_from_this<Replay> {
 public:
  /// It is given the work of each replay, and must call that once.
  using Around = std::function<void(const std::function<void()>&)>;

  explicit Replay(Around around = {}) : around_(std::move(around)) {}

  void take(Tape::Node& node, const Call& call, TensorSpan outputs) override;

 private:
  /// A position in `values_`.
  using Place = int32_t;
  using Places = SmallVector<Place, 4>;
  static constexpr Place kElsewhere = -1;

  struct Value {
    ValueId id;
    Layout layout;
    size_t maker;
    size_t last_reader;
    bool is_kept = false;  // a derivative needs it
    Tensor replayed;
  };
  struct Step {
    const Primitive* primitive;
    Attrs attrs;
    Places places;
    Tensors from_elsewhere;
    Place first_output;
  };

  Place place_of(const Tensor& x) const;
  void note(const Call& call, TensorSpan outputs);
  Places take_out(Tensors& kept);
  void put_back(const Places& places, Tensors& kept);
  void run_through(size_t last_step);

  Around around_;
  std::vector<Step> steps_;
  std::vector<Value> values_;
  std::unordered_map<ValueId, Place> places_;
  Place replayed_end_ = 0;
};

}  // namespace sorus
