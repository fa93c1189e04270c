#pragma once

#include <memory>
#include <optional>
#include <string>

#include "data/pixels.h"

namespace sorus::data {

/// Decodes parts of ordinary JPEG files, with a libjpeg-turbo that the process has loaded already, such as Pillow's.
/// It declines whatever is unusual or damaged, and leaves that to a general decoder.
class JpegDecoder {
 public:
  struct Library;
  /// Looks in the loaded shared object at `path`, and in those that it needs. If it finds none, it declines all files.
  explicit JpegDecoder(const std::string& path);

  std::optional<Extent> size_of(std::span<const uint8_t> file) const;
  /// RGB pixels that include those of `box`, which then says where they lie in the result. Undefined if it declines.
  Tensor decode(std::span<const uint8_t> file, Box& box) const;
  /// The whole of a file that does not end with its closing marker, if nothing else is missing. Else undefined.
  Tensor decode_unclosed(std::span<const uint8_t> file) const;

 private:
  std::shared_ptr<const Library> library_;
};

}  // namespace sorus::data
