// Building needs no libjpeg: the structures below restate the start of its own, which is the same in each version of
// its ABI. The library checks the version and the size that it is given, and we use it only if it accepts a pair.

#include "data/jpeg.h"

#include <dlfcn.h>

#include <algorithm>
#include <csetjmp>
#include <vector>

namespace sorus::data {
namespace {

struct Session;

struct ErrorManager {
  void (*error_exit)(Session*);
  void (*emit_message)(Session*, int);
  std::array<void*, 64> rest;
};

struct Decompressor {
  ErrorManager* errors;
  void *memory, *progress, *client_data;
  int is_decompressor, global_state;
  void* source;
  unsigned image_width, image_height;
  int components, colour_space, output_colour_space;
  std::array<void*, 128> rest;
};

/// A pointer to it is also one to its first member, which is what the library takes and passes back.
struct Session {
  Decompressor decompressor;
  ErrorManager errors;
  std::jmp_buf escape;
};

struct Abi {
  int version;
  size_t bytes;
};
constexpr std::array<Abi, 2> kAbis{{{62, 632}, {80, 656}}};
constexpr int kRgb = 2;

[[noreturn]] void give_up(Session* session) { std::longjmp(session->escape, 1); }  // NOLINT(cert-err52-cpp)

/// Only a whole file may be decoded in part, or a truncated one would pass for some crops and fail for others.
bool looks_whole(std::span<const uint8_t> file) {
  return file.size() > 4 && file[0] == 0xFF && file[1] == 0xD8 && file[file.size() - 2] == 0xFF && file.back() == 0xD9;
}

}  // namespace

struct JpegDecoder::Library {
  ErrorManager* (*std_error)(ErrorManager*);
  void (*create)(Session*, int, size_t);
  void (*destroy)(Session*);
  void (*mem_src)(Session*, const uint8_t*, size_t);
  int (*read_header)(Session*, int);
  int (*start)(Session*);
  void (*crop_scanline)(Session*, unsigned*, unsigned*);
  unsigned (*skip_scanlines)(Session*, unsigned);
  unsigned (*read_scanlines)(Session*, uint8_t**, unsigned);
  Abi abi;

  /// Says whether `work` ran without an error or a warning. Those jump out of it, so it must own nothing.
  template <class Work>
  bool attempt(const Work& work) const {
    Session session{};
    session.decompressor.errors = std_error(&session.errors);
    session.errors.error_exit = give_up;
    session.errors.emit_message = [](Session* failing, int level) {
      if (level < 0) give_up(failing);
    };
    const std::unique_ptr<Session, void (*)(Session*)> cleanup(&session, destroy);
    if (setjmp(session.escape) != 0) return false;  // NOLINT(cert-err52-cpp)
    create(&session, abi.version, abi.bytes);
    work(&session);
    return true;
  }

  void open(Session* session, std::span<const uint8_t> file) const {
    mem_src(session, file.data(), file.size());
    read_header(session, 1);
    session->decompressor.output_colour_space = kRgb;
  }
};

JpegDecoder::JpegDecoder(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return;
  const auto find = [handle]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  Library library{};
  if (!(find(library.std_error, "jpeg_std_error") && find(library.create, "jpeg_CreateDecompress") &&
        find(library.destroy, "jpeg_destroy_decompress") && find(library.mem_src, "jpeg_mem_src") &&
        find(library.read_header, "jpeg_read_header") && find(library.start, "jpeg_start_decompress") &&
        find(library.crop_scanline, "jpeg_crop_scanline") && find(library.skip_scanlines, "jpeg_skip_scanlines") &&
        find(library.read_scanlines, "jpeg_read_scanlines"))) {
    return;
  }
  for (const Abi& abi : kAbis) {
    library.abi = abi;
    if (library.attempt([](Session*) {})) library_ = std::make_shared<const Library>(library);
  }
}

std::optional<Extent> JpegDecoder::size_of(std::span<const uint8_t> file) const {
  if (!library_ || !looks_whole(file)) return std::nullopt;
  Extent size;
  int components = 0;
  const bool is_read = library_->attempt([&](Session* session) {
    library_->open(session, file);
    size = {session->decompressor.image_height, session->decompressor.image_width};
    components = session->decompressor.components;
  });
  constexpr int64_t kPixelsInAByte = 512;  // a block of 64 takes at least one bit
  constexpr int64_t kMostPixels = 1 << 26;
  const bool is_credible = size.height * size.width <= std::min(std::ssize(file) * kPixelsInAByte, kMostPixels);
  if (!is_read || !is_credible || (components != 1 && components != 3)) return std::nullopt;
  return size;
}

Tensor JpegDecoder::decode(std::span<const uint8_t> file, Box& box) const {
  // Colours are blended from neighbouring columns, so with a margin the pixels are those of the whole image.
  constexpr int64_t kMargin = 4;
  auto left = static_cast<unsigned>(std::max<int64_t>(box.left - kMargin, 0));
  Tensor pixels;
  std::vector<uint8_t*> rows(box.size.height);
  const auto allocate = [&](int64_t width) {
    pixels = Tensor::empty(DType::UInt8, {box.size.height, width, 3});
    for (int64_t y = 0; y < box.size.height; ++y) rows[y] = pixels.data<uint8_t>() + y * width * 3;
  };
  const bool is_decoded = library_->attempt([&](Session* session) {
    library_->open(session, file);
    library_->start(session);
    const int64_t right = std::min<int64_t>(box.left + box.size.width + kMargin, session->decompressor.image_width);
    auto width = static_cast<unsigned>(right - left);
    library_->crop_scanline(session, &left, &width);
    allocate(width);
    if (box.top > 0) library_->skip_scanlines(session, static_cast<unsigned>(box.top));
    for (size_t done = 0; done < rows.size();) {
      const unsigned count = library_->read_scanlines(session, &rows[done], static_cast<unsigned>(rows.size() - done));
      if (count == 0) give_up(session);
      done += count;
    }
  });
  if (!is_decoded) return {};
  box = {0, box.left - left, box.size};
  return pixels;
}

Tensor JpegDecoder::decode_unclosed(std::span<const uint8_t> file) const {
  if (file.empty() || file[0] != 0xFF || looks_whole(file)) return {};
  std::vector<uint8_t> closed(file.begin(), file.end());
  closed.insert(closed.end(), {0xFF, 0xD9});
  const std::optional<Extent> size = size_of(closed);
  if (!size) return {};
  Box whole{0, 0, *size};
  return decode(closed, whole);
}

}  // namespace sorus::data
