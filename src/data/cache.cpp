#include "data/cache.h"

#include "data/map.h"
#include "data/sampler.h"

namespace sorus::data {
namespace {

class Recording final : public Stream {
 public:
  Recording(StreamPtr input, std::shared_ptr<RowCache> cache) : input_(std::move(input)), cache_(std::move(cache)) {}

  std::optional<Row> next() override {
    auto row = input_->next();
    if (row) bytes_ += sizeof(Row) + bytes_of(*row, kForeignBytes);
    if (bytes_ > cache_->most_bytes()) {
      rows_.clear();
    } else if (row) {
      rows_.push_back(*row);
    } else {
      cache_->keep(std::move(rows_));
    }
    return row;
  }

 private:
  static constexpr size_t kForeignBytes = 1024;

  StreamPtr input_;
  std::shared_ptr<RowCache> cache_;
  std::vector<Row> rows_;
  size_t bytes_ = 0;
};

}  // namespace

RowCache::Rows RowCache::rows() const {
  const std::lock_guard lock(mutex_);
  return rows_;
}

void RowCache::keep(std::vector<Row> rows) {
  const Rows kept =
      std::make_shared<const std::vector<Row>>(std::move(rows));  // outlives the lock: rows may need the GIL
  const std::lock_guard lock(mutex_);
  if (!rows_) rows_ = kept;
}

Plan cached(const Plan& input, const std::shared_ptr<RowCache>& cache, bool shuffled, uint64_t seed) {
  return Plan([=](const Pass& pass) -> StreamPtr {
    const RowCache::Rows rows = cache->rows();
    if (!rows || rows->empty()) return std::make_unique<Recording>(input.open(pass), cache);
    const Plan order = sample(std::ssize(*rows), shuffled ? Order::Shuffled : Order::Sequential, seed);
    return map(order, make_transform([rows](Row& row) { row = (*rows)[row.index]; }), 1, seed).open(pass);
  });
}

}  // namespace sorus::data
