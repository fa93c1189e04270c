#include "bindings/arrays.h"

#include <nanobind/ndarray.h>

#include <cstring>

#include "bindings/arguments.h"
#include "bindings/module.h"
#include "dispatch/apply.h"
#include "dispatch/recorder.h"

namespace sorus::bindings {
namespace {

// Set once, when the module loads, and never released.
nb::handle numpy;
nb::handle array_type;
nb::handle scalar_type;
std::array<nb::handle, kDTypeCount> dtype_objects;

char kind_of(DType dtype) {
  if (dtype == DType::BFloat16) return 'V';
  if (is_integer(dtype)) return is_unsigned(dtype) ? 'u' : 'i';
  return dtype == DType::Bool ? 'b' : (is_complex(dtype) ? 'c' : 'f');
}

DType dtype_of_array(nb::handle array) {
  const nb::object described = array.attr("dtype");
  const char kind = *nb::str(described.attr("kind")).c_str();
  const auto size = nb::cast<size_t>(described.attr("itemsize"));
  for (int code = 0; code < kDTypeCount; ++code) {
    const auto dtype = static_cast<DType>(code);
    if (kind != kind_of(dtype) || size != size_of(dtype)) continue;
    if (dtype != DType::BFloat16 || std::strcmp(nb::str(described).c_str(), "bfloat16") == 0) return dtype;
  }
  fail(ErrorKind::Type, "a Tensor cannot hold an array of dtype ", nb::str(described).c_str(), ".");
}

/// Holds an array's memory. It may be dropped on any thread.
std::shared_ptr<Py_buffer> borrow_buffer(nb::handle array) {
  auto view = std::make_unique<Py_buffer>();
  if (PyObject_GetBuffer(array.ptr(), view.get(), PyBUF_STRIDES) != 0) throw nb::python_error();
  return {view.release(), [](Py_buffer* buffer) {
            if (nb::is_alive()) {
              const nb::gil_scoped_acquire gil;
              PyBuffer_Release(buffer);
            }
            delete buffer;
          }};
}

bool is_aligned(const Py_buffer& buffer) {
  const auto aligned = [&](auto bytes) { return bytes % buffer.itemsize == 0; };
  return aligned(reinterpret_cast<intptr_t>(buffer.buf)) &&
         std::all_of(buffer.strides, buffer.strides + buffer.ndim, aligned);
}

/// The array shares the memory of a row-major tensor, and keeps it exposed.
nb::object array_over(const Tensor& memory) {
  using Code = nb::dlpack::dtype_code;
  constexpr size_t kNumPyRank = 32;
  const DType dtype = memory.dtype();
  if (memory.shape().size() > kNumPyRank) {
    return array_over(memory.with_layout({{memory.numel()}, {1}, memory.layout().offset}))
        .attr("reshape")(to_python(memory.shape()));
  }
  Code code = is_unsigned(dtype) || dtype == DType::BFloat16 ? Code::UInt : Code::Int;
  if (kind_of(dtype) == 'f') code = Code::Float;
  if (is_complex(dtype)) code = Code::Complex;
  if (dtype == DType::Bool) code = Code::Bool;
  const nb::dlpack::dtype element{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * size_of(dtype)), 1};

  const nb::capsule owner(new Exposure(memory.storage()),
                          [](void* held) noexcept { delete static_cast<Exposure*>(held); });
  const SmallVector<size_t, 6> shape(memory.shape().begin(), memory.shape().end());
  nb::object array = nb::ndarray<nb::numpy>(memory.data(), shape.size(), shape.data(), owner, nullptr, element).cast();
  return dtype == DType::BFloat16 ? array.attr("view")(nb::module_::import_("ml_dtypes").attr("bfloat16")) : array;
}

}  // namespace

bool is_array(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(array_type.ptr()));
}

bool is_array_scalar(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(scalar_type.ptr()));
}

DType to_dtype(nb::handle object, const char* name) {
  for (int code = 0; code < kDTypeCount; ++code) {
    if (object.is(dtype_objects[code])) return static_cast<DType>(code);
  }
  refuse(object, name, "a numeric dtype such as mindspore.float32");
}

nb::object to_python(DType dtype) { return nb::borrow(dtype_objects[static_cast<size_t>(dtype)]); }

Tensor from_array(nb::handle array, bool share) {
  if (is_array_scalar(array)) return from_array(numpy.attr("asarray")(array), false);
  if (!is_array(array)) refuse(array, "array", "a NumPy array");
  const DType dtype = dtype_of_array(array);
  if (!nb::cast<bool>(array.attr("dtype").attr("isnative"))) {
    return from_array(array.attr("astype")(array.attr("dtype").attr("newbyteorder")("=")), false);
  }
  const auto buffer = borrow_buffer(dtype == DType::BFloat16 ? array.attr("view")("uint16") : nb::borrow(array));
  Layout layout{Dims(buffer->shape, buffer->shape + buffer->ndim)};
  if (!is_aligned(*buffer)) {
    Tensor packed = Tensor::empty(dtype, layout.shape);
    if (PyBuffer_ToContiguous(packed.data(), buffer.get(), buffer->len, 'C') != 0) throw nb::python_error();
    return packed;
  }
  for (int i = 0; i < buffer->ndim; ++i) layout.strides.push_back(buffer->strides[i] / buffer->itemsize);
  Tensor theirs(dtype, std::move(layout), Ref<Storage>::make(buffer->buf, buffer->len, buffer));
  if (share && buffer->readonly == 0 && theirs.is_row_major()) return theirs;
  Tensor ours = Tensor::empty(dtype, theirs.shape());
  cpu_backend().copy(theirs, ours);
  return ours;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): a caller that keeps its own handle must count as an owner
nb::object to_array(Tensor value) {
  const bool is_ours = value.is_sole_owner() && !value.storage()->exposed() && value.is_row_major();
  return array_over(host_values(is_ours ? value : relocate(value)));
}

int get_buffer(PyObject* tensor, Py_buffer* view, int flags) {
  view->obj = nullptr;
  // NumPy tries this before __array__ and drops any error, so the error of a postponed op must not surface here.
  if (Recorder::current() != nullptr) {
    PyErr_SetString(PyExc_BufferError, "In graph mode a Tensor gives no buffer: call asnumpy() for one.");
    return -1;
  }
  const auto array = nb::steal(guarded("Tensor", [&] { return array_over(to_variable(tensor, "x")->expose()); }));
  return array.is_valid() ? PyObject_GetBuffer(array.ptr(), view, flags) : -1;
}

void bind_arrays(nb::module_& module) {
  numpy = nb::module_::import_("numpy").release();
  array_type = nb::object(numpy.attr("ndarray")).release();
  scalar_type = nb::object(numpy.attr("generic")).release();

  module.def("register_dtypes", [](const nb::sequence& dtypes) {
    for (int code = 0; code < kDTypeCount; ++code) dtype_objects[code] = nb::object(dtypes[code]).release();
  });
  define(
      module, "from_array", [](nb::handle array, bool share) { return Variable::adopt(from_array(array, share)); },
      "array", "share");
  define(module, "to_array", [](const Ref<Variable>& x) { return array_over(x->expose()); }, "x");
  define(module, "item", only_element, "x");
  define(
      module, "strides",
      [](const Ref<Variable>& x) { return x->window().value_or(Layout::row_major(x->value().shape())).strides; }, "x");
}

}  // namespace sorus::bindings
