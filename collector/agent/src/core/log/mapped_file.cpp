#include "core/log/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/shared_state.h"

namespace memlane {
namespace {

// MADV_POPULATE_WRITE, which older headers lack.
constexpr int kPopulateWrite = 23;

// Growing a file past `ulimit -f` would raise SIGXFSZ in the program.
bool mayGrowTo(uint64_t length) {
  rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || length <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

// Writing to a mapped page that has no disk behind it raises SIGBUS, so the space is claimed first.
bool reserve(int file, uint64_t offset, uint64_t count) {
  if (!mayGrowTo(offset + count)) return false;
  int error;
  do {
    error = posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(count));
  } while (error == EINTR);
  return error == 0;
}

void* map(const std::string& path, int flags, uint64_t offset, size_t count) {
  int file = open(path.c_str(), O_RDWR | O_CLOEXEC | flags, 0666);
  if (file < 0) return nullptr;
  void* view = reserve(file, offset, count)
                   ? mmap(nullptr, count, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset))
                   : MAP_FAILED;
  close(file);
  if (view == MAP_FAILED) return nullptr;
  madvise(view, count, MADV_DONTFORK);
  return view;
}

}  // namespace

void* mapSharedFile(const std::string& path, size_t count) { return map(path, O_CREAT | O_NOFOLLOW, 0, count); }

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

void* MappedFile::mapStart(size_t count) const { return map(path_, 0, 0, count); }

// The old window stays if there can be no new one.
[[gnu::cold, gnu::noinline]] bool MappedFile::moveWindow(uint64_t from, size_t room) {
  const uint64_t start = from - from % getpagesize();
  const uint64_t length = (size_ + room - start) / kWindowBytes * kWindowBytes + kWindowBytes;
  auto* moved = static_cast<char*>(map(path_, 0, start, length));
  if (!moved) return false;
  if (window_) munmap(window_, windowEnd_ - windowStart_);
  window_ = moved;
  windowStart_ = start;
  windowEnd_ = start + length;
  // One call in place of a fault for each page. A file's first window may never fill; older kernels refuse.
  if (start > 0) madvise(window_, length, kPopulateWrite);
  return true;
}

bool MappedFile::holdFromHere() { return holds_ = moveWindow(size_, 0); }

[[gnu::hot]] bool MappedFile::append(const void* bytes, size_t count) {
  constexpr size_t kReadAhead = 256;
  if (MEMLANE_RARELY(count > windowEnd_ - size_) && !moveWindow(holds_ ? windowStart_ : size_, count)) return false;
  char* next = heldAt(size_);
  __builtin_prefetch(next + kReadAhead, /*rw=*/1);
  memcpy(next, bytes, count);
  size_ += count;
  return true;
}

void MappedFile::remove() { unlink(path_.c_str()); }

bool MappedFile::moveTo(const std::string& path) {
  if (rename(path_.c_str(), path.c_str()) != 0) return false;
  path_ = path;
  return true;
}

void MappedFile::close(uint64_t length) {
  if (window_) munmap(window_, windowEnd_ - windowStart_);
  window_ = nullptr;
  // On failure the file keeps a tail of zeros, which readers ignore.
  [[maybe_unused]] int ignored = truncate(path_.c_str(), static_cast<off_t>(length));
  path_.clear();
  windowEnd_ = size_;
}

}  // namespace memlane
