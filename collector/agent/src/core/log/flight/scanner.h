// Reads the records of a chunk that this agent has just written, and so trusts them.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "core/log/flight/scanner.generated.h"
#include "core/types.h"

namespace memlane::flight {

// A record that can stand in any chunk: it takes no time, and spells its addresses out.
struct Portable {
  Tag tag;
  std::string fields;

  // With its tag, length and time.
  std::string encoded() const;
};

void appendNumber(std::string& fields, uint64_t value);
void appendAddress(std::string& fields, Address value);

struct Scanned : Portable {
  // In the order of the record's bytes, so flags come first. Addresses are among them, texts are not.
  std::vector<uint64_t> numbers;
  std::vector<Address> addresses;

  template <size_t kCount>
  std::array<uint64_t, kCount> first() const {
    std::array<uint64_t, kCount> result{};
    for (size_t i = 0; i < kCount; i++) result[i] = numbers[i];
    return result;
  }
};

class Scanner {
 public:
  explicit Scanner(std::string_view records);

  // False after the last. Each record has to be read or skipped.
  bool next();
  Tag tag() const { return scanned_.tag; }
  // Valid until the next.
  const Scanned& read();
  void skip();

 private:
  struct Skipping;
  struct Reading;

  const uint8_t* next_;
  const uint8_t* recordEnd_;
  const uint8_t* end_;
  std::vector<Address> slots_;
  Scanned scanned_{};
};

}  // namespace memlane::flight
