#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/plan.h"

namespace sorus::data {

struct IdxFile {
  std::string path;
  /// The file's bytes, if the caller had to unpack them. Otherwise they are read from `path`.
  std::optional<std::string_view> content;
};

/// Loads a pair of MNIST files. Rows are a uint8 (H, W, 1) image and a uint32 label.
Reader read_mnist(const IdxFile& images, const IdxFile& labels);

}  // namespace sorus::data
