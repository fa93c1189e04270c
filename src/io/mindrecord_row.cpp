#include "io/mindrecord_row.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "base/error.h"

namespace sorus::io::mindrecord {
namespace {

/// MessagePack's first bytes. Those of wider numbers and longer strings follow each in turn.
enum Tag : uint8_t {
  kShortMap = 0x80,
  kShortString = 0xa0,
  kNil = 0xc0,
  kFalse = 0xc2,
  kTrue = 0xc3,
  kFloat32 = 0xca,
  kFloat64 = 0xcb,
  kUnsigned = 0xcc,
  kSigned = 0xd0,
  kString = 0xd9,
  kMap16 = 0xde,
  kMap32 = 0xdf,
  kSmallNegative = 0xe0,
};

/// The fewest bytes that hold `value` are 1 << this.
unsigned width_code(int64_t value) {
  if (std::in_range<int8_t>(value)) return 0;
  if (std::in_range<int16_t>(value)) return 1;
  return std::in_range<int32_t>(value) ? 2 : 3;
}

int64_t sign_extended(uint64_t bits, size_t bytes) {
  const size_t unused = 64 - 8 * bytes;
  return static_cast<int64_t>(bits << unused) >> unused;
}

/// Where the width code of element `index` lies within its byte.
unsigned code_shift(size_t index) { return 6 - 2 * (index % 4); }

void put_big_endian(std::string& out, uint64_t value, size_t bytes) {
  while (bytes-- > 0) out.push_back(static_cast<char>(value >> (8 * bytes)));
}

void put_tagged(std::string& out, unsigned tag, uint64_t value = 0, size_t bytes = 0) {
  out.push_back(static_cast<char>(tag));
  put_big_endian(out, value, bytes);
}

void put_string(std::string& out, std::string_view text) {
  if (text.size() < 32) {
    put_tagged(out, kShortString + text.size());
  } else {
    put_tagged(out, kString + 2, text.size(), 4);
  }
  out += text;
}

void put_scalar(std::string& out, const Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) {
    put_tagged(out, kFloat64, std::bit_cast<uint64_t>(*real), 8);
  } else if (const auto* whole = std::get_if<int64_t>(&cell)) {
    const unsigned code = width_code(*whole);
    if (*whole >= -32 && *whole < kShortMap) {
      put_big_endian(out, *whole, 1);
    } else {
      put_tagged(out, (*whole < 0 ? kSigned : kUnsigned) + code, *whole, size_t{1} << code);
    }
  } else {
    put_string(out, std::get<std::string>(cell));
  }
}

template <class T>
void put_packed(std::string& out, const Tensor& array) {
  const std::span<const T> values(array.data<T>(), array.numel());
  put_big_endian(out, values.size(), 4);
  const size_t codes = out.size();
  size_t end = codes + (values.size() + 3) / 4;
  out.resize(end + values.size_bytes());
  for (size_t index = 0; index < values.size(); ++index) {
    const unsigned code = width_code(values[index]);
    char& byte = out[codes + index / 4];
    byte = static_cast<char>(static_cast<uint8_t>(byte) | code << code_shift(index));
    std::memcpy(&out[end], &values[index], sizeof(T));
    end += size_t{1} << code;
  }
  out.resize(end);
}

/// Gives the bytes that packing saved.
int64_t put_blob(std::string& out, const Cell& cell) {
  const auto* array = std::get_if<Tensor>(&cell);
  if (array == nullptr) {
    out += std::get<std::string>(cell);
    return 0;
  }
  const size_t start = out.size();
  if (array->dtype() == DType::Int32) {
    put_packed<int32_t>(out, *array);
  } else if (array->dtype() == DType::Int64) {
    put_packed<int64_t>(out, *array);
  } else if (array->numel() > 0) {
    out.append(array->data<char>(), array->bytes());
  }
  return static_cast<int64_t>(array->bytes()) - static_cast<int64_t>(out.size() - start);
}

void fill_prefix(std::string& record) {
  const uint64_t size = record.size() - kPrefixBytes;
  std::memcpy(record.data(), &size, kPrefixBytes);
}

class Cursor {
 public:
  explicit Cursor(std::string_view bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  std::string_view take(uint64_t count) {
    if (count > left()) fail(ErrorKind::Runtime, "a value claims ", count, " bytes, but only ", left(), " are left");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  uint64_t big_endian(size_t bytes) {
    uint64_t value = 0;
    for (const char byte : take(bytes)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

 private:
  std::string_view rest_;
};

using Packed = std::variant<int64_t, double, std::string_view>;

Packed take_scalar(Cursor& bytes) {
  const uint64_t tag = bytes.big_endian(1);
  if (tag < kShortMap || tag >= kSmallNegative) return sign_extended(tag, 1);
  if (tag >= kShortString && tag < kNil) return bytes.take(tag - kShortString);
  if (tag == kNil) return std::numeric_limits<double>::quiet_NaN();
  if (tag == kFalse || tag == kTrue) return static_cast<int64_t>(tag - kFalse);
  if (tag == kFloat32) return double{std::bit_cast<float>(static_cast<uint32_t>(bytes.big_endian(4)))};
  if (tag == kFloat64) return std::bit_cast<double>(bytes.big_endian(8));
  if (tag >= kUnsigned && tag < kSigned) return static_cast<int64_t>(bytes.big_endian(size_t{1} << (tag - kUnsigned)));
  if (tag >= kSigned && tag < kSigned + 4) {
    const size_t width = size_t{1} << (tag - kSigned);
    return sign_extended(bytes.big_endian(width), width);
  }
  if (tag >= kString && tag < kString + 3) return bytes.take(bytes.big_endian(size_t{1} << (tag - kString)));
  fail(ErrorKind::Runtime, "the byte ", tag, " opens neither a number nor a string");
}

uint64_t take_map_size(Cursor& bytes) {
  const uint64_t tag = bytes.big_endian(1);
  if (tag >= kShortMap && tag < kShortMap + 16) return tag - kShortMap;
  if (tag != kMap16 && tag != kMap32) fail(ErrorKind::Runtime, "its scalars open with the byte ", tag);
  return bytes.big_endian(tag == kMap16 ? 2 : 4);
}

Cell as_field(const Packed& value, const Field& field) {
  const auto* text = std::get_if<std::string_view>(&value);
  const auto* whole = std::get_if<int64_t>(&value);
  if (!field.dtype) {
    if (text != nullptr) return std::string(*text);
  } else if (field.dtype == DType::Float32 || field.dtype == DType::Float64) {
    if (text == nullptr) return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);
  } else if (whole != nullptr && (field.dtype == DType::Int64 || std::in_range<int32_t>(*whole))) {
    return *whole;
  }
  fail(ErrorKind::Runtime, "the value of '", field.name, "' does not fit its type in the schema");
}

Tensor empty_array(const Field& field, DType dtype, Dims shape, uint64_t count) {
  double fixed = 1;  // a damaged schema can overflow any integer
  for (const int64_t size : shape) fixed *= size < 0 ? 1 : static_cast<double>(size);
  const auto elements = static_cast<double>(count);
  const auto free = std::ranges::find(shape, -1);
  if (free == shape.end() ? elements != fixed : fixed == 0 || std::fmod(elements, fixed) != 0) {
    fail(ErrorKind::Runtime, "the ", count, " values of '", field.name, "' do not fill the shape ", shape);
  }
  if (free != shape.end()) *free = static_cast<int64_t>(elements / fixed);
  return Tensor::empty(dtype, shape);
}

template <class T>
void unpack(std::string_view codes, Cursor values, const Tensor& array) {
  T* out = array.data<T>();
  for (size_t index = 0; std::cmp_less(index, array.numel()); ++index) {
    const size_t width = size_t{1} << (static_cast<uint8_t>(codes[index / 4]) >> code_shift(index) & 3U);
    uint64_t bits = 0;
    if (values.left() >= sizeof bits) {  // a copy of a fixed size is one instruction
      std::memcpy(&bits, values.take(width).data(), sizeof bits);
    } else {
      values.take(width).copy(reinterpret_cast<char*>(&bits), width);
    }
    out[index] = static_cast<T>(sign_extended(bits, width));
  }
}

Cell take_blob(std::string_view content, const Field& field) {
  if (!field.dtype || !field.shape) return std::string(content);
  const DType dtype = *field.dtype;
  if (dtype == DType::Float32 || dtype == DType::Float64) {
    if (content.size() % size_of(dtype) != 0) {
      fail(ErrorKind::Runtime, "the ", content.size(), " bytes of '", field.name, "' are no whole number of values");
    }
    Tensor array = empty_array(field, dtype, *field.shape, content.size() / size_of(dtype));
    content.copy(array.data<char>(), content.size());
    return array;
  }
  Cursor bytes(content);
  const uint64_t count = content.empty() ? 0 : bytes.big_endian(4);
  const std::string_view codes = bytes.take((count + 3) / 4);
  Tensor array = empty_array(field, dtype, *field.shape, count);
  (dtype == DType::Int32 ? unpack<int32_t> : unpack<int64_t>)(codes, bytes, array);
  return array;
}

}  // namespace

Field::Field(std::string field_name, std::string_view type, const std::optional<std::vector<int64_t>>& sizes)
    : name(std::move(field_name)), is_bytes(type == "bytes") {
  if (type == "int32") dtype = DType::Int32;
  if (type == "int64") dtype = DType::Int64;
  if (type == "float32") dtype = DType::Float32;
  if (type == "float64") dtype = DType::Float64;
  if (!sizes) return;
  shape.emplace();
  for (const int64_t size : *sizes) shape->push_back(size);
}

Records encode(std::span<const Field> fields, std::span<const Cell> cells) {
  Records records{std::string(kPrefixBytes, '\0'), std::string(kPrefixBytes, '\0')};
  const auto blobs = static_cast<size_t>(std::ranges::count_if(fields, &Field::is_blob));
  const size_t scalars = fields.size() - blobs;
  // Neither record may be empty.
  if (blobs == 0) put_big_endian(records.blob, 0, 4);
  if (scalars == 0) {
    put_tagged(records.raw, kShortMap + 1);
    put_string(records.raw, "id");
    put_scalar(records.raw, int64_t{0});
  } else if (scalars < 16) {
    put_tagged(records.raw, kShortMap + scalars);
  } else {
    put_tagged(records.raw, kMap32, scalars, 4);
  }
  for (size_t index = 0; index < fields.size(); ++index) {
    if (!fields[index].is_blob()) {
      put_string(records.raw, fields[index].name);
      put_scalar(records.raw, cells[index]);
      continue;
    }
    const size_t start = records.blob.size();
    if (blobs > 1) records.blob.append(kPrefixBytes, '\0');
    records.saved_bytes += put_blob(records.blob, cells[index]);
    if (blobs == 1) continue;
    std::string size;
    put_big_endian(size, records.blob.size() - start - kPrefixBytes, kPrefixBytes);
    size.copy(&records.blob[start], kPrefixBytes);
  }
  fill_prefix(records.raw);
  fill_prefix(records.blob);
  return records;
}

void decode_raw(std::string_view record, std::span<const Field> fields, std::span<const size_t> wanted,
                std::span<Cell> cells) {
  Cursor bytes(record);
  std::vector<std::pair<Packed, Packed>> entries;
  for (uint64_t left = take_map_size(bytes); left > 0; --left) {
    const Packed name = take_scalar(bytes);
    entries.emplace_back(name, take_scalar(bytes));
  }
  for (size_t place = 0; place < wanted.size(); ++place) {
    const Field& field = fields[wanted[place]];
    if (field.is_blob()) continue;
    const auto entry = std::ranges::find(entries, Packed(field.name), &std::pair<Packed, Packed>::first);
    if (entry == entries.end()) fail(ErrorKind::Runtime, "it has no value for '", field.name, "'");
    cells[place] = as_field(entry->second, field);
  }
}

void decode_blob(std::string_view record, std::span<const Field> fields, std::span<const size_t> wanted,
                 std::span<Cell> cells) {
  Cursor bytes(record);
  const bool is_alone = std::ranges::count_if(fields, &Field::is_blob) == 1;
  for (size_t index = 0; index < fields.size(); ++index) {
    if (!fields[index].is_blob()) continue;
    const std::string_view content = bytes.take(is_alone ? bytes.left() : bytes.big_endian(kPrefixBytes));
    for (size_t place = 0; place < wanted.size(); ++place) {
      if (wanted[place] == index) cells[place] = take_blob(content, fields[index]);
    }
  }
}

}  // namespace sorus::io::mindrecord
