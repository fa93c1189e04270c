#pragma once

#include <utility>

#include "tensor/tensor.h"

namespace sorus::ops {

/// Names one stream of Philox numbers. The same key gives the same values, whatever the thread count or the device.
struct RandomKey {
  uint64_t seed;
  uint64_t stream;
};

/// Restarts the process's generator, which is otherwise seeded by the system.
void seed(uint64_t value);
/// A stream that the process's generator has not given out before.
RandomKey next_key();
/// The key that it will give out next.
RandomKey random_state();
void set_random_state(RandomKey key);

/// Uniform uint32 values.
Tensor random_bits(const Dims& shape, RandomKey key);
/// In [0, 1).
Tensor uniform(const Dims& shape, DType dtype, RandomKey key = next_key());
Tensor normal(const Dims& shape, DType dtype, RandomKey key = next_key());
/// In [low, high).
Tensor randint(const Dims& shape, int64_t low, int64_t high, DType dtype, RandomKey key = next_key());
/// Gives the scaled values, and the mask of those kept.
std::pair<Tensor, Tensor> dropout(const Tensor& x, double rate, RandomKey key = next_key());

}  // namespace sorus::ops
