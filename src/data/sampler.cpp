#include "data/sampler.h"

#include <numeric>

#include "base/error.h"
#include "data/random.h"
#include "data/thread.h"

namespace sorus::data {
namespace {

class Sampler final : public Stream {
 public:
  Sampler(const Pass& pass, int64_t size, Order order, uint64_t seed, int64_t shards, int64_t shard)
      : random_(derive_seed(seed, pass.round)),
        order_(order),
        size_(size),
        shards_(shards),
        position_(shard),
        left_(size == 0 ? 0 : (size - 1) / shards + 1) {
    if (order != Order::Shuffled) return;
    try {
      permutation_.resize(size);
    } catch (const std::exception&) {
      fail(ErrorKind::Memory, "A source of ", size, " rows is too long to shuffle in memory. Pass shuffle=False.");
    }
    std::iota(permutation_.begin(), permutation_.end(), 0);
    for (int64_t i = size - 1; i > 0; --i) std::swap(permutation_[i], permutation_[random_.below(i + 1)]);
  }

  std::optional<Row> next() override {
    throw_if_stopped();
    if (left_-- == 0) return std::nullopt;
    Row row;
    row.index = order_ == Order::WithReplacement ? random_.below(size_) : position_ % size_;
    if (order_ == Order::Shuffled) row.index = permutation_[row.index];
    position_ += shards_;
    return row;
  }

 private:
  Random random_;
  Order order_;
  int64_t size_;
  int64_t shards_;
  int64_t position_;
  int64_t left_;
  std::vector<int64_t> permutation_;
};

}  // namespace

Plan sample(int64_t size, Order order, uint64_t seed, int64_t shards, int64_t shard) {
  if (size < 0 || shard < 0 || shard >= shards) {
    fail(ErrorKind::Value, "there is no shard ", shard, " of ", shards, " in ", size, " rows.");
  }
  return Plan::of<Sampler>(size, order, seed, shards, shard);
}

}  // namespace sorus::data
