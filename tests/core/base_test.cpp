#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "base/cores.h"
#include "base/parallel.h"
#include "base/visit.h"
#include "checks.h"

namespace sorus::testing {
namespace {

TEST(Promotion, FollowsMindSpore) {
  EXPECT_EQ(promote(DType::Int8, DType::UInt8), DType::Int16);
  EXPECT_EQ(promote(DType::Int64, DType::Float16), DType::Float16);
  EXPECT_EQ(promote(DType::Float16, DType::BFloat16), DType::Float32);
  EXPECT_EQ(promote(DType::Float64, DType::Complex64), DType::Complex128);
  EXPECT_EQ(promote(DType::Int32, Category::Floating), DType::Float32);
  expect_error(ErrorKind::Type, "UInt32", [] { promote(DType::UInt32, DType::Int64); });
}

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= 0xffffU; ++bits) {
    const auto value = static_cast<float>(std::bit_cast<Float16>(static_cast<uint16_t>(bits)));
    if (!std::isnan(value)) {
      ASSERT_EQ(Float16(value).bits, bits);
    }
  }
}

TEST(Half, RoundsToTheNearestEven) {
  EXPECT_EQ(static_cast<float>(Float16(2049.0F)), 2048);
  EXPECT_EQ(static_cast<float>(Float16(2051.0F)), 2052);
  EXPECT_TRUE(std::isinf(static_cast<float>(Float16(65520.0F))));
  EXPECT_EQ(static_cast<float>(BFloat16(257.0F)), 256);
}

TEST(Shapes, ThatOverflowAreRefused) {
  expect_error(ErrorKind::Value, "more elements", [] { element_count({1LL << 40, 1LL << 40}); });
  expect_error(ErrorKind::Value, "negative", [] { element_count({2, -1}); });
}

TEST(Layout, ReshapesWhereStridesAllow) {
  const Layout image = Layout::channels_last({2, 3, 4, 5});
  EXPECT_EQ(image.reshape({2, 3, 20}).value_or(Layout()).strides, (Dims{60, 1, 3}));
  EXPECT_FALSE(image.reshape({2, 60}));
  EXPECT_EQ(image.order(), (Dims{0, 2, 3, 1}));
}

TEST(Allocator, KeepsBlocksApartAndReusesThem) {
  const size_t in_use = host_memory().in_use;
  std::mt19937 random(0);  // NOLINT(cert-msc51-cpp)
  std::vector<Tensor> live(20);
  size_t reserved = 0;
  for (int turn = 0; turn < 2000; ++turn) {
    const size_t which = random() % live.size();
    if (const Tensor& old = live[which]) {
      ASSERT_EQ(old.data<uint8_t>()[0], which);
      ASSERT_EQ(old.data<uint8_t>()[old.numel() - 1], which);
    }
    live[which] = Tensor::empty(DType::UInt8, {static_cast<int64_t>(1 + random() % 300000)});
    std::memset(live[which].data(), static_cast<int>(which), live[which].bytes());
    if (turn == 100) reserved = host_memory().reserved;
  }
  EXPECT_EQ(host_memory().reserved, reserved);
  live.clear();
  EXPECT_EQ(host_memory().in_use, in_use);
}

TEST(Allocator, ReportsWhatItCannotGive) {
  expect_error(ErrorKind::Memory, "MiB", [] { Tensor::empty(DType::Float64, {1LL << 50}); });
}

TEST(Parallel, CoversEachItemOnceAndPassesErrorsOn) {
  std::vector<int> visits(100001);
  parallel_for(std::ssize(visits), 1, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) ++visits[i];
  });
  EXPECT_EQ(visits, std::vector<int>(visits.size(), 1));
  expect_error(ErrorKind::Value, "late", [] {
    parallel_for(1 << 20, 1, [](int64_t /*first*/, int64_t last) {
      if (last == 1 << 20) fail(ErrorKind::Value, "late");
    });
  });
}

TEST(Parallel, SeveralThreadsShareThePool) {
  const auto count_rounds = [](int threads) {
    set_kernel_threads(threads);
    for (int round = 0; round < 2000; ++round) {
      std::atomic<int64_t> total{0};
      parallel_for(7, kParallelWork, [&](int64_t first, int64_t last) { total += last - first; });
      ASSERT_EQ(total, 7);
    }
  };
  const std::jthread one(count_rounds, 2);
  const std::jthread other(count_rounds, 5);
}

TEST(Cores, TheTightestQuotaAboveAGroupCounts) {
  const std::string root = ::testing::TempDir() + "sorus-groups-" + std::to_string(std::random_device()());
  std::filesystem::create_directories(root + "/pod/container");
  std::ofstream(root + "/pod/container/cpu.max") << "max 100000";
  EXPECT_EQ(quota_in_cores(root, "/pod/container"), 0);
  std::ofstream(root + "/pod/cpu.max") << "250000 100000";
  EXPECT_EQ(quota_in_cores(root, "/pod/container"), 3);
  std::ofstream(root + "/cpu.cfs_quota_us") << 100000;
  std::ofstream(root + "/cpu.cfs_period_us") << 100000;
  EXPECT_EQ(quota_in_cores(root, "/pod/container"), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace sorus::testing
