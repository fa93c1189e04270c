#include "backend/cpu/simd/vec.h"

namespace sorus::cpu::SORUS_ISA {
namespace {

void widen_bfloat16(void* __restrict out, const void* in, const void* /*b*/, const void* /*c*/, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<float*>(out)[i] = __builtin_bit_cast(float, uint32_t{static_cast<const uint16_t*>(in)[i]} << 16);
  }
}

void narrow_to_bfloat16(void* __restrict out, const void* in, const void* /*b*/, const void* /*c*/, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const float value = static_cast<const float*>(in)[i];
    const auto raw = __builtin_bit_cast(uint32_t, value);
    static_cast<uint16_t*>(out)[i] = value != value ? 0x7fc0U : (raw + 0x7fffU + ((raw >> 16) & 1U)) >> 16;
  }
}

#ifdef __F16C__
void widen_float16(void* out, const void* in, const void* /*b*/, const void* /*c*/, int64_t count) {
  auto* y = static_cast<float*>(out);
  const auto* x = static_cast<const uint16_t*>(in);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8)
    _mm256_storeu_ps(y + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(x + i))));
  for (; i < count; ++i) y[i] = _cvtsh_ss(x[i]);
}

void narrow_to_float16(void* out, const void* in, const void* /*b*/, const void* /*c*/, int64_t count) {
  auto* y = static_cast<uint16_t*>(out);
  const auto* x = static_cast<const float*>(in);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(y + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(x + i), _MM_FROUND_TO_NEAREST_INT));
  }
  for (; i < count; ++i) y[i] = _mm_extract_epi16(_mm_cvtps_ph(_mm_set_ss(x[i]), _MM_FROUND_TO_NEAREST_INT), 0);
}
#endif

}  // namespace

void add_half_kernels(SimdKernels& kernels) {
  kernels.from_bfloat16 = widen_bfloat16;
  kernels.to_bfloat16 = narrow_to_bfloat16;
#ifdef __F16C__
  kernels.from_float16 = widen_float16;
  kernels.to_float16 = narrow_to_float16;
#endif
}

}  // namespace sorus::cpu::SORUS_ISA
