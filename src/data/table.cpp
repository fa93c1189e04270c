#include "data/table.h"

#include "data/slices.h"
#include "io/file.h"

namespace sorus::data {

FileList::FileList(std::string packed) : packed_(std::move(packed)), starts_{0} {
  for (size_t end = packed_.find('\0'); end != std::string::npos; end = packed_.find('\0', end + 1)) {
    starts_.push_back(end + 1);
  }
}

std::string FileList::at(int64_t index) const {
  require_index(index, std::ssize(starts_) - 1);
  return packed_.substr(starts_[index], starts_[index + 1] - starts_[index] - 1);
}

TransformPtr read_files(FileListPtr files) {
  return make_transform([files = std::move(files)](Row& row) {
    const io::InputFile file(files->at(row.index));
    Tensor bytes = Tensor::empty(DType::UInt8, {static_cast<int64_t>(file.size())});
    file.read({0, file.size()}, bytes.data());
    row.values.push_back(std::move(bytes));
  });
}

TransformPtr read_values(std::vector<Value> values) {
  return make_transform([values = std::move(values)](Row& row) {
    require_index(row.index, std::ssize(values));
    const Value& value = values[row.index];
    const Tensor* numbers = std::get_if<Tensor>(&value);
    row.values.push_back(numbers != nullptr ? Tensor::copy_of(numbers->dtype(), numbers->shape(), numbers->data())
                                            : value);
  });
}

Reader read_table(std::vector<TransformPtr> columns, int64_t size) {
  auto read = [columns = std::move(columns), size](Row& row) {
    require_index(row.index, size);
    for (const TransformPtr& column : columns) {
      Row part;
      part.index = row.index;
      part.seed = row.seed;
      column->apply(part);
      for (Value& value : part.values) row.values.push_back(std::move(value));
    }
  };
  return {make_transform(std::move(read)), size};
}

}  // namespace sorus::data
