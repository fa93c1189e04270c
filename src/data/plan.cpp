#include "data/plan.h"

namespace sorus::data {
namespace {

class FunctionTransform final : public Transform {
 public:
  explicit FunctionTransform(std::function<void(Row&)> function) : function_(std::move(function)) {}
  void apply(Row& row) const override { function_(row); }

 private:
  std::function<void(Row&)> function_;
};

}  // namespace

TransformPtr make_transform(std::function<void(Row&)> function) {
  return std::make_shared<FunctionTransform>(std::move(function));
}

}  // namespace sorus::data
