#pragma once

#include <cstdint>

namespace sorus::data {

/// SplitMix64. Unlike the standard distributions, it gives the same draws with every compiler.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
  }
  /// In [0, bound), for a positive bound.
  int64_t below(int64_t bound) { return static_cast<int64_t>(next() % static_cast<uint64_t>(bound)); }

 private:
  uint64_t state_;
};

/// A seed for one of many independent uses of `seed`.
inline uint64_t derive_seed(uint64_t seed, uint64_t use) { return Random(Random(seed).next() + use).next(); }

}  // namespace sorus::data
