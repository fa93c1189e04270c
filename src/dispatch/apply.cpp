#include "dispatch/apply.h"

#include "base/error.h"
#include "dispatch/tape.h"

namespace sorus {
namespace {

constexpr int64_t kLongKernelElements = 1 << 16;

std::atomic<Backend*> chosen_backend{nullptr};
LongKernelWrapper long_kernel_wrapper = nullptr;

Tensor copy_into(Allocator& allocator, const Tensor& x) {
  Tensor result = Tensor::allocate(x.dtype(), Layout::row_major(x.shape()), allocator);
  current_backend().copy(x, result);
  return result;
}

Tensor make_view(const Call& call) {
  Tensor base = call.inputs[0];
  std::optional<Layout> layout = call.primitive.view(base.layout(), call.attrs);
  if (!layout) {
    base = relocate(base);
    layout = call.primitive.view(base.layout(), call.attrs);
  }
  return base.with_layout(std::move(layout).value());
}

Tensors allocate_outputs(Backend& backend, const Call& call, Specs& specs, Donations donations) {
  Tensors outputs;
  for (size_t i = 0; i < specs.size(); ++i) {
    const bool donated = i < 8 && ((donations >> i) & 1U) != 0 && call.inputs[i].layout().steps_like(specs[i].layout);
    outputs.push_back(donated ? call.inputs[i].with_layout(call.inputs[i].layout())
                              : Tensor::allocate(specs[i].dtype, std::move(specs[i].layout), backend.allocator()));
  }
  return outputs;
}

void run_kernel(const Kernel& kernel, const Call& call, TensorSpan outputs) {
  int64_t elements = 0;
  for (const Tensor& output : outputs) elements += output.numel();
  if (elements == 0 && !call.primitive.has_effects) return;
  for (const Tensor& input : call.inputs) elements = std::max(elements, input.numel());

  const auto work = [&] { kernel.run(call, outputs); };
  if (elements < kLongKernelElements || long_kernel_wrapper == nullptr) {
    work();
  } else {
    long_kernel_wrapper([](const void* context) { (*static_cast<decltype(&work)>(context))(); }, &work);
  }
}

Tensors dispatch(const Call& call, Donations donations) {
  const Primitive& primitive = call.primitive;
  const TapeStack& tapes = TapeStack::current();
  const bool tracked = primitive.differentiable_outputs > 0 && tapes.tracks_any(call.inputs);

  Tensors outputs;
  if (primitive.view != nullptr) {
    outputs.push_back(make_view(call));
  } else {
    Specs specs = primitive.infer(call);
    Backend& backend = current_backend();
    const Kernel* kernel = backend.find_kernel(primitive);
    const bool accepted = kernel != nullptr && (kernel->accepts == nullptr || kernel->accepts(call));
    if (!accepted || (tracked && primitive.derivative == nullptr)) {
      if (primitive.decompose == nullptr) fail(ErrorKind::NotImplemented, "this device cannot run the op.");
      return primitive.decompose(call);
    }
    outputs = allocate_outputs(backend, call, specs, donations);
    run_kernel(*kernel, call, outputs);
  }
  if (tracked) tapes.for_each_recording([&](Tape& tape) { tape.record(call, outputs); });
  return outputs;
}

}  // namespace

Tensors apply(const Primitive& primitive, TensorSpan inputs, const Attrs& attrs, Donations donations) {
  try {
    return dispatch({primitive, inputs, attrs}, donations);
  } catch (Error& error) {
    error.blame(primitive.name);
    throw;
  }
}

Tensor host_values(const Tensor& x) {
  return x.is_row_major() && current_backend().allocator().is_host() ? x : copy_into(host_allocator(), x);
}

Tensor relocate(const Tensor& x) { return copy_into(current_backend().allocator(), x).with_id(x.id()); }

Backend& current_backend() {
  Backend* backend = chosen_backend.load(std::memory_order_acquire);
  return backend != nullptr ? *backend : cpu_backend();
}

void set_backend(Backend& backend) { chosen_backend.store(&backend, std::memory_order_release); }

void set_long_kernel_wrapper(LongKernelWrapper wrapper) { long_kernel_wrapper = wrapper; }

}  // namespace sorus
