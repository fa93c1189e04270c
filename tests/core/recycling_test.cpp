#include "base/recycling.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <optional>
#include <thread>

#include "checks.h"

namespace sorus::testing {
namespace {

/// A new thread's lists are empty.
template <class Body>
void on_new_thread(const Body& body) {
  std::thread(body).join();
}

class Recycling : public ::testing::Test {
 protected:
  void SetUp() override {
    if (recycling_limit() == 0) GTEST_SKIP() << "AddressSanitizer switches it off";
  }
};

TEST(Blocks, AreAlignedAndApart) {
  for (int round = 0; round < 2; ++round) {
    std::vector<uint8_t*> blocks(kLargestRecycled + 100);
    for (size_t bytes = 1; bytes < blocks.size(); ++bytes) {
      blocks[bytes] = static_cast<uint8_t*>(take_block(bytes));
      ASSERT_EQ(reinterpret_cast<uintptr_t>(blocks[bytes]) % (bytes % 64 == 0 ? 64 : alignof(std::max_align_t)), 0);
      std::memset(blocks[bytes], static_cast<uint8_t>(bytes), bytes);
    }
    for (size_t bytes = 1; bytes < blocks.size(); ++bytes) {
      ASSERT_EQ(std::count(blocks[bytes], blocks[bytes] + bytes, static_cast<uint8_t>(bytes)), bytes);
      return_block(blocks[bytes], bytes);
    }
  }
}

TEST_F(Recycling, ATensorTakesAllThatTheLastOneLeft) {
  on_new_thread([] {
    Tensor::empty(DType::Float32, {100});
    const size_t kept = recycled_bytes();
    {
      const Tensor next = Tensor::empty(DType::Float32, {100});
      EXPECT_GT(kept - recycled_bytes(), sizeof(Storage) + 100 * sizeof(float));
    }
    EXPECT_EQ(recycled_bytes(), kept);
  });
}

TEST_F(Recycling, AThreadKeepsOthersBlocksUpToTheLimit) {
  std::vector<void*> blocks(10000);
  for (void*& block : blocks) block = take_block(128);
  on_new_thread([&] {
    for (void* block : blocks) return_block(block, 128);
    return_block(take_block(kLargestRecycled + 1), kLargestRecycled + 1);
    EXPECT_EQ(recycled_bytes(), recycling_limit());
  });
}

TEST_F(Recycling, BlocksBeyondTheLimitReachAnotherThread) {
  constexpr size_t kBytes = 1008;
  std::vector<void*> blocks(1000);
  for (void*& block : blocks) block = take_block(kBytes);
  on_new_thread([&] {
    for (void* block : blocks) return_block(block, kBytes);
  });
  on_new_thread([&] {
    void* block = take_block(kBytes);
    EXPECT_GT(recycled_bytes(), recycling_limit() / 2);
    return_block(block, kBytes);
  });
}

TEST_F(Recycling, AnEndingThreadKeepsNothing) {
  struct LastToGo {
    ~LastToGo() {
      tensor = Tensor();
      *kept = recycled_bytes();
    }
    Tensor tensor;
    std::optional<size_t>* kept;
  };
  std::optional<size_t> kept;
  on_new_thread([&] {
    thread_local LastToGo last{{}, &kept};
    last.tensor = Tensor::empty(DType::Float32, {100});
    Tensor::empty(DType::Float32, {200});
    EXPECT_GT(recycled_bytes(), 0);
  });
  EXPECT_EQ(kept, 0);
}

TEST_F(Recycling, AForkedChildGoesOnWithItsThreadsBlocks) {
  void* block = take_block(96);
  const auto address = reinterpret_cast<uintptr_t>(block);
  on_new_thread([&] {
    return_block(block, 96);
    const pid_t child = fork();
    if (child == 0) _exit(reinterpret_cast<uintptr_t>(take_block(96)) == address ? 0 : 1);
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  });
}

}  // namespace
}  // namespace sorus::testing
