#include <nanobind/stl/tuple.h>

#include "bindings/convert.h"
#include "bindings/data.h"
#include "bindings/gil.h"
#include "data/mindrecord.h"

namespace sorus::bindings {
namespace {

namespace mr = io::mindrecord;

using FieldEntry = std::tuple<std::string, std::string, std::optional<std::vector<int64_t>>>;

struct Codec {
  std::vector<mr::Field> fields;
};

struct Rows {
  std::shared_ptr<const data::mindrecord::RowReader> reader;
};

std::string bytes_of(nb::handle object) {
  const auto bytes = nb::cast<nb::bytes>(object);
  return {bytes.c_str(), bytes.size()};
}

nb::bytes to_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

mr::Cell to_cell(nb::handle value, const mr::Field& field) {
  if (!field.dtype) return bytes_of(value);
  if (field.shape) {
    Tensor array = from_array(value, true);
    if (array.dtype() != field.dtype || !array.is_row_major()) {
      fail(ErrorKind::Value, "the array '", field.name, "' must be row-major, and of the schema's type.");
    }
    return array;
  }
  if (field.dtype == DType::Int32 || field.dtype == DType::Int64) return nb::cast<int64_t>(value);
  return nb::cast<double>(value);
}

nb::object from_cell(mr::Cell cell) {
  if (auto* array = std::get_if<Tensor>(&cell)) return to_array(std::move(*array));
  if (const auto* whole = std::get_if<int64_t>(&cell)) return nb::int_(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return nb::float_(*real);
  return to_bytes(std::get<std::string>(cell));
}

nb::tuple encode(const Codec& codec, const nb::list& values) {
  std::vector<mr::Cell> cells;
  cells.reserve(codec.fields.size());
  for (const mr::Field& field : codec.fields) cells.push_back(to_cell(values[cells.size()], field));
  const mr::Records records = mr::encode(codec.fields, cells);
  return nb::make_tuple(to_bytes(records.raw), to_bytes(records.blob), records.saved_bytes);
}

Rows open_rows(const Codec& codec, const std::vector<size_t>& wanted, const nb::list& files) {
  std::vector<data::mindrecord::Shard> shards;
  for (const nb::handle file : files) {
    shards.push_back({bytes_of(file[0]), bytes_of(file[1]), from_array(nb::object(file[2]), true)});
  }
  return as_runtime_error(
      [&] { return Rows{std::make_shared<data::mindrecord::RowReader>(codec.fields, wanted, std::move(shards))}; });
}

nb::list read_row(const Rows& rows, int64_t index) {
  std::vector<mr::Cell> cells;
  as_runtime_error([&] { without_gil([&] { cells = rows.reader->read(index); }); });
  nb::list values;
  for (mr::Cell& cell : cells) values.append(from_cell(std::move(cell)));
  return values;
}

}  // namespace

void bind_data_mindrecord(nb::module_& module) {
  nb::class_<Codec>(module, "MindRecordCodec")
      .def("__init__",
           [](Codec* self, const std::vector<FieldEntry>& entries) {
             std::vector<mr::Field> fields;
             fields.reserve(entries.size());
             for (const auto& [name, type, shape] : entries) fields.emplace_back(name, type, shape);
             new (self) Codec{std::move(fields)};
           })
      .def("encode", encode)
      .def("open", open_rows);
  nb::class_<Rows>(module, "MindRecordRows")
      .def("read", read_row)
      .def("source", [](const Rows& rows, const nb::list& padding, int64_t count) {
        data::Values values;
        for (const nb::handle value : padding) values.push_back(to_value(value));
        return data::mindrecord::as_source(rows.reader, std::move(values), count);
      });
}

}  // namespace sorus::bindings
