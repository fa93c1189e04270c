#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/kernels.h"
#include "base/parallel.h"

namespace sorus::cpu {
namespace {

void random_bits(const Call& call, TensorSpan outputs) {
  const uint64_t* key = call.inputs[0].data<uint64_t>();
  auto* out = outputs[0].data<uint32_t>();
  const int64_t whole = outputs[0].numel() / 4;
  parallel_for(whole, 8, [&](int64_t first, int64_t last) {
    simd().philox(out + 4 * first, key[0], key[1], first, last - first);
  });
  std::array<uint32_t, 4> rest{};
  simd().philox(rest.data(), key[0], key[1], whole, 1);
  std::copy_n(rest.begin(), outputs[0].numel() % 4, out + 4 * whole);
}

}  // namespace

void add_random_kernels(KernelTable& table) { table["random_bits"] = {random_bits}; }

}  // namespace sorus::cpu
