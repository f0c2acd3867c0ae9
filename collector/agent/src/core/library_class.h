// A C++ class in a loaded library, found by mangled names. Each name also proves its method's signature, so no slot
// number and no layout is assumed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/stacks/modules.h"

namespace memlane {

class LibraryClass {
 public:
  // `name` is mangled, as in "3tsl12BFCAllocator". Subclasses have virtual tables of their own, and are named alike.
  LibraryClass(const Module& library, std::string_view name, std::vector<std::string_view> subclasses = {});

  bool exists() const { return !methods_.empty(); }
  // Whether any of these return addresses lies in a method whose mangled name, after the class's, begins so.
  bool isAmong(const std::vector<uintptr_t>& callers, std::string_view method = "") const;

  // Takes a virtual method by its mangled name after the class's. False unless every table has it.
  template <class Method>
  bool lookUp(Method& pointer, std::string_view method) const {
    pointer = reinterpret_cast<Method>(virtualMethod(method));
    return pointer != nullptr;
  }

  // For every object, present and future. One thread at a time.
  template <class Method>
  bool replace(Method original, Method replacement) const {
    return replaceInTables(reinterpret_cast<void*>(original), reinterpret_cast<void*>(replacement));
  }

 private:
  struct Extent {
    uintptr_t start;
    uintptr_t end;
  };

  void* virtualMethod(std::string_view method) const;
  std::vector<void**> slotsOf(void* method) const;
  bool replaceInTables(void* original, void* replacement) const;

  std::map<std::string, Extent, std::less<>> methods_;
  std::vector<Extent> tables_;
};

}  // namespace memlane
