#include "data/select.h"

#include "base/error.h"
#include "data/thread.h"

namespace sorus::data {
namespace {

class Marked final : public Stream {
 public:
  Marked(const Pass& pass, const Plan& input) : input_(input.open(pass)) {}

  std::optional<Row> next() override {
    while (auto row = input_->next()) {
      throw_if_stopped();
      if (*std::get<Tensor>(row->values[0]).data() == std::byte{0}) continue;
      Values kept;
      for (size_t i = 1; i < row->values.size(); ++i) kept.push_back(std::move(row->values[i]));
      for (Value& value : row->aside) kept.push_back(std::move(value));
      row->values = std::move(kept);
      row->aside.clear();
      return row;
    }
    return std::nullopt;
  }

 private:
  StreamPtr input_;
};

class Forgiving final : public Transform {
 public:
  explicit Forgiving(TransformPtr inner) : inner_(std::move(inner)) {}

  void apply(Row& row) const override {
    if (row.values.empty()) return;
    try {
      inner_->apply(row);
    } catch (const std::exception&) {
      row.values.clear();
    }
  }
  void run_burst(const std::function<void()>& burst) const override { inner_->run_burst(burst); }

 private:
  TransformPtr inner_;
};

class Sound final : public Stream {
 public:
  Sound(const Pass& pass, const Plan& input, bool replace) : input_(input.open(pass)), replace_(replace) {}

  std::optional<Row> next() override {
    while (owed_ == 0 || !latest_) {
      throw_if_stopped();
      auto row = input_->next();
      if (!row && owed_ > 0) {
        fail(ErrorKind::Runtime, "All ", owed_, " rows failed in 'map', so none is left to replace them with. Use ",
             "ErrorSamplesMode.RETURN to see why.");
      }
      if (!row || (!replace_ && !row->values.empty())) return row;
      if (!row->values.empty()) latest_ = std::move(row);
      if (replace_) ++owed_;
    }
    --owed_;
    return latest_;
  }

 private:
  StreamPtr input_;
  bool replace_;
  std::optional<Row> latest_;
  int64_t owed_ = 0;
};

class Watched final : public Stream {
 public:
  Watched(const Pass& pass, const Plan& input, std::function<void(bool)> observer)
      : input_(input.open(pass)), observer_(std::move(observer)) {}

  std::optional<Row> next() override {
    auto row = input_->next();
    observer_(row.has_value());
    throw_if_stopped();
    return row;
  }

 private:
  StreamPtr input_;
  std::function<void(bool)> observer_;
};

}  // namespace

Plan keep_marked(const Plan& input) { return Plan::of<Marked>(input); }

TransformPtr forgiving(TransformPtr transform) { return std::make_shared<Forgiving>(std::move(transform)); }

Plan without_failures(const Plan& input, bool replace) { return Plan::of<Sound>(input, replace); }

Plan watch(const Plan& input, const std::function<void(bool)>& observer) { return Plan::of<Watched>(input, observer); }

Plan pinned(const Plan& input) {
  return Plan([input](Pass pass) {
    pass.round = 0;
    return input.open(pass);
  });
}

}  // namespace sorus::data
