// The natives behind text, CSV and TFRecord sources.

#include "bindings/convert.h"
#include "bindings/data.h"
#include "bindings/gil.h"
#include "data/delimited.h"
#include "data/file_order.h"
#include "data/tfrecord.h"

namespace sorus::bindings {
namespace {

struct Splitter {
  data::Splitter split;
};
struct Decoder {
  data::RecordDecoder decode;
};
struct Table {
  std::shared_ptr<data::RecordTable> records = std::make_shared<data::RecordTable>([] {
    without_gil([] {});
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
};

std::string to_string(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

std::optional<DType> optional_dtype(nb::handle dtype) {
  return dtype.is_none() ? std::nullopt : std::optional(to_dtype(dtype, "type"));
}

/// A function that gives `convert` of the iterator's next item, or nothing at its end.
template <class Convert>
auto items_of(nb::handle iterator, Convert convert) {
  return [iterator, convert]() -> std::optional<decltype(convert(iterator))> {
    const nb::object item = nb::steal(PyIter_Next(iterator.ptr()));
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (!item.is_valid()) return std::nullopt;
    return convert(item);
  };
}

data::Values parsed_values(nb::handle row) {
  data::Values values;
  for (const nb::handle item : row) {
    std::string text;
    values.push_back(nb::try_cast(item, text) ? data::string_value(std::move(text)) : to_value(item));
  }
  return values;
}

nb::object add_file(const Table& table, const nb::bytes& path, nb::handle content, const Splitter& splitter,
                    bool has_header) {
  const std::optional<std::string> header = as_runtime_error([&] {
    if (nb::isinstance<nb::int_>(content)) {
      return table.records->add_file(to_string(path), nb::cast<uint64_t>(content), splitter.split, has_header);
    }
    const nb::object pieces = nb::iter(content);
    const auto next = items_of(pieces, [](nb::handle piece) { return to_string(nb::cast<nb::bytes>(piece)); });
    return table.records->add_unpacked(to_string(path), next, splitter.split, has_header);
  });
  if (!header) return nb::none();
  return nb::bytes(header->data(), header->size());
}

void bind_table(nb::module_& module) {
  nb::class_<Table>(module, "DataRecordTable")
      .def(nb::init<>())
      .def("add_file", add_file)
      .def("add_parsed",
           [](const Table& table, const nb::bytes& path, nb::handle rows) {
             const nb::object iterator = nb::iter(rows);
             as_runtime_error([&] { table.records->add_parsed(to_string(path), items_of(iterator, parsed_values)); });
           })
      .def("counts", [](const Table& table) { return table.records->counts(); })
      .def("reader", [](const Table& table,
                        const Decoder& decoder) { return data::RecordTable::reader(table.records, decoder.decode); })
      .def("row", [](const Table& table, const Decoder& decoder, int64_t index) {
        data::Row row;
        row.index = index;
        as_runtime_error([&] { data::RecordTable::reader(table.records, decoder.decode).read->apply(row); });
        return from_values(std::move(row.values), false);
      });
  module.def("data_sample_files",
             [](std::vector<int64_t> counts, bool shuffles_files, bool shuffles_rows, int64_t lanes, int64_t shards,
                int64_t shard, bool equal_rows, int64_t limit, uint64_t file_seed, uint64_t row_seed) {
               return data::sample_files({std::move(counts), shuffles_files, shuffles_rows, lanes, shards, shard,
                                          equal_rows, limit, file_seed, row_seed});
             });
}

void bind_formats(nb::module_& module) {
  [[maybe_unused]] const nb::class_<Splitter> splitter(module, "DataSplitter");
  module.def("data_split_lines", [](bool keeps_empty) { return Splitter{data::split_lines(keeps_empty)}; });
  module.def("data_split_csv", [](char delimiter) { return Splitter{data::split_csv(delimiter)}; });
  module.def("data_split_tfrecords", [] { return Splitter{data::split_tfrecords}; });

  [[maybe_unused]] const nb::class_<Decoder> decoder(module, "DataDecoder");
  module.def("data_decode_parsed", [] { return Decoder{data::decode_stored}; });
  module.def("data_decode_lines", [] { return Decoder{data::decode_line}; });
  module.def("data_decode_csv", [](char delimiter, std::vector<std::string> names, const nb::list& types) {
    std::vector<std::optional<DType>> dtypes;
    for (const nb::handle type : types) dtypes.push_back(optional_dtype(type));
    return Decoder{data::csv_decoder(delimiter, std::move(names), std::move(dtypes))};
  });
  module.def("data_csv_fields",
             [](const nb::bytes& record, char delimiter) { return data::csv_fields(to_string(record), delimiter, 1); });
  module.def("data_describe_examples", [] { return Decoder{data::describe_example}; });
  module.def("data_decode_examples", [](const nb::list& specifications) {
    std::vector<data::ExampleColumn> columns;
    for (const nb::handle parts : specifications) {
      columns.push_back({nb::cast<std::string>(parts[0]), optional_dtype(nb::object(parts[1])), {}});
      for (const nb::handle size : nb::object(parts[2])) columns.back().shape.push_back(nb::cast<int64_t>(size));
    }
    return Decoder{data::example_decoder(std::move(columns))};
  });
}

}  // namespace

void bind_data_records(nb::module_& module) {
  bind_formats(module);
  bind_table(module);
}

}  // namespace sorus::bindings
