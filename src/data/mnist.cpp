#include "data/mnist.h"

#include <array>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "data/slices.h"
#include "data/transforms.h"

namespace sorus::data {
namespace {

/// An IDX file of bytes opens with this number plus its rank.
constexpr uint32_t kIdxMagic = 0x800;

class IdxInput {
 public:
  explicit IdxInput(const IdxFile& file) : path_(file.path), content_(file.content) {
    if (content_) {
      left_ = content_->size();
      return;
    }
    std::error_code error;
    left_ = std::filesystem::file_size(path_, error);
    if (error) refuse("cannot be read: ", error.message());
    stream_.open(path_, std::ios::binary);
    if (!stream_) refuse("cannot be opened");
  }

  Tensor read_array(size_t rank, const char* kind) {
    const size_t header = 4 * (rank + 1);
    if (left_ < header) refuse("has ", left_, " bytes, but the header alone of MNIST ", kind, " takes ", header);
    const uint32_t magic = read_number();
    if (magic != kIdxMagic + rank) {
      refuse("opens with the number ", magic, ", but a file of MNIST ", kind, " opens with ", kIdxMagic + rank);
    }
    Dims shape;
    double claimed = 1;  // three 32-bit sizes can overflow any integer
    while (shape.size() < rank) {
      shape.push_back(read_number());
      claimed *= static_cast<double>(shape.back());
    }
    if (claimed != static_cast<double>(left_)) {
      refuse("is truncated or damaged: its header claims ", kind, " of shape ", shape, ", one byte each, but ", left_,
             " bytes follow it");
    }
    if (rank == 3) shape.push_back(1);
    Tensor array = Tensor::empty(DType::UInt8, shape);
    read(array.data<char>(), left_);
    return array;
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(ErrorKind::Runtime, "the file '", path_, "' ", parts..., ".");
  }

  void read(char* bytes, size_t count) {
    left_ -= count;
    if (content_) {
      content_->copy(bytes, count);
      content_->remove_prefix(count);
    } else if (!stream_.read(bytes, static_cast<std::streamsize>(count))) {
      refuse("could not be read to its end");
    }
  }

  uint32_t read_number() {
    std::array<char, 4> bytes{};
    read(bytes.data(), bytes.size());
    uint32_t number = 0;
    for (const char byte : bytes) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  std::string path_;
  std::optional<std::string_view> content_;
  std::ifstream stream_;
  size_t left_ = 0;
};

}  // namespace

Reader read_mnist(const IdxFile& images, const IdxFile& labels) {
  Tensor pixels = IdxInput(images).read_array(3, "images");
  Tensor classes = IdxInput(labels).read_array(1, "labels");
  if (pixels.size(0) != classes.size(0)) {
    fail(ErrorKind::Runtime, "the file '", images.path, "' holds ", pixels.size(0), " images, but '", labels.path,
         "' holds ", classes.size(0), " labels.");
  }
  return read_slices({std::move(pixels), writable_as(std::move(classes), DType::UInt32)});
}

}  // namespace sorus::data
