// Finds and replaces the virtual methods of one of PyTorch's allocator objects.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace memlane::torch {

// The mangled name of an object's dynamic type.
std::string_view typeNameOf(const void* object);

// Gives `object` a table of its own, so that no page of the library is written and no other object changes.
class VirtualMethods {
 public:
  explicit VirtualMethods(void* object);

  // Names the slots from the symbol table in the library's file. Slot numbers differ between releases,
  // whereas a mangled name also proves the method's signature. Names nothing in a stripped library.
  void readNames();
  // The slot of the method whose mangled name, after its class, begins with `method`; else -1.
  int find(std::string_view method) const;

  template <typename Method>
  Method at(int slot) const {
    return reinterpret_cast<Method>(slots_[slot]);
  }

  // Does nothing for a slot of -1.
  template <typename Method>
  void replace(int slot, Method replacement, Method& original) {
    if (slot < 0) return;
    original = at<Method>(slot);
    install(slot, reinterpret_cast<void*>(replacement));
  }

 private:
  void install(int slot, void* method);

  void* object_;
  void** slots_;
  std::vector<std::string> names_;
};

}  // namespace memlane::torch
