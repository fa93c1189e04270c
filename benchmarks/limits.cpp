// Prints this machine's limits on N threads: float32 GFLOP/s, and GB/s of a += b * s over arrays of BYTES in all.
// Usage: limits N BYTES. Build it with -O3 -march=native.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace {

#ifdef __AVX512F__
constexpr int kLanes = 16;
#elif defined(__AVX__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Vec = float __attribute__((vector_size(kLanes * sizeof(float))));
constexpr int kChains = 12;
constexpr int kRounds = 4000000;
constexpr int kSweeps = 20;

volatile float unknown = 0.999F;

void multiply_and_add(int /*thread*/) {
  const Vec factor = Vec{} + unknown;
  Vec chains[kChains];
  for (Vec& chain : chains) chain = Vec{} + unknown;
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vec& chain : chains) chain = chain * factor + factor;
  }
  Vec total{};
#pragma GCC unroll 12
  for (const Vec& chain : chains) total += chain;
  for (int lane = 0; lane < kLanes; ++lane) {
    if (total[lane] < 0) std::abort();  // keeps every lane's work
  }
}

template <class Work>
double seconds_on(int count, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> threads;
  for (int thread = 0; thread < count; ++thread) threads.emplace_back(work, thread);
  for (std::thread& thread : threads) thread.join();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const int threads = std::atoi(arguments[1]);
  const size_t share = std::atol(arguments[2]) / 2 / sizeof(float) / threads;
  std::vector<float> a(share * threads, 1);
  const std::vector<float> b(a.size(), 1);
  const auto sweep = [&](int thread) {
    for (int round = 0; round < kSweeps; ++round) {
      const float scale = unknown;
      for (size_t i = thread * share; i < (thread + 1) * share; ++i) a[i] += b[i] * scale;
    }
  };
  const double operations = 2.0 * kLanes * kChains * kRounds * threads;
  const double bytes = 3.0 * sizeof(float) * static_cast<double>(a.size()) * kSweeps;
  std::printf("%f %f\n", operations / seconds_on(threads, multiply_and_add) / 1e9,
              bytes / seconds_on(threads, sweep) / 1e9);
}
