#include "frameworks/torch/kernels/declared.h"

#include <strings.h>

#include <cstring>

namespace memlane::torch {

bool declaresAccesses(const Kernel& kernel, const Calls& calls) {
  const std::string& name = kernel.name;
  const bool isTorchs = name.rfind("at::", 0) == 0 || name.rfind("void at::", 0) == 0;
  if (!isTorchs) return calls.inOperator() && calls.running.back().op->builtIn;
  // Template arguments name index types.
  const std::string own = name.substr(0, name.find('<'));
  return !strcasestr(own.c_str(), "index") && !strcasestr(own.c_str(), "scatter") && !strcasestr(own.c_str(), "gather");
}

}  // namespace memlane::torch
