#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

namespace sorus::io {
namespace {

namespace fs = std::filesystem;

/// Some systems refuse a larger read or write.
constexpr uint64_t kLargestTransfer = uint64_t{1} << 30;

const char* system_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) fail(ErrorKind::Value, "a file name cannot contain a null character.");
  return path.c_str();
}

/// Unlike `fs::canonical`, this also follows a link whose target is yet to be made.
fs::path link_target(const std::string& path) {
  constexpr int kLongestChain = 40;
  fs::path target = system_path(path);
  for (int step = 0; step < kLongestChain; ++step) {
    std::error_code is_no_link;
    const fs::path next = fs::read_symlink(target, is_no_link);
    if (is_no_link) return target;
    target = target.parent_path() / next;
  }
  throw FileError(ELOOP, path);
}

/// Makes a rename survive a power cut. Not every file system can, and the file is in place either way.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

FileError::FileError(int code, std::string path)
    : Error(ErrorKind::OS, message("cannot use the file '", path, "': ", std::generic_category().message(code), ".")),
      code_(code),
      path_(std::move(path)) {}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(::open(system_path(path_), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw FileError(errno, path_);
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw FileError(S_ISDIR(status.st_mode) ? EISDIR : ESPIPE, path_);
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read(Extent extent, void* target) const {
  for (uint64_t done = 0; done < extent.size;) {
    const ssize_t count =
        ::pread(descriptor_, static_cast<char*>(target) + done, std::min(extent.size - done, kLargestTransfer),
                static_cast<off_t>(extent.offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw FileError(errno, path_);
    if (count == 0) fail(ErrorKind::Value, "the file '", path_, "' became shorter while it was being read.");
    done += count;
  }
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)), target_(link_target(path_)) {
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) throw FileError(S_ISDIR(old.st_mode) ? EISDIR : ESPIPE, path_);

  static std::atomic<uint64_t> drafts{0};
  const mode_t permissions = replaces ? old.st_mode & 0777U : 0666U;
  do {
    draft_ = target_.parent_path() / message(".sorus-", ::getpid(), "-", drafts++, ".tmp");
    descriptor_ = ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
  } while (descriptor_ < 0 && (errno == EEXIST || errno == EINTR));
  check(descriptor_ >= 0);
  if (replaces) ::fchmod(descriptor_, permissions);  // undoes the umask, where the file system has permissions
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), std::min<uint64_t>(bytes.size(), kLargestTransfer));
    if (count < 0 && errno == EINTR) continue;
    check(count >= 0);
    bytes.remove_prefix(count);
  }
}

void AtomicFile::commit() {
  check(::fsync(descriptor_) == 0 || errno == EINVAL);  // EINVAL: this file system cannot sync
  check(::close(std::exchange(descriptor_, -1)) == 0);
  check(::rename(draft_.c_str(), target_.c_str()) == 0);
  draft_.clear();
  sync_folder(target_.parent_path());
}

void AtomicFile::check(bool succeeded) const {
  if (!succeeded) throw FileError(errno, path_);
}

}  // namespace sorus::io
