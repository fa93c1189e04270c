#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace sorus {

enum class ErrorKind : uint8_t {
  // These become the Python exception of the same name.
  Value,
  Type,
  Index,
  Runtime,
  Memory,
  OS,
  NotImplemented,
  // MindSpore reports these as a RuntimeError from some ops and as a more exact type from others, so ours are both.
  ShapeMismatch,
  DTypeMismatch,
  OutOfRange,
  // An IndexError for NumPy and a ValueError for MindSpore.
  IndexMismatch,
};

class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string detail) : kind_(kind), detail_(std::move(detail)), text_(detail_) {}

  ErrorKind kind() const { return kind_; }
  /// What went wrong, worded to follow "For 'op', ".
  const std::string& detail() const { return detail_; }
  /// The op that is blamed, or empty. The outermost caller has the last word.
  const std::string& op() const { return op_; }
  void blame(std::string_view op) {
    op_ = op;
    text_ = "For '" + op_ + "', " + detail_;
  }
  /// Set if the op ran later than it was called: the place in the user's program that called it.
  uint32_t origin() const { return origin_; }
  void set_origin(uint32_t origin) { origin_ = origin; }
  const char* what() const noexcept override { return text_.c_str(); }

 private:
  ErrorKind kind_;
  std::string detail_;
  std::string op_;
  std::string text_;
  uint32_t origin_ = 0;
};

inline std::string to_text(std::string_view text) { return std::string(text); }
std::string to_text(double value);
template <class T>
std::string to_text(T value)
  requires std::is_integral_v<T>
{
  return std::to_string(value);
}

/// Joins the `to_text` of each part: strings, numbers, dtypes and shapes.
template <class... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const Parts&... parts) {
  throw Error(kind, message(parts...));
}

}  // namespace sorus
