#pragma once

#include <string>
#include <string_view>

#include "io/bytes.h"

namespace sorus::io {

/// Bytes that are appended, and then read. All but the last few megabytes go to a nameless temporary file.
class Scratch final : public ByteSource {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() override;

  Extent append(std::string_view bytes);
  uint64_t size() const override { return spilled_ + tail_.size(); }
  void read(Extent extent, void* target) const override;

 private:
  void spill();

  std::string path_;
  int descriptor_ = -1;
  uint64_t spilled_ = 0;
  std::string tail_;
};

}  // namespace sorus::io
