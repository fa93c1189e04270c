#include "autodiff/vmap.h"

#include <vector>

#include "dispatch/apply.h"
#include "ops/creation.h"
#include "ops/custom.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus {
namespace {

Tensors batches_of(const Mapping& mapping, TensorSpan values) {
  Tensors batches;
  for (const Tensor& value : values) batches.push_back(value ? batch_of(mapping, value) : value);
  return batches;
}

/// A call on examples, and the ways to restate it for the batch. The mapped axis is always the first.
struct Batched {
  const Mapping& mapping;
  const Call& call;

  template <class T>
  T attrs() const {
    return call.attrs.as<T>();
  }
  bool maps(size_t first, size_t count = std::dynamic_extent) const {
    return mapping.maps_any(call.inputs.subspan(first, count));
  }
  Tensor batch(size_t input) const { return batch_of(mapping, call.inputs[input]); }
  Dims widened(const Dims& shape) const { return joined({mapping.size()}, shape); }
  Tensors run(const Tensors& inputs) const { return apply(call.primitive, inputs, call.attrs); }
  template <class T>
  Tensors run(const Tensors& inputs, T changed) const {
    return apply(call.primitive, inputs, Attrs(std::move(changed)));
  }

  /// The input, ready to broadcast against a batch of examples of that rank.
  Tensor aligned(size_t input, size_t rank) const {
    const Tensor& x = call.inputs[input];
    if (!maps(input, 1)) return x;
    return ops::reshape(batch(input), widened(joined(Dims(rank - x.rank(), 1), x.shape())));
  }
  size_t highest_rank() const { return std::ranges::max(call.inputs, {}, &Tensor::rank).rank(); }
};

using Rule = Tensors (*)(const Batched&);

Dims shifted(Dims axes) {
  for (int64_t& axis : axes) ++axis;
  return axes;
}

Tensor one_example(const Tensor& batch, int64_t position) {
  return ops::reshape(ops::narrow(batch, 0, position, 1), subrange(batch.shape(), 1, batch.rank()));
}

Tensors one_at_a_time(const Batched& b) {
  const Specs specs = b.call.primitive.infer(b.call);
  std::vector<Tensors> columns(specs.size());
  for (int64_t example = 0; example < b.mapping.size(); ++example) {
    Tensors inputs;
    for (size_t i = 0; i < b.call.inputs.size(); ++i) {
      inputs.push_back(b.maps(i, 1) ? one_example(b.batch(i), example) : b.call.inputs[i]);
    }
    const Tensors outputs = b.run(inputs);
    for (size_t i = 0; i < specs.size(); ++i) columns[i].push_back(outputs[i]);
  }
  Tensors stacked;
  for (size_t i = 0; i < specs.size(); ++i) {
    stacked.push_back(columns[i].empty() ? ops::zeros(b.widened(specs[i].layout.shape), specs[i].dtype)
                                         : ops::stack(columns[i], 0));
  }
  return stacked;
}

Tensors broadcasting(const Batched& b) {
  Tensors inputs;
  for (size_t i = 0; i < b.call.inputs.size(); ++i) inputs.push_back(b.aligned(i, b.highest_rank()));
  return b.run(inputs);
}

Tensors with_any_leading_axes(const Batched& b) { return b.run(batches_of(b.mapping, b.call.inputs)); }

/// The first `kFolded` inputs, and all outputs, begin with an axis of independent rows, into which the batch folds.
template <size_t kFolded>
Tensors folded(const Batched& b) {
  if (b.maps(kFolded)) return one_at_a_time(b);
  Tensors inputs(b.call.inputs.begin(), b.call.inputs.end());
  for (size_t i = 0; i < kFolded; ++i) inputs[i] = ops::flatten_step(b.widened(inputs[i].shape()), 0, 1)(b.batch(i));
  Tensors outputs = b.run(inputs);
  for (Tensor& output : outputs) {
    output =
        ops::reshape(output, b.widened(joined({b.call.inputs[0].size(0)}, subrange(output.shape(), 1, output.rank()))));
  }
  return outputs;
}

Tensors matmul(const Batched& b) {
  const Tensor& left = b.call.inputs[0];
  if (left.rank() == 2 && b.call.inputs[1].rank() == 2 && !b.maps(1)) return folded<1>(b);
  return b.maps(2) ? one_at_a_time(b) : broadcasting(b);
}

Layout widened_window(const Batched& b, const Layout& window) {
  return {b.widened(window.shape), joined({b.call.inputs[0].numel()}, window.strides), window.offset};
}

SliceAttrs widened_slice(const Batched& b) {
  const auto slice = b.attrs<SliceAttrs>();
  return {joined({0}, slice.starts), joined({1}, slice.steps), b.widened(slice.shape)};
}

Tensors pad(const Batched& b) {
  const Tensor& starts = b.call.inputs[2];
  const Dims widened = joined({0}, {starts.data<int64_t>(), starts.data<int64_t>() + starts.numel()});
  SliceAttrs place = widened_slice(b);
  place.starts = {};
  return b.run({b.batch(0), b.call.inputs[1], Tensor::copy_of(DType::Int64, {std::ssize(widened)}, widened.data())},
               place);
}

Tensor moved(const Tensor& x, int64_t from, int64_t to) {
  Dims order = all_axes(x.rank());
  order.erase(from);
  order.insert(to, from);
  return ops::permute(x, order);
}

/// Appends each example's number, and then the indices, which are the inputs from `first` on.
Tensors with_numbered_indices(const Batched& b, Tensors inputs, size_t first) {
  const Dims shape = b.widened(b.call.inputs[first].shape());
  inputs.push_back(ops::broadcast_to(ops::positions_along(shape, 0), shape));
  for (size_t i = first; i < b.call.inputs.size(); ++i) inputs.push_back(b.batch(i));
  return inputs;
}

Tensors gather(const Batched& b) {
  const int64_t axis = b.attrs<AxisAttrs>().axis;
  return {moved(b.run(with_numbered_indices(b, {moved(b.batch(0), 0, axis)}, 1))[0], axis, 0)};
}

Tensors scatter(const Batched& b) {
  const int64_t axis = b.attrs<ScatterAttrs>().axis;
  const Tensors inputs = with_numbered_indices(b, {moved(b.batch(0), 0, axis), moved(b.batch(1), 0, axis)}, 2);
  return {moved(b.run(inputs)[0], axis, 0)};
}

ResultAttrs widened_result(const Batched& b) {
  return {b.attrs<ResultAttrs>().dtype, b.widened(b.attrs<ResultAttrs>().shape)};
}

const std::unordered_map<std::string_view, Rule>& rules() {
  static const std::unordered_map<std::string_view, Rule> table{
      {"reshape", [](const Batched& b) { return b.run({b.batch(0)}, b.widened(b.attrs<Dims>())); }},
      {"permute", [](const Batched& b) { return b.run({b.batch(0)}, joined({0}, shifted(b.attrs<Dims>()))); }},
      {"broadcast_to",
       [](const Batched& b) { return b.run({b.aligned(0, b.attrs<Dims>().size())}, b.widened(b.attrs<Dims>())); }},
      {"slice", [](const Batched& b) { return b.run({b.batch(0)}, widened_slice(b)); }},
      {"as_strided", [](const Batched& b) { return b.run({b.batch(0)}, widened_window(b, b.attrs<Layout>())); }},
      {"update_view",
       [](const Batched& b) {
         const auto [window, merge] = b.attrs<UpdateViewAttrs>();
         return b.run({b.batch(0), b.batch(1), b.call.inputs[2]}, UpdateViewAttrs{widened_window(b, window), merge});
       }},
      {"concat",
       [](const Batched& b) {
         return b.run(batches_of(b.mapping, b.call.inputs), AxisAttrs{b.attrs<AxisAttrs>().axis + 1});
       }},
      {"reduce",
       [](const Batched& b) {
         return b.run({b.batch(0)}, ReduceAttrs{shifted(b.attrs<ReduceAttrs>().axes), b.attrs<ReduceAttrs>().merge});
       }},
      {"bitcast", [](const Batched& b) { return b.run({b.batch(0)}, widened_result(b)); }},
      {"random_bits", [](const Batched& b) { return b.run({b.call.inputs[0]}, widened_result(b)); }},
      {"pad", pad},
      {"gather", gather},
      {"scatter", scatter},
      {"matmul", matmul},
      {"special", broadcasting},
      {"formula", broadcasting},
      {"alias", with_any_leading_axes},
      {"stop_gradient", with_any_leading_axes},
      {"copy", with_any_leading_axes},
      {"product_of_others", with_any_leading_axes},
      {"scan", with_any_leading_axes},
      {"sort", with_any_leading_axes},
      {"arg_reduce", with_any_leading_axes},
      {"softmax", with_any_leading_axes},
      {"softmax_grad", with_any_leading_axes},
      {"log_softmax", with_any_leading_axes},
      {"log_softmax_grad", with_any_leading_axes},
      {"conv", folded<1>},
      {"conv_grad_input", folded<1>},
      {"max_pool", folded<1>},
      {"max_pool_grad", folded<2>},
      {"sum_pool", folded<1>},
      {"sum_pool_grad", folded<1>},
      {"cross_entropy", folded<2>},
      {"cross_entropy_grad", folded<3>},
  };
  return table;
}

class Vmap final : public Mapping {
 public:
  using Mapping::Mapping;

  /// Each example gets random numbers of its own.
  bool claims(const Call& call) const override { return maps_any(call.inputs) || call.primitive.name == "random_bits"; }

  Tensors apply_to_batch(const Call& call) override {
    const Batched batched{*this, call};
    if (call.primitive.element_op != ElementOp::None) return broadcasting(batched);
    const auto rule = rules().find(call.primitive.name);
    return rule == rules().end() ? one_at_a_time(batched) : rule->second(batched);
  }

  Tensors attach_to_batch(TensorSpan inputs, TensorSpan outputs, const BackwardFunction& backward) override {
    const auto for_batch = [mapping = shared_from_this(), backward](TensorSpan cotangents) {
      Tensors values;
      for (const Tensor& cotangent : cotangents) values.push_back(mapping->example_of(cotangent));
      {
        const MappingScope scope(mapping);
        values = backward(values);
      }
      return batches_of(*mapping, values);
    };
    return ops::attach_backward(batches_of(*this, inputs), batches_of(*this, outputs), for_batch);
  }
};

}  // namespace

std::shared_ptr<Mapping> make_mapping(int64_t size) { return std::make_shared<Vmap>(size); }

Tensor batch_of(const Mapping& mapping, const Tensor& x) {
  const Tensor batch = mapping.batch_behind(x);
  return batch ? batch : ops::broadcast_to(x, joined({mapping.size()}, x.shape()));
}

}  // namespace sorus
