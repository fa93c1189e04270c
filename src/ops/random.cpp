#include "ops/random.h"

#include <cmath>
#include <numbers>
#include <random>

#include "dispatch/apply.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/views.h"

namespace sorus::ops {
namespace {

std::atomic<uint64_t>& process_seed() {
  static std::atomic<uint64_t> value = [] {
    std::random_device entropy;
    return (uint64_t{entropy()} << 32) | entropy();
  }();
  return value;
}
std::atomic<uint64_t> next_stream{0};

/// The key is an input, so that a compiled step draws fresh numbers on each call.
const Primitive kRandomBits{.name = "random_bits", .infer = infer_from_attrs, .differentiable_outputs = 0};

Tensor random_words(const Dims& shape, RandomKey key) {
  return reshape(bitcast(random_bits(joined(shape, {2}), key), DType::UInt64), shape);
}

int significant_bits(DType dtype) {
  if (is_half(dtype)) return dtype == DType::Float16 ? 11 : 8;
  return dtype == DType::Float32 ? 24 : 53;
}

}  // namespace

void set_random_state(RandomKey key) {
  process_seed() = key.seed;
  next_stream = key.stream;
}

RandomKey random_state() { return {process_seed().load(), next_stream.load()}; }

void seed(uint64_t value) { set_random_state({value, 0}); }

RandomKey next_key() { return {process_seed().load(), next_stream.fetch_add(1)}; }

Tensor random_bits(const Dims& shape, RandomKey key) {
  return apply_one(kRandomBits, {Tensor::copy_of(DType::UInt64, {2}, &key)}, Attrs(ResultAttrs{DType::UInt32, shape}));
}

Tensor uniform(const Dims& shape, DType dtype, RandomKey key) {
  require_floating(dtype, "the result");
  element_count(shape);
  // No more bits than the dtype holds, or rounding could give 1.
  const int bits = significant_bits(dtype);
  const Tensor words = bits > 32 ? random_words(shape, key) : random_bits(shape, key);
  return cast(bitwise_and(words, (int64_t{1} << bits) - 1), dtype) * std::ldexp(1.0, -bits);
}

Tensor normal(const Dims& shape, DType dtype, RandomKey key) {
  require_floating(dtype, "the result");
  const int64_t count = element_count(shape);
  // Box and Muller's transform makes two normal values of two uniform ones.
  const Tensor pairs = uniform({2, ceil_div(count, 2)}, compute_type(dtype), key);
  const Tensor radius = sqrt(log(1 - narrow(pairs, 0, 0, 1)) * -2);
  const Tensor angle = narrow(pairs, 0, 1, 1) * (2 * std::numbers::pi);
  const Tensor values = concat(Tensors{radius * cos(angle), radius * sin(angle)}, 1);
  return cast(reshape(narrow(values, 1, 0, count), shape), dtype);
}

Tensor randint(const Dims& shape, int64_t low, int64_t high, DType dtype, RandomKey key) {
  element_count(shape);
  if (low >= high) fail(ErrorKind::Value, "the low end must be below the high, but got ", low, " and ", high, ".");
  if (!Scalar(low).fits(dtype) || !Scalar(high - 1).fits(dtype)) {
    fail(ErrorKind::Value, "the range [", low, ", ", high, ") does not fit ", dtype, ".");
  }
  const uint64_t span = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  return cast(cast(mod(random_words(shape, key), span), DType::Int64) + low, dtype);
}

std::pair<Tensor, Tensor> dropout(const Tensor& x, double rate, RandomKey key) {
  require_floating(x.dtype(), "the input");
  if (!(rate >= 0 && rate <= 1)) fail(ErrorKind::Value, "the rate must be in the range [0, 1], but got ", rate, ".");
  Tensor kept = greater_equal(random_bits(x.shape(), key), static_cast<int64_t>(std::ldexp(rate, 32)));
  return {select(kept, x * (rate < 1 ? 1 / (1 - rate) : 0), 0), kept};
}

}  // namespace sorus::ops
