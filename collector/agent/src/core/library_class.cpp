#include "core/library_class.h"

#include <algorithm>

#include "core/symbol_table.h"

namespace memlane {
namespace {

bool removePrefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// From a method's name, const or not, or that of a lambda inside one.
bool removeClass(std::string_view& symbol, std::string_view name) {
  if (!removePrefix(symbol, "_ZN") && !removePrefix(symbol, "_ZZN")) return false;
  removePrefix(symbol, "K");
  return removePrefix(symbol, name);
}

// The longest ending that they share, by which one pass over the symbols finds them all.
std::string_view sharedEnding(std::string_view ending, const std::vector<std::string_view>& names) {
  for (std::string_view name : names) {
    ending.remove_prefix(ending.rend() -
                         std::mismatch(ending.rbegin(), ending.rend(), name.rbegin(), name.rend()).first);
  }
  return ending;
}

}  // namespace

LibraryClass::LibraryClass(const Module& library, std::string_view name, std::vector<std::string_view> subclasses) {
  subclasses.push_back(name);
  // The file may have been replaced since it was loaded.
  const auto isLoaded = [&](uintptr_t address) { return moduleHolding(address).path == library.path; };
  forEachSymbol(library.path, sharedEnding(name, subclasses), [&](Symbol symbol) {
    const Extent extent{library.loadBias + symbol.offset, library.loadBias + symbol.offset + symbol.size};
    if (removePrefix(symbol.name, "_ZTVN")) {
      symbol.name.remove_suffix(1);
      const bool isWanted = std::find(subclasses.begin(), subclasses.end(), symbol.name) != subclasses.end();
      if (isWanted && isLoaded(extent.start) && isLoaded(extent.end - 1)) tables_.push_back(extent);
    } else if (removeClass(symbol.name, name)) {
      methods_.emplace(symbol.name, extent);
    }
  });
}

bool LibraryClass::isAmong(const std::vector<uintptr_t>& callers, std::string_view method) const {
  return std::any_of(methods_.begin(), methods_.end(), [&](const auto& each) {
    const Extent code = each.second;
    const auto returnsThere = [&](uintptr_t caller) { return code.start < caller && caller <= code.end; };
    return each.first.compare(0, method.size(), method) == 0 &&
           std::any_of(callers.begin(), callers.end(), returnsThere);
  });
}

void* LibraryClass::virtualMethod(std::string_view method) const {
  const auto found = methods_.find(method);
  if (found == methods_.end() || tables_.empty()) return nullptr;
  void* code = reinterpret_cast<void*>(found->second.start);
  return slotsOf(code).size() == tables_.size() ? code : nullptr;
}

std::vector<void**> LibraryClass::slotsOf(void* method) const {
  std::vector<void**> slots;
  for (const Extent& table : tables_) {
    void** const end = reinterpret_cast<void**>(table.end);
    if (void** slot = std::find(reinterpret_cast<void**>(table.start), end, method); slot != end) slots.push_back(slot);
  }
  return slots;
}

bool LibraryClass::replaceInTables(void* original, void* replacement) const {
  const std::vector<void**> slots = slotsOf(original);
  return std::all_of(slots.begin(), slots.end(), [&](void** slot) { return overwritePointer(slot, replacement); });
}

}  // namespace memlane
