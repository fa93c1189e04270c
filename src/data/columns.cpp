#include "data/columns.h"

#include "base/error.h"
#include "data/random.h"

namespace sorus::data {
namespace {

Values gather(const Values& values, const std::vector<size_t>& positions) {
  Values result;
  for (const size_t position : positions) {
    if (position >= values.size()) fail(ErrorKind::Index, "There is no column ", position, " of ", values.size(), ".");
    result.push_back(values[position]);
  }
  return result;
}

}  // namespace

std::string describe_columns(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return message(names.size(), names.size() == 1 ? " column (" : " columns (", list, ")");
}

TransformPtr pick_columns(std::vector<size_t> picked, std::vector<size_t> aside) {
  return make_transform([picked = std::move(picked), aside = std::move(aside)](Row& row) {
    row.aside = gather(row.values, aside);
    row.values = gather(row.values, picked);
  });
}

TransformPtr merge_columns(std::vector<std::string> outputs, std::vector<size_t> order) {
  return make_transform([outputs = std::move(outputs), order = std::move(order)](Row& row) {
    if (row.values.size() != outputs.size()) {
      fail(ErrorKind::Runtime, "For 'map', the operations must give a value for each of ", describe_columns(outputs),
           ", but gave ", row.values.size(), ". Name the results in 'output_columns'.");
    }
    for (Value& value : row.aside) row.values.push_back(std::move(value));
    row.aside.clear();
    row.values = gather(row.values, order);
  });
}

TransformPtr chain(std::vector<TransformPtr> steps) {
  return make_transform([steps = std::move(steps)](Row& row) {
    for (const TransformPtr& step : steps) {
      step->apply(row);
      row.seed = Random(row.seed).next();
    }
  });
}

}  // namespace sorus::data
