#include "core/log/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr uint64_t kWindowBytes = 512 << 10;
// MADV_POPULATE_WRITE, which older headers lack.
constexpr int kPopulateWrite = 23;

// Growing a file past `ulimit -f` would raise SIGXFSZ in the program.
bool mayGrowTo(uint64_t length) {
  rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || length <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

// Touching a mapped page that has no disk behind it raises SIGBUS, so the space is claimed first.
bool reserve(int file, uint64_t offset, uint64_t count) {
  if (!mayGrowTo(offset + count)) return false;
  int error;
  do {
    error = posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(count));
  } while (error == EINTR);
  return error == 0;
}

}  // namespace

bool MappedFile::create(std::string path, std::string_view start) {
  if (!mayGrowTo(start.size())) return false;
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return false;
  bool written = write(file, start.data(), start.size()) == static_cast<ssize_t>(start.size());
  ::close(file);
  if (!written) {
    unlink(path.c_str());
    errno = ENOSPC;
    return false;
  }
  path_ = std::move(path);
  size_ = windowEnd_ = start.size();
  return true;
}

void* MappedFile::map(uint64_t offset, size_t count) const {
  int file = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* view = reserve(file, offset, count)
                   ? mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset))
                   : MAP_FAILED;
  ::close(file);
  if (view == MAP_FAILED) return nullptr;
  madvise(view, count, MADV_DONTFORK);
  return view;
}

void* MappedFile::mapStart(size_t count) const { return map(0, count); }

bool MappedFile::moveWindow() {
  if (window_) munmap(window_, kWindowBytes);
  uint64_t start = size_ - size_ % kWindowBytes;
  window_ = static_cast<char*>(map(start, kWindowBytes));
  if (!window_) return false;
  windowEnd_ = start + kWindowBytes;
  // One call in place of a fault for each page. A file's first window may never fill; older kernels refuse.
  if (start > 0) madvise(window_, kWindowBytes, kPopulateWrite);
  return true;
}

[[gnu::hot]] bool MappedFile::append(const void* bytes, size_t count) {
  constexpr size_t kReadAhead = 256;
  if (MEMLANE_RARELY(count >= windowEnd_ - size_)) return appendAcrossWindows(static_cast<const char*>(bytes), count);
  char* next = window_ + size_ % kWindowBytes;
  __builtin_prefetch(next + kReadAhead, /*rw=*/1);
  memcpy(next, bytes, count);
  size_ += count;
  return true;
}

[[gnu::cold, gnu::noinline]] bool MappedFile::appendAcrossWindows(const char* next, size_t count) {
  while (count > 0) {
    if (size_ == windowEnd_ && !moveWindow()) return false;
    size_t part = std::min<uint64_t>(count, windowEnd_ - size_);
    memcpy(window_ + size_ % kWindowBytes, next, part);
    size_ += part;
    next += part;
    count -= part;
  }
  return true;
}

void MappedFile::remove() { unlink(path_.c_str()); }

void MappedFile::close(uint64_t length) {
  if (window_) munmap(window_, kWindowBytes);
  window_ = nullptr;
  // On failure the file keeps a tail of zeros, which readers ignore.
  [[maybe_unused]] int ignored = truncate(path_.c_str(), static_cast<off_t>(length));
  path_.clear();
  windowEnd_ = size_;
}

}  // namespace memlane
