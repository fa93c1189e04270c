#include <cstdlib>
#include <string>
#include <vector>

#include "backend/cpu/simd/kernels.h"
#include "base/error.h"

namespace sorus::cpu {

namespace baseline {
void fill(SimdKernels& kernels);
}
#ifdef __x86_64__
namespace avx2 {
void fill(SimdKernels& kernels);
}
namespace avx512 {
void fill(SimdKernels& kernels);
}
#endif

namespace {

struct InstructionSet {
  const char* name;
  void (*fill)(SimdKernels&);
};

/// The best first.
std::vector<InstructionSet> supported_sets() {
  std::vector<InstructionSet> sets;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512cd")) {
    sets.push_back({"avx512", avx512::fill});
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) sets.push_back({"avx2", avx2::fill});
#endif
  sets.push_back({"baseline", baseline::fill});
  return sets;
}

SimdKernels choose() {
  const char* wanted = std::getenv("SORUS_ISA");
  std::string names;
  for (const InstructionSet& set : supported_sets()) {
    if (wanted == nullptr || *wanted == '\0' || std::string_view(wanted) == set.name) {
      SimdKernels kernels{};
      kernels.name = set.name;
      set.fill(kernels);
      return kernels;
    }
    names += message(names.empty() ? "" : ", ", set.name);
  }
  fail(ErrorKind::Value, "SORUS_ISA is '", wanted, "', but this processor runs only: ", names, ".");
}

}  // namespace

const SimdKernels& simd() {
  static const SimdKernels kernels = choose();
  return kernels;
}

}  // namespace sorus::cpu
