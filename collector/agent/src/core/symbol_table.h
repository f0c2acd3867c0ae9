// The symbols in a library's file, which include those that it does not export.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace memlane {

struct Symbol {
  // Mangled, and valid only during the callback.
  std::string_view name;
  // From the library's load bias.
  uint64_t offset;
  uint64_t size;
};

// Visits the defined symbols whose names contain `part`. Of a stripped library, only the exported ones are left.
void forEachSymbol(const std::string& path, std::string_view part, const std::function<void(const Symbol&)>& callback);

}  // namespace memlane
