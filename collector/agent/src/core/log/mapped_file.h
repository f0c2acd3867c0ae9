#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace memlane {

// An append-only file, written through a small moving window of shared memory: what was appended
// survives SIGKILL, and resident memory stays bounded. No descriptor is kept, since programs close
// descriptors that they do not know.
class MappedFile {
 public:
  static constexpr uint64_t kWindowBytes = 512 << 10;

  // Fails if the file exists; errno then says why.
  bool create(std::string path, std::string_view start);
  // False once the disk is full.
  bool append(const void* bytes, size_t count);
  // Keeps what is appended from now on in the window, for heldAt, until the next call. False once the disk is full.
  bool holdFromHere();
  char* heldAt(uint64_t offset) const { return window_ + (offset - windowStart_); }
  // A lasting view of the bytes given to create(), or null.
  void* mapStart(size_t count) const;
  // Gives back the space reserved beyond `length`.
  void close(uint64_t length);
  void remove();
  // Replaces any file at `path`, in one step.
  bool moveTo(const std::string& path);
  uint64_t size() const { return size_; }

 private:
  bool moveWindow(uint64_t from, size_t room);

  std::string path_;
  char* window_ = nullptr;
  bool holds_ = false;
  uint64_t windowStart_ = 0;
  uint64_t windowEnd_ = 0;
  uint64_t size_ = 0;
};

// A lasting view of the start of a file that any process may create. Null on failure.
void* mapSharedFile(const std::string& path, size_t count);

}  // namespace memlane
