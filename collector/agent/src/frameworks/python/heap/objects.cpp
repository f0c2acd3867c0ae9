#include "frameworks/python/heap/objects.h"

#include <dlfcn.h>

#include "core/shared_state.h"
#include "frameworks/python/code.h"
#include "frameworks/python/stack.h"

namespace memlane::python {

void* Api::find(const char* name) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  complete &= symbol != nullptr;
  return symbol;
}

const Api& api() { return processState<Api>(); }

std::string typeNameOf(Object object) {
  const std::string_view name = fieldAt(typeOf(object), kTypeName);
  return std::string(name.substr(name.rfind('.') + 1));
}

Object itemNamed(Object dict, std::string_view name) {
  Object found = nullptr;
  forEachItem(dict, [&](Object key, Object value) {
    const bool mayBe = hasFlag(key, kIsString) && static_cast<size_t>(lengthOf(key)) == name.size();
    if (mayBe && textOf(*currentLayout(), key) == name) found = value;
  });
  return found;
}

}  // namespace memlane::python
