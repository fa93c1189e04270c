#include "data/combine.h"

#include "base/error.h"

namespace sorus::data {
namespace {

class Zip final : public Stream {
 public:
  Zip(const Pass& pass, const std::vector<Plan>& inputs) {
    for (const Plan& input : inputs) inputs_.push_back(input.open(pass));
  }

  std::optional<Row> next() override {
    auto row = inputs_[0]->next();
    for (size_t i = 1; row && i < inputs_.size(); ++i) {
      auto other = inputs_[i]->next();
      if (!other) return std::nullopt;
      for (Value& value : other->values) row->values.push_back(std::move(value));
    }
    return row;
  }

 private:
  std::vector<StreamPtr> inputs_;
};

bool agree_in_type_and_rank(const Value& a, const Value& b) {
  if (a.index() != b.index()) return false;
  if (const auto* tensor = std::get_if<Tensor>(&a)) {
    return tensor->dtype() == std::get<Tensor>(b).dtype() && tensor->rank() == std::get<Tensor>(b).rank();
  }
  const auto* text = std::get_if<TextPtr>(&a);
  return text == nullptr || (*text)->shape.size() == std::get<TextPtr>(b)->shape.size();
}

class Concat final : public Stream {
 public:
  Concat(const Pass& pass, std::vector<Plan> inputs, std::vector<std::string> columns)
      : pass_(pass), inputs_(std::move(inputs)), columns_(std::move(columns)) {}

  std::optional<Row> next() override {
    if (current_) {
      if (auto row = current_->next()) return row;
    }
    while (opened_ < inputs_.size()) {
      current_.reset();
      current_ = inputs_[opened_++].open(pass_);
      if (auto row = current_->next()) {
        check_first(*row);
        return row;
      }
    }
    return std::nullopt;
  }

 private:
  void check_first(const Row& row) {
    if (model_.empty()) model_ = row.values;
    for (size_t i = 0; i < model_.size(); ++i) {
      if (agree_in_type_and_rank(model_[i], row.values[i])) continue;
      fail(ErrorKind::Runtime, "For 'concat', the datasets must agree in data type and rank, but column '",
           columns_.at(i), "' holds ", describe(row.values[i]), " in ", describe(row), " of dataset ", opened_ - 1,
           ", and ", describe(model_[i]), " before it.");
    }
  }

  Pass pass_;
  std::vector<Plan> inputs_;
  std::vector<std::string> columns_;
  size_t opened_ = 0;
  StreamPtr current_;
  Values model_;
};

}  // namespace

Plan zip(const std::vector<Plan>& inputs) {
  if (inputs.empty()) fail(ErrorKind::Value, "a zip needs at least one dataset.");
  return Plan::of<Zip>(inputs);
}

Plan concat(const std::vector<Plan>& inputs, const std::vector<std::string>& columns) {
  return Plan::of<Concat>(inputs, columns);
}

}  // namespace sorus::data
