// The last argument of a custom kernel: its attributes, its workspaces, and data that it keeps between calls.
// It needs C++11, and works with either of libstdc++'s string ABIs, as no std::string crosses into Sorus.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#ifndef SORUS_HOSTS_AOT_EXTRA
// Tells Sorus that the library was built against this layout of the classes.
extern "C" {
__attribute__((weak, visibility("default"))) int sorus_aot_extra_v1 = 1;
}
#endif

/// The base of whatever a kernel's Init function prepares for the kernel.
class AotKernelData {
 public:
  virtual ~AotKernelData() = default;
};

class AotExtra {
 public:
  virtual ~AotExtra() = default;

  bool HasAttr(const std::string& name) const { return Has(name.c_str()); }
  /// T is std::string, a number, or a std::vector of numbers or of such vectors.
  template <class T>
  T Attr(const std::string& name) const {
    T value{};
    Read(name.c_str(), value);
    return value;
  }

  /// Asks for buffers of these sizes in bytes. The kernel finds them after its outputs.
  void SetWorkSpace(const std::vector<size_t>& sizes) { workspace_ = sizes; }
  const std::vector<size_t>& WorkSpace() const { return workspace_; }

  /// Takes over an object made with `new`.
  void SetKernelData(AotKernelData* data) {
    if (data != data_.get()) data_.reset(data);
  }
  AotKernelData* KernelData() const { return data_.get(); }
  void DestructKernelData() { data_.reset(); }

 protected:
  template <class T>
  using Rows = std::vector<std::vector<T>>;

  // `depth` is 0 for a number, 1 for a list and 2 for a list of lists. These throw if the attribute is something else.
  virtual bool Has(const char* name) const = 0;
  virtual const char* Text(const char* name) const = 0;
  virtual const Rows<int64_t>& Integers(const char* name, int depth) const = 0;
  virtual const Rows<double>& Reals(const char* name, int depth) const = 0;

 private:
  const Rows<int64_t>& Numbers(const char* name, int depth, std::true_type) const { return Integers(name, depth); }
  const Rows<double>& Numbers(const char* name, int depth, std::false_type) const { return Reals(name, depth); }

  void Read(const char* name, std::string& value) const { value = Text(name); }
  template <class T>
  void Read(const char* name, T& value) const {
    value = static_cast<T>(Numbers(name, 0, std::is_integral<T>())[0][0]);
  }
  template <class T>
  void Read(const char* name, std::vector<T>& values) const {
    const auto& row = Numbers(name, 1, std::is_integral<T>())[0];
    values.assign(row.begin(), row.end());
  }
  template <class T>
  void Read(const char* name, Rows<T>& rows) const {
    for (const auto& row : Numbers(name, 2, std::is_integral<T>())) rows.emplace_back(row.begin(), row.end());
  }

  std::vector<size_t> workspace_;
  std::unique_ptr<AotKernelData> data_;
};
