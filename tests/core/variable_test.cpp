#include "autodiff/backward.h"
#include "checks.h"
#include "state/indexing.h"
#include "state/updates.h"

namespace sorus::testing {
namespace {

Tensor number(double value) { return Tensor::scalar(value, DType::Float32); }

TEST(Variable, WritesTravelBetweenViews) {
  const auto base = Variable::make(counting({2, 3}));
  const auto column = get_item(base, {Slice{}, 1});
  const auto transposed = base->view(ops::permute_step({2, 3}, {1, 0}));
  const auto copied = transposed->view(ops::reshape_step({3, 2}, {6}));  // strides cannot express this one

  column->assign(number(9));
  EXPECT_EQ(values(copied->value()), (Values{0, 3, 9, 9, 2, 5}));
  set_item(copied, {2}, number(7));
  EXPECT_EQ(values(base->value()), (Values{0, 7, 2, 3, 9, 5}));
  EXPECT_EQ(values(column->value()), (Values{7, 9}));
}

TEST(Variable, WritesInPlaceUnlessTheOldValueIsHeld) {
  const auto x = Variable::make(counting({100}));
  const auto view = get_item(x, {Slice{.stop = 2}});
  const void* address = x->value().data();
  set_item(x, {0}, number(5));
  EXPECT_EQ(x->value().data(), address);

  const Tensor snapshot = view->value();
  set_item(x, {1}, number(6));
  EXPECT_EQ(values(snapshot), (Values{5, 1}));
  EXPECT_EQ(values(view->value()), (Values{5, 6}));
}

TEST(Variable, ExposedMemoryStaysWhereItIs) {
  const auto x = Variable::make(counting({3}));
  const Tensor earlier = x->value();
  const Exposure exposure(x->expose().storage());
  const float* outside = x->value().data<float>();
  x->assign(x->value() * 2);
  EXPECT_EQ(outside[2], 4);
  EXPECT_EQ(values(earlier), (Values{0, 1, 2}));
}

TEST(Variable, ALongChainOfViewsIsNoRecursion) {
  auto x = Variable::make(counting({4}));
  const auto base = x;
  for (int i = 0; i < 200000; ++i) x = x->view(ops::reshape_step({4}, {4}));
  base->assign(number(1));
  EXPECT_EQ(values(x->value()), (Values{1, 1, 1, 1}));
}

TEST(Variable, AFailedWriteChangesNothing) {
  const auto x = Variable::make(counting({3}));
  expect_error(ErrorKind::OutOfRange, "index 3", [&] { set_item(x, {ops::iota(4)}, number(8)); });
  EXPECT_EQ(values(x->value()), (Values{0, 1, 2}));
}

TEST(Variable, AdamCopiesNoWeight) {
  const Variables weights{Variable::make_weight(ops::ones({1000}, DType::Float32))};
  const Variables first{Variable::make(ops::zeros({1000}, DType::Float32))};
  const Variables second{Variable::make(ops::zeros({1000}, DType::Float32))};
  const void* address = weights[0]->value().data();
  adam_step(weights, Tensors{ops::ones({1000}, DType::Float32)}, first, second, 0.5, {0.75, 0.75, 0, false});
  EXPECT_EQ(weights[0]->value().data(), address);
  EXPECT_EQ(values(weights[0]->value()), Values(1000, 0.75));
}

TEST(Gradient, UsesTheValueFromBeforeAWrite) {
  const Tensor x = counting({3});
  const auto written_after_use = [&] {
    const auto y = Variable::make(x * 2);
    const Tensor squares = ops::square(y->value());
    set_item(y, {2}, number(100));
    return squares + y->value();
  };
  EXPECT_EQ(values(value_and_grad(written_after_use, Tensors{x}).gradients[0]), (Values{2, 10, 16}));
}

TEST(Gradient, TapesNest) {
  const Tensor x = counting({3});
  const auto slope = [&] { return value_and_grad([&] { return x * x * x; }, Tensors{x}).gradients[0]; };
  const auto [first, second] = value_and_grad(slope, Tensors{x});
  EXPECT_EQ(values(first), (Values{0, 3, 12}));
  EXPECT_EQ(values(second[0]), (Values{0, 6, 12}));
}

TEST(Gradient, CountsEveryVersionOfAWeight) {
  const auto weight = Variable::make_weight(number(2));
  const auto used_twice = [&] {
    const Tensor before = weight->value() * 10;
    weight->assign(number(3));
    return before + ops::square(weight->value());
  };
  EXPECT_EQ(values(value_and_grad(used_twice, Tensors{weight->value()}).gradients[0]), Values{16});
}

}  // namespace
}  // namespace sorus::testing
