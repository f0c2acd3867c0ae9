// Reading objects of a runtime whose headers the agent was not built with.
#pragma once

#include <cstddef>
#include <cstring>

namespace memlane {

template <typename Value = const char*>
Value fieldAt(const void* object, std::ptrdiff_t offset) {
  Value value;
  std::memcpy(&value, static_cast<const char*>(object) + offset, sizeof value);
  return value;
}

}  // namespace memlane
