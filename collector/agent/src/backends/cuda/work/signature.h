// What a kernel's C++ name says about its parameters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace memlane {

enum class ParameterType { Other, PointerToConst, Number };

// Gives back a name that it cannot demangle.
std::string demangle(const char* name);
// Empty for a name without a parameter list.
std::vector<ParameterType> parameterTypes(std::string_view demangled);

}  // namespace memlane
