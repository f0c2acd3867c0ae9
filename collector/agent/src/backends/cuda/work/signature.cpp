#include "backends/cuda/work/signature.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace memlane {
namespace {

bool removeSuffix(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() || text.substr(text.size() - suffix.size()) != suffix) return false;
  text.remove_suffix(suffix.size());
  return true;
}

// The demangler writes qualifiers after what they qualify: `float const* restrict`.
ParameterType typeOf(std::string_view text) {
  if (!text.empty() && text.front() == ' ') text.remove_prefix(1);
  while (removeSuffix(text, " restrict") || removeSuffix(text, " const")) continue;
  if (removeSuffix(text, " const*")) return ParameterType::PointerToConst;
  for (std::string_view number : {"long", "unsigned long", "long long", "unsigned long long", "double"}) {
    if (text == number) return ParameterType::Number;
  }
  return ParameterType::Other;
}

}  // namespace

std::string demangle(const char* name) {
  // Without the prefix, a kernel called `f` would come back as `float`.
  if (std::string_view(name).substr(0, 2) != "_Z") return name;
  std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name, nullptr, nullptr, nullptr), free);
  return text ? text.get() : name;
}

std::vector<ParameterType> parameterTypes(std::string_view demangled) {
  if (!removeSuffix(demangled, ")")) return {};
  std::vector<ParameterType> types;
  size_t end = demangled.size();
  int depth = 0;
  for (size_t i = end; i-- > 0;) {
    char c = demangled[i];
    if (depth == 0 && (c == ',' || c == '(')) {
      types.push_back(typeOf(demangled.substr(i + 1, end - i - 1)));
      end = i;
      if (c == '(') return {types.rbegin(), types.rend()};
    } else {
      depth += (c == ')' || c == '>' || c == ']' || c == '}') - (c == '(' || c == '<' || c == '[' || c == '{');
    }
  }
  return {};
}

}  // namespace memlane
