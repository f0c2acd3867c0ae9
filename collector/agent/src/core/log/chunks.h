// Divides a log into chunks, each with a checksum. docs/log-format.md describes their header.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/log/mapped_file.h"

namespace memlane {

class Chunks {
 public:
  // With the record that ends it, a chunk nearly always fits the file's window.
  static constexpr uint64_t kFullBytes = MappedFile::kWindowBytes - (16 << 10);

  // What a reader would otherwise have to know from earlier chunks.
  struct Start {
    uint64_t time;
    uint64_t launches;
  };

  // Valid until the next chunk begins.
  struct Sealed {
    Start start;
    std::string_view records;
  };

  explicit Chunks(uint32_t firstIndex = 0) : count_(firstIndex) {}

  // False if the file cannot grow.
  bool begin(MappedFile& file, Start start);
  // Ends the open chunk at `end`, if it has a record. This needs no further space.
  Sealed seal(MappedFile& file, uint64_t end);
  bool isFull(const MappedFile& file) const { return file.size() - offset_ >= kFullBytes; }

 private:
  uint64_t offset_ = 0;
  uint32_t count_;
  Start start_{};
  bool isOpen_ = false;
};

}  // namespace memlane
