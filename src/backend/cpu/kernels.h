#pragma once

#include <string_view>
#include <unordered_map>

#include "backend/backend.h"

namespace sorus::cpu {

/// By the name of their primitive.
using KernelTable = std::unordered_map<std::string_view, Kernel>;

void add_attention_kernels(KernelTable& table);
void add_fused_kernels(KernelTable& table);
void add_recurrent_kernels(KernelTable& table);
void add_movement_kernels(KernelTable& table);
void add_gather_kernels(KernelTable& table);
void add_reduce_kernels(KernelTable& table);
void add_axis_kernels(KernelTable& table);
void add_matmul_kernels(KernelTable& table);
void add_conv_kernels(KernelTable& table);
void add_pool_kernels(KernelTable& table);
void add_softmax_kernels(KernelTable& table);
void add_normalize_kernels(KernelTable& table);
void add_optimizer_kernels(KernelTable& table);
void add_random_kernels(KernelTable& table);
void add_special_kernels(KernelTable& table);
void add_linalg_kernels(KernelTable& table);
void add_fourier_kernels(KernelTable& table);
void add_search_kernels(KernelTable& table);
void add_sampling_kernels(KernelTable& table);
void add_detection_kernels(KernelTable& table);
void add_sequence_kernels(KernelTable& table);
void add_distribution_kernels(KernelTable& table);
void add_custom_kernels(KernelTable& table);

/// The one kernel of all elementwise primitives.
void run_elementwise(const Call& call, TensorSpan outputs);

/// Runs an epilogue over all of an output that is already final.
void finish(const Tensor& output, const Epilogue& epilogue);
template <void (*Run)(const Call&, TensorSpan)>
void run_then_finish(const Call& call, TensorSpan outputs, const Epilogue& epilogue) {
  Run(call, outputs);
  finish(outputs[0], epilogue);
}

template <void (*Run)(const Call&, TensorSpan, const Epilogue&)>
void run_alone(const Call& call, TensorSpan outputs) {
  Run(call, outputs, {});
}

bool has_bfloat16_instructions();
/// The processor has those, the first input is bfloat16, and no input is empty.
bool accepts_bfloat16(const Call& call);
/// The same two for float16.
bool has_float16_instructions();
bool accepts_float16(const Call& call);
/// For fast paths: the first input is float32, and no input is empty.
bool accepts_float32(const Call& call);

}  // namespace sorus::cpu
