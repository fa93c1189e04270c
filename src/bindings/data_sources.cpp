// The natives behind the datasets that are lists of files and labels.

#include "bindings/data.h"
#include "bindings/data_gil.h"
#include "data/slices.h"
#include "data/table.h"

namespace sorus::bindings {
namespace {

struct Files {
  data::FileListPtr list;
};

void add_to_message(const data::ForeignError& error, const std::string& words) {
  const DataGil gil;
  try {
    raise_foreign(error);
  } catch (const nb::python_error& raised) {
    const nb::object text = nb::steal(PyUnicode_FromFormat("%S%s", raised.value().ptr(), words.c_str()));
    if (!text.is_valid() || PyObject_SetAttrString(raised.value().ptr(), "args", nb::make_tuple(text).ptr()) != 0) {
      PyErr_Clear();
    }
  }
}

/// A transform whose errors name the file that the row came from.
class NamingFile final : public data::Transform {
 public:
  NamingFile(data::FileListPtr files, data::TransformPtr inner) : files_(std::move(files)), inner_(std::move(inner)) {}

  void apply(data::Row& row) const override {
    try {
      inner_->apply(row);
    } catch (const Error& error) {
      fail(error.kind(), error.what(), words(row));
    } catch (const data::ForeignError& error) {
      add_to_message(error, words(row));
      throw;
    }
  }
  void run_burst(const std::function<void()>& burst) const override { inner_->run_burst(burst); }

 private:
  std::string words(const data::Row& row) const {
    return message(" The corresponding data file is: '", files_->at(row.index), "'.");
  }

  data::FileListPtr files_;
  data::TransformPtr inner_;
};

}  // namespace

void bind_data_sources(nb::module_& module) {
  nb::class_<Files>(module, "DataFiles")
      .def("read", [](const Files& files) { return Step{data::read_files(files.list)}; })
      .def("blamed_for", [](const Files& files, const Step& step) {
        return Step{std::make_shared<NamingFile>(files.list, step.transform)};
      });
  module.def("data_files", [](const nb::bytes& packed) {
    return Files{std::make_shared<const data::FileList>(std::string(packed.c_str(), packed.size()))};
  });
  module.def("data_read_fixed_records", [](const nb::bytes& path, uint64_t offset, int64_t size,
                                           const std::vector<int64_t>& shape) {
    return data::read_records({path.c_str(), path.size()}, offset, size, {shape.data(), shape.data() + shape.size()});
  });
  module.def("data_read_values", [](const nb::list& objects) {
    std::vector<data::Value> values;
    values.reserve(objects.size());
    for (const nb::handle object : objects) values.push_back(to_value(object));
    return Step{data::read_values(std::move(values))};
  });
  module.def("data_read_table", [](const std::vector<Step>& columns, int64_t size) {
    std::vector<data::TransformPtr> transforms;
    transforms.reserve(columns.size());
    for (const Step& column : columns) transforms.push_back(column.transform);
    return data::read_table(std::move(transforms), size);
  });
}

}  // namespace sorus::bindings
