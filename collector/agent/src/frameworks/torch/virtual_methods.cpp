#include "frameworks/torch/virtual_methods.h"

#include <dlfcn.h>

#include <algorithm>

#include "core/symbol_table.h"
#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"

namespace memlane::torch {
namespace {

using abi::kTablePrefix;

// More than any allocator has. What is copied from beyond a table's end is the library's other relocated data.
constexpr size_t kMaxSlots = 128;

}  // namespace

std::string_view typeNameOf(const void* object) {
  const char* typeInfo = fieldAt(fieldAt(object, 0), -static_cast<int>(sizeof(void*)));
  return typeInfo ? fieldAt(typeInfo, sizeof(void*)) : "";
}

VirtualMethods::VirtualMethods(void* object)
    : object_(object), slots_(new void*[kTablePrefix + kMaxSlots] + kTablePrefix) {
  std::copy_n(fieldAt<void**>(object, 0) - kTablePrefix, kTablePrefix + kMaxSlots, slots_ - kTablePrefix);
}

void VirtualMethods::readNames() {
  Dl_info library;
  if (!dladdr(slots_[0], &library)) return;
  std::string_view type = typeNameOf(object_);
  type.remove_suffix(type.empty() ? 0 : 1);
  const std::string prefix = "_Z" + std::string(type);
  names_.resize(kMaxSlots);
  forEachSymbol(library.dli_fname, prefix, [&](const Symbol& symbol) {
    if (symbol.name.substr(0, prefix.size()) != prefix) return;
    void* method = static_cast<char*>(library.dli_fbase) + symbol.offset;
    const size_t slot = std::find(slots_, slots_ + kMaxSlots, method) - slots_;
    if (slot < kMaxSlots) names_[slot] = symbol.name.substr(prefix.size());
  });
}

int VirtualMethods::find(std::string_view method) const {
  const auto named = std::find_if(names_.begin(), names_.end(),
                                  [&](const std::string& name) { return name.compare(0, method.size(), method) == 0; });
  return named == names_.end() ? -1 : static_cast<int>(named - names_.begin());
}

void VirtualMethods::install(int slot, void* method) {
  __atomic_store_n(&slots_[slot], method, __ATOMIC_RELEASE);
  __atomic_store_n(static_cast<void***>(object_), slots_, __ATOMIC_RELEASE);
}

}  // namespace memlane::torch
