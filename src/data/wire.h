#pragma once

// Rows as bytes, between a process and its forks. This is no file format: both ends are one program.

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

#include "data/row.h"

namespace sorus::data {

/// The inverse of `Foreign::serialize`.
using ForeignLoader = std::function<ForeignPtr(std::string_view)>;

class WireWriter {
 public:
  template <class T>
  void number(T value)
    requires std::is_scalar_v<T>
  {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
  }
  void string(std::string_view text);
  void values(const Values& values);
  void truncate(size_t size) { bytes_.resize(size); }
  const std::string& bytes() const { return bytes_; }

 private:
  void shape(const Dims& shape);

  std::string bytes_;
};

class WireReader {
 public:
  WireReader(std::string_view bytes, const ForeignLoader& load) : rest_(bytes), load_(&load) {}

  template <class T>
  T number()
    requires std::is_scalar_v<T>
  {
    T value{};
    consume(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }
  std::string_view string() { return consume(number<size_t>()); }
  ForeignPtr foreign() { return (*load_)(string()); }
  Values values();
  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view consume(size_t count);
  Dims shape();
  Value value();

  std::string_view rest_;
  const ForeignLoader* load_;
};

}  // namespace sorus::data
