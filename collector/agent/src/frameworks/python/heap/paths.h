// Spells a chain of references as the program would: `trainer.cache['logits']`.
#pragma once

#include <string>
#include <vector>

#include "core/types.h"
#include "frameworks/python/heap/objects.h"

namespace memlane::python {

// As in the log's `holder`.
struct Path {
  HolderPlace place;
  std::string text;
  // The function whose variable `text` begins with, or null.
  Object code;
  std::string keeper = {};
};

// `start` leads to the first object of `chain`, each of which refers to the next. A global path starts at a module's
// dictionary. To name an attribute, this may give an instance the dictionary that `vars()` would.
Path spell(Path start, const std::vector<Object>& chain);

}  // namespace memlane::python
