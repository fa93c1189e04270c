#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "data/image.h"
#include "data/map.h"
#include "data/prefetch.h"
#include "data/process.h"
#include "data/sampler.h"
#include "data/stages.h"

namespace sorus::data {
namespace {

using namespace std::chrono_literals;
using Numbers = std::vector<int64_t>;

void write_index(Row& row) { row.values = {Tensor::scalar(row.index, DType::Int64)}; }

Plan counting(int64_t size, Order order = Order::Sequential) {
  return map(sample(size, order, 1), make_transform(write_index), 1, 0);
}

Numbers up_to(int64_t size) {
  Numbers numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

void drain(const Plan& plan, Numbers& numbers, const Pass& pass = {}) {
  Prefetch rows(pass, plan);
  while (const auto row = rows.next()) {
    const auto& tensor = std::get<Tensor>(row->values[0]);
    numbers.insert(numbers.end(), tensor.data<int64_t>(), tensor.data<int64_t>() + tensor.numel());
  }
}

Numbers drain(const Plan& plan, const Pass& pass = {}) {
  Numbers numbers;
  drain(plan, numbers, pass);
  return numbers;
}

template <class Work>
std::string error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(DataPipeline, StagesCompose) {
  EXPECT_EQ(drain(take(skip(repeat(counting(4), kForever), 3), 6)), (Numbers{3, 0, 1, 2, 3, 0}));
  EXPECT_EQ(drain(batch(counting(7), 3, true, {"x"})), up_to(6));
  EXPECT_EQ(drain(repeat(counting(0), kForever)), Numbers{});
}

TEST(DataPipeline, ShufflesArePermutationsFixedByTheRound) {
  for (const Plan& plan : {counting(100, Order::Shuffled), shuffle(counting(100), 10, 3)}) {
    const Numbers first = drain(plan, {.round = 1});
    EXPECT_TRUE(std::ranges::is_permutation(first, up_to(100)));
    EXPECT_EQ(first, drain(plan, {.round = 1}));
    EXPECT_NE(first, drain(plan, {.round = 2}));
  }
}

TEST(DataPipeline, OrderAndSeedsDoNotDependOnWorkers) {
  const auto draw =
      make_transform([](Row& row) { row.values = {Tensor::scalar(static_cast<int64_t>(row.seed), DType::Int64)}; });
  const Numbers expected = drain(map(counting(5000), draw, 1, 7));
  EXPECT_EQ(std::set(expected.begin(), expected.end()).size(), 5000U);
  for (const size_t workers : {1, 2, 5}) {
    const Plan plan = map_on_workers(counting(5000), std::vector(workers, thread_worker(draw)), 7);
    EXPECT_EQ(drain(plan, {.prefetch = 1}), expected);
  }
}

TEST(DataPipeline, SlowTransformsSpreadOverThreads) {
  std::mutex mutex;
  std::set<std::thread::id> threads;
  const auto slow = make_transform([&](Row&) {
    std::this_thread::sleep_for(200us);
    const std::lock_guard lock(mutex);
    threads.insert(std::this_thread::get_id());
  });
  EXPECT_EQ(drain(map(counting(40), slow, 3, 0)), up_to(40));
  EXPECT_EQ(threads.size(), 4U);  // the one that timed the first rows, and three workers
}

TEST(DataPipeline, AnErrorFollowsTheRowsBeforeIt) {
  const auto picky = make_transform([](Row& row) {
    if (row.index == 41) fail(ErrorKind::Value, "Bad.");
  });
  Numbers numbers;
  const Plan plan = map_on_workers(counting(100), std::vector(3, thread_worker(picky)), 0);
  EXPECT_EQ(error_of([&] { drain(plan, numbers); }), "Bad. This is row 41.");
  EXPECT_EQ(numbers, up_to(41));
}

TEST(DataPipeline, ReadingAheadIsBoundedAndDroppingStopsIt) {
  std::atomic<int> made = 0;
  const auto count = thread_worker(make_transform([&](Row&) { ++made; }));
  {
    Prefetch rows({.prefetch = 1}, map_on_workers(repeat(counting(10), kForever), {count}, 0));
    ASSERT_TRUE(rows.next());
    std::this_thread::sleep_for(30ms);
  }
  EXPECT_LE(made, 2 * 64 + 2);
  EXPECT_EQ(Thread::count(), 0);
}

TEST(DataPipeline, AProcessWorkerAnswersUntilItDies) {
  std::array<int, 2> sockets{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets.data()), 0);
  const int parent = getpid();
  const int child = fork();
  if (child == 0) {
    const auto mortal = make_transform([](Row& row) {
      if (row.index == 500) _exit(3);
      write_index(row);
    });
    serve(parent, sockets[1], *mortal, nullptr, [](uint64_t) {});
    _exit(0);
  }
  close(sockets[1]);
  const Worker worker = process_worker(child, sockets[0], nullptr);
  EXPECT_EQ(drain(map_on_workers(counting(400), {worker}, 0)), up_to(400));
  const std::string error = error_of([&] { drain(map_on_workers(counting(600), {worker}, 0)); });
  EXPECT_NE(error.find("exited with status 3"), std::string::npos) << error;
  waitpid(child, nullptr, 0);
}

TEST(DataTransforms, LeaveSharedMemoryAlone) {
  const Tensor original = Tensor::scalar(2.0, DType::Float32);
  Row row;
  row.values = {original};
  rescale(3, 1)->apply(row);
  EXPECT_EQ(*std::get<Tensor>(row.values[0]).data<float>(), 7);
  EXPECT_EQ(*original.data<float>(), 2);
}

}  // namespace
}  // namespace sorus::data
