#include "data/stages.h"

#include <iterator>

#include "base/error.h"
#include "data/batch.h"
#include "data/random.h"

namespace sorus::data {
namespace {

/// Moves rows from `input` until there are `count`. Resets `input` at its end.
void top_up(std::vector<Row>& rows, int64_t count, StreamPtr& input) {
  while (input && std::ssize(rows) < count) {
    if (auto row = input->next()) {
      rows.push_back(std::move(*row));
    } else {
      input.reset();
    }
  }
}

class Shuffle final : public Stream {
 public:
  Shuffle(const Pass& pass, const Plan& input, int64_t size, uint64_t seed)
      : input_(input.open(pass)), size_(size), random_(derive_seed(seed, pass.round)) {}

  std::optional<Row> next() override {
    top_up(buffer_, size_, input_);
    if (buffer_.empty()) return std::nullopt;
    std::swap(buffer_[random_.below(std::ssize(buffer_))], buffer_.back());
    Row row = std::move(buffer_.back());
    buffer_.pop_back();
    return row;
  }

 private:
  StreamPtr input_;
  int64_t size_;
  Random random_;
  std::vector<Row> buffer_;
};

class Repeat final : public Stream {
 public:
  Repeat(const Pass& pass, Plan input, int64_t count) : pass_(pass), input_(std::move(input)), count_(count) {}

  std::optional<Row> next() override {
    if (current_) {
      if (auto row = current_->next()) return row;
      current_.reset();
    }
    if (opened_ == count_) return std::nullopt;
    Pass pass = pass_;
    pass.round = derive_seed(pass_.round, opened_++);
    current_ = input_.open(pass);
    return current_->next();
  }

 private:
  Pass pass_;
  Plan input_;
  int64_t count_;
  int64_t opened_ = 0;
  StreamPtr current_;
};

class Window final : public Stream {
 public:
  Window(const Pass& pass, const Plan& input, int64_t skipped, int64_t taken)
      : input_(input.open(pass)), to_skip_(skipped), to_take_(taken) {}

  std::optional<Row> next() override {
    for (; to_skip_ > 0; --to_skip_) {
      if (!input_->next()) return std::nullopt;
    }
    return to_take_-- > 0 ? input_->next() : std::nullopt;
  }

 private:
  StreamPtr input_;
  int64_t to_skip_;
  int64_t to_take_;
};

void require_at_least(int64_t least, int64_t value, const char* name) {
  if (value < least) fail(ErrorKind::Value, "the '", name, "' must be at least ", least, ", but got ", value, ".");
}

}  // namespace

Plan shuffle(const Plan& input, int64_t buffer_size, uint64_t seed) {
  require_at_least(1, buffer_size, "buffer_size");
  return Plan::of<Shuffle>(input, buffer_size, seed);
}

Plan batch(const Plan& input, int64_t size, bool drop_remainder, const std::vector<std::string>& columns) {
  require_at_least(1, size, "batch_size");
  return batch(input, [size](int64_t, int64_t) { return size; }, {columns, drop_remainder, {}, {}, {}});
}

Plan repeat(const Plan& input, int64_t count) {
  require_at_least(kForever, count, "count");
  return Plan::of<Repeat>(input, count);
}

Plan take(const Plan& input, int64_t count) {
  require_at_least(0, count, "count");
  return Plan::of<Window>(input, int64_t{0}, count);
}

Plan skip(const Plan& input, int64_t count) {
  require_at_least(0, count, "count");
  return Plan::of<Window>(input, count, int64_t{INT64_MAX});
}

}  // namespace sorus::data
