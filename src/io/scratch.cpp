#include "io/scratch.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "io/file.h"

namespace sorus::io {

Scratch::~Scratch() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Extent Scratch::append(std::string_view bytes) {
  constexpr size_t kInMemory = 3 << 20;
  if (tail_.size() >= kInMemory) spill();
  const Extent extent{size(), bytes.size()};
  tail_ += bytes;
  return extent;
}

void Scratch::spill() {
  if (descriptor_ < 0) {
    const char* folder = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
    path_ = std::string(folder != nullptr && *folder != '\0' ? folder : "/tmp") + "/sorus-XXXXXX";
    descriptor_ = ::mkostemp(path_.data(), O_CLOEXEC);
    if (descriptor_ < 0) throw FileError(errno, path_);
    ::unlink(path_.c_str());
  }
  for (std::string_view rest = tail_; !rest.empty();) {
    const ssize_t count = ::write(descriptor_, rest.data(), rest.size());
    if (count < 0 && errno != EINTR) throw FileError(errno, path_);
    rest.remove_prefix(std::max<ssize_t>(count, 0));
  }
  spilled_ += tail_.size();
  tail_.clear();
}

void Scratch::read(Extent extent, void* target) const {
  auto* next = static_cast<char*>(target);
  while (extent.size > 0 && extent.offset < spilled_) {
    const ssize_t count = ::pread(descriptor_, next, extent.size, static_cast<off_t>(extent.offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw FileError(count < 0 ? errno : EIO, path_);
    next += count;
    extent = {extent.offset + count, extent.size - count};
  }
  if (extent.size > 0) tail_.copy(next, extent.size, extent.offset - spilled_);
}

}  // namespace sorus::io
