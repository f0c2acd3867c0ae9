// Changes what the dynamic loader's tables say about one library's functions. No code is altered.
#pragma once

#include <link.h>

#include <functional>
#include <string_view>
#include <unordered_map>

namespace memlane::interposer {

// By the address of the function that each stands for.
using Replacements = std::unordered_map<void*, void*>;

// From now on, dlsym and every library that is loaded or bound get `replace(name, function)`, where that is not null.
// Empty if the library's tables cannot be changed.
Replacements replaceExports(const link_map& library, const std::function<void*(std::string_view, void*)>& replace);

// The same for references that are bound already, in all other modules. No library may be halfway through loading.
// False if any was left as it is.
bool replaceImports(const link_map& library, const Replacements& replacements);

// Whether another module is bound to this function of the library's, and so may have called it.
bool isImported(const link_map& library, void* function);

}  // namespace memlane::interposer
