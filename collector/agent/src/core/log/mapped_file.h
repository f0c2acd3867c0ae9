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
  // Fails if the file exists; errno then says why.
  bool create(std::string path, std::string_view start);
  // False once the disk is full.
  bool append(const void* bytes, size_t count);
  // A lasting view of the bytes given to create(), or null.
  void* mapStart(size_t count) const;
  // Gives back the space reserved beyond `length`.
  void close(uint64_t length);
  void remove();
  uint64_t size() const { return size_; }

 private:
  bool appendAcrossWindows(const char* next, size_t count);
  bool moveWindow();
  void* map(uint64_t offset, size_t count) const;

  std::string path_;
  char* window_ = nullptr;
  uint64_t windowEnd_ = 0;
  uint64_t size_ = 0;
};

}  // namespace memlane
