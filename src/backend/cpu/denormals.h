#pragma once

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace sorus::cpu {

/// Treats denormal numbers as zero on this thread while it lives: decaying moments would otherwise slow a kernel
/// down a hundredfold on some processors.
class FlushDenormals {
 public:
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
#ifdef __x86_64__
  FlushDenormals() { _mm_setcsr(saved_ | kFlushToZero | kDenormalsAreZero); }
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushToZero = 0x8000;
  static constexpr unsigned kDenormalsAreZero = 0x40;
  unsigned saved_ = _mm_getcsr();
#else
  FlushDenormals() {}
#endif
};

}  // namespace sorus::cpu
