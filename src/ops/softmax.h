#pragma once

#include <optional>

#include "tensor/tensor.h"

namespace sorus::ops {

Tensor softmax(const Tensor& x, int64_t axis);
Tensor log_softmax(const Tensor& x, int64_t axis);
/// One loss for each row of (rows, classes) logits and (rows,) integer labels; zero where the label is `ignored`.
Tensor cross_entropy(const Tensor& logits, const Tensor& labels, std::optional<int64_t> ignored = {});

}  // namespace sorus::ops
