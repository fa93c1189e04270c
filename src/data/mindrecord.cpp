#include "data/mindrecord.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace sorus::data::mindrecord {
namespace {

using io::mindrecord::kPrefixBytes;

constexpr size_t kMostOpenFiles = 64;

/// The record at the offset and size in `place`, with its prefix.
std::string read_record(const io::InputFile& file, const int64_t* place) {
  const io::Extent extent{static_cast<uint64_t>(place[0]), static_cast<uint64_t>(place[1])};
  if (extent.size < kPrefixBytes || extent.size > file.size() || extent.offset > file.size() - extent.size) {
    fail(ErrorKind::Runtime, "the index puts ", place[1], " bytes at offset ", place[0], ", but the file has ",
         file.size(), " bytes");
  }
  std::string record = file.text(extent);
  uint64_t claimed = 0;
  std::memcpy(&claimed, record.data(), kPrefixBytes);
  if (claimed != extent.size - kPrefixBytes) {
    fail(ErrorKind::Runtime, "the record at offset ", extent.offset, " claims ", claimed, " bytes, but the index says ",
         extent.size - kPrefixBytes);
  }
  return record;
}

template <class T, class From>
Tensor number(DType dtype, From value) {
  const auto converted = static_cast<T>(value);
  return Tensor::copy_of(dtype, {}, &converted);
}

Value as_column(Cell cell, const Field& field) {
  if (auto* array = std::get_if<Tensor>(&cell)) return std::move(*array);
  if (const auto* whole = std::get_if<int64_t>(&cell)) {
    return field.dtype == DType::Int32 ? number<int32_t>(DType::Int32, *whole) : number<int64_t>(DType::Int64, *whole);
  }
  if (const auto* real = std::get_if<double>(&cell)) {
    return field.dtype == DType::Float32 ? number<float>(DType::Float32, *real) : number<double>(DType::Float64, *real);
  }
  auto text = std::make_shared<Text>();
  text->is_bytes = field.is_bytes;
  if (field.is_bytes) text->shape.push_back(1);
  text->items.push_back(std::get<std::string>(std::move(cell)));
  return TextPtr(std::move(text));
}

}  // namespace

RowReader::RowReader(std::vector<Field> fields, std::vector<size_t> wanted, std::vector<Shard> shards)
    : fields_(std::move(fields)), wanted_(std::move(wanted)), shards_(std::move(shards)) {
  for (const size_t index : wanted_) (fields_.at(index).is_blob() ? wants_blob_ : wants_raw_) = true;
  for (const Shard& shard : shards_) {
    const Tensor& places = shard.places;
    if (places.dtype() != DType::Int64 || places.rank() != 2 || places.size(1) != 4 || !places.is_row_major()) {
      fail(ErrorKind::Value, "the places of rows must be four int64 each, but got the shape ", places.shape(), ".");
    }
    starts_.push_back(size() + places.size(0));
    if (open_files_.size() < kMostOpenFiles) open_files_.push_back(std::make_unique<io::InputFile>(shard.path));
  }
}

std::vector<Cell> RowReader::read(int64_t index) const {
  if (index < 0 || index >= size()) fail(ErrorKind::Index, "The source has only ", size(), " rows.");
  const auto number = static_cast<size_t>(std::ranges::upper_bound(starts_, index) - starts_.begin() - 1);
  const Shard& shard = shards_[number];
  const int64_t row = index - starts_[number];
  const int64_t* place = shard.places.data<int64_t>() + 4 * row;
  std::optional<io::InputFile> reopened;
  const io::InputFile& file = number < open_files_.size() ? *open_files_[number] : reopened.emplace(shard.path);
  std::vector<Cell> cells(wanted_.size());
  try {
    if (wants_raw_)
      decode_raw(std::string_view(read_record(file, place)).substr(kPrefixBytes), fields_, wanted_, cells);
    if (wants_blob_) {
      decode_blob(std::string_view(read_record(file, place + 2)).substr(kPrefixBytes), fields_, wanted_, cells);
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Runtime) throw;
    fail(ErrorKind::Runtime, "Row ", row, " of the MindRecord file '", shard.name,
         "' is damaged, or its .db index belongs to another file: ", error.detail(), ".");
  }
  return cells;
}

Values RowReader::read_columns(int64_t index) const {
  std::vector<Cell> cells = read(index);
  Values values;
  for (size_t place = 0; place < cells.size(); ++place) {
    values.push_back(as_column(std::move(cells[place]), fields_[wanted_[place]]));
  }
  return values;
}

Reader as_source(std::shared_ptr<const RowReader> rows, Values padding, int64_t padding_count) {
  const int64_t size = rows->size() + padding_count;
  auto read = [rows = std::move(rows), padding = std::move(padding), size](Row& row) {
    if (row.index < rows->size() || row.index >= size) {
      row.values = rows->read_columns(row.index);
      return;
    }
    for (const Value& value : padding) {
      const auto* tensor = std::get_if<Tensor>(&value);
      row.values.push_back(tensor != nullptr ? Tensor::copy_of(tensor->dtype(), tensor->shape(), tensor->data())
                                             : value);
    }
  };
  return {make_transform(std::move(read)), size};
}

}  // namespace sorus::data::mindrecord
