#include "data/slices.h"

#include "base/error.h"
#include "io/file.h"

namespace sorus::data {

void require_index(int64_t index, int64_t size) {
  if (index < 0 || index >= size) fail(ErrorKind::Index, "The source has only ", size, " rows.");
}

Reader read_slices(std::vector<Tensor> columns) {
  if (columns.empty()) fail(ErrorKind::Value, "there must be at least one column.");
  for (const Tensor& column : columns) {
    if (column.rank() > 0 && column.is_row_major() && column.size(0) == columns[0].size(0)) continue;
    fail(ErrorKind::Value, "the columns must be row-major and equally long, but got the shapes ", columns[0].shape(),
         " and ", column.shape(), ".");
  }
  const int64_t size = columns[0].size(0);
  auto read = [columns = std::move(columns), size](Row& row) {
    require_index(row.index, size);
    for (const Tensor& column : columns) {
      const std::byte* first = column.data() + row.index * (column.bytes() / size);
      row.values.push_back(Tensor::copy_of(column.dtype(), subrange(column.shape(), 1, column.rank()), first));
    }
  };
  return {make_transform(std::move(read)), size};
}

Reader read_records(const std::string& path, uint64_t offset, int64_t size, const Dims& shape) {
  auto read = [file = std::make_shared<const io::InputFile>(path), offset, size, shape](Row& row) {
    require_index(row.index, size);
    Tensor bytes = Tensor::empty(DType::UInt8, shape);
    file->read({offset + row.index * bytes.bytes(), bytes.bytes()}, bytes.data());
    row.values.push_back(std::move(bytes));
  };
  return {make_transform(std::move(read)), size};
}

Reader read_in_turn(std::vector<Reader> parts) {
  int64_t size = 0;
  for (const Reader& part : parts) size += part.size;
  auto read = [parts = std::move(parts), size](Row& row) {
    const int64_t index = row.index;
    require_index(index, size);
    auto part = parts.begin();
    for (; row.index >= part->size; ++part) row.index -= part->size;
    part->read->apply(row);
    row.index = index;
  };
  return {make_transform(std::move(read)), size};
}

}  // namespace sorus::data
