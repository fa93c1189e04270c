#include "data/sampler.h"

#include "base/error.h"
#include "data/indices.h"

namespace sorus::data {

Plan sample(int64_t size, Order order, uint64_t seed, int64_t shards, int64_t shard) {
  if (size < 0 || shard < 0 || shard >= shards) {
    fail(ErrorKind::Value, "there is no shard ", shard, " of ", shards, " in ", size, " rows.");
  }
  const Indices turns = strided(size == 0 ? 0 : (size - 1) / shards + 1, shard, shards, size);
  if (order == Order::Sequential) return index_rows(turns);
  return index_rows(
      gathered(order == Order::Shuffled ? permuted({size}, false, true, seed) : drawn(size, size, seed), turns));
}

}  // namespace sorus::data
