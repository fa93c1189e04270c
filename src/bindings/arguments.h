#pragma once

// Binds a C++ function as a positional native. The conversions name the argument that they refuse.

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "bindings/tensor_type.h"
#include "ops/elementwise.h"
#include "state/updates.h"

namespace sorus::bindings {

[[noreturn]] void refuse(nb::handle object, const char* name, const char* expected);

/// Empty if the object is not a number.
std::optional<Scalar> try_scalar(nb::handle object);
/// Empty if the object is neither a number, nor a Tensor, nor data that makes one.
std::optional<ops::Operand> try_operand(nb::handle object);
/// The one element of a tensor.
Scalar only_element(const Tensor& x);
/// A tuple of the items of a list or a tuple. It cannot change while Python code runs.
nb::tuple items_of(nb::handle object, const char* name, const char* expected);

/// False until the process first uses mixed precision. Python's lock guards it.
inline bool may_substitute = false;
/// The result of what this thread runs in place of the native `name`, or a null object if there is no such thing.
nb::object call_substitute(const char* name, std::initializer_list<nb::handle> arguments);

/// Specialised for each type that a native takes.
template <class T>
struct Argument {
  static T from(nb::handle object, const char* name);
};

template <class T>
struct Argument<std::optional<T>> {
  static std::optional<T> from(nb::handle object, const char* name) {
    if (object.is_none()) return std::nullopt;
    return Argument<T>::from(object, name);
  }
};

template <class T, size_t N>
struct Argument<SmallVector<T, N>> {
  static SmallVector<T, N> from(nb::handle object, const char* name) {
    SmallVector<T, N> values;
    for (const nb::handle item : items_of(object, name, "a list or tuple"))
      values.push_back(Argument<T>::from(item, name));
    return values;
  }
};

template <>
struct Argument<Dims> {
  static Dims from(nb::handle object, const char* name);
};

template <>
struct Argument<nb::handle> {
  static nb::handle from(nb::handle object, const char* /*name*/) { return object; }
};

// clang-format off
template <> bool Argument<bool>::from(nb::handle object, const char* name);
template <> int64_t Argument<int64_t>::from(nb::handle object, const char* name);
template <> uint64_t Argument<uint64_t>::from(nb::handle object, const char* name);
template <> double Argument<double>::from(nb::handle object, const char* name);
template <> std::string Argument<std::string>::from(nb::handle object, const char* name);
template <> Scalar Argument<Scalar>::from(nb::handle object, const char* name);
template <> DType Argument<DType>::from(nb::handle object, const char* name);
template <> Tensor Argument<Tensor>::from(nb::handle object, const char* name);
template <> Ref<Variable> Argument<Ref<Variable>>::from(nb::handle object, const char* name);
template <> ops::Operand Argument<ops::Operand>::from(nb::handle object, const char* name);
// clang-format on

/// The choice whose name the string is.
template <class T>
T choose(const std::string& given, const char* name, std::initializer_list<std::pair<const char*, T>> choices) {
  std::string names;
  for (const auto& [text, value] : choices) {
    if (given == text) return value;
    names += message(names.empty() ? "'" : ", '", text, "'");
  }
  fail(ErrorKind::Value, "the '", name, "' must be one of ", names, ", but got '", given, "'.");
}

inline nb::object to_python(nb::object object) { return object; }
nb::object to_python(const Scalar& value);
nb::object to_python(const Dims& dims);
inline nb::object to_python(std::pair<Tensor, Tensor> pair) {
  return nb::make_tuple(to_python(std::move(pair.first)), to_python(std::move(pair.second)));
}
template <class T, size_t N>
nb::object to_python(SmallVector<T, N> values) {
  nb::list list;
  for (T& value : values) list.append(to_python(std::move(value)));
  return list;
}

namespace detail {

template <size_t>
using Handle = nb::handle;

template <class Result, class... Parameters, size_t... I>
void define(nb::module_& module, const char* name, Result (*function)(Parameters...),
            std::array<const char*, sizeof...(I)> names, std::index_sequence<I...> /*positions*/) {
  const auto native = [=](Handle<I>... objects) -> nb::object {
    if (may_substitute) [[unlikely]] {
      if (nb::object result = call_substitute(name, {objects...})) return result;
    }
    try {
      // Braces convert from left to right, so the first bad argument is the one reported.
      std::tuple<std::decay_t<Parameters>...> values{Argument<std::decay_t<Parameters>>::from(objects, names[I])...};
      if constexpr (std::is_void_v<Result>) {
        function(std::move(std::get<I>(values))...);
        return nb::none();
      } else {
        return to_python(function(std::move(std::get<I>(values))...));
      }
    } catch (Error& error) {
      error.blame(name);
      throw;
    }
  };
  module.def(name, native, (static_cast<void>(I), nb::arg().none())...);
}

}  // namespace detail

/// `function` is a function or a lambda without captures. `names` are its arguments' names, for errors.
template <class Function, class... Names>
void define(nb::module_& module, const char* name, Function function, Names... names) {
  detail::define(module, name, +function, {names...}, std::index_sequence_for<Names...>());
}

}  // namespace sorus::bindings
