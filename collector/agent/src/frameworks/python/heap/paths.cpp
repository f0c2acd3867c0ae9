#include "frameworks/python/heap/paths.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "frameworks/python/code.h"
#include "frameworks/python/heap/frames.h"
#include "frameworks/python/stack.h"

namespace memlane::python {
namespace {

constexpr const char* kSomeItem = "[…]";

std::string text(Object string) { return textOf(*currentLayout(), string); }

// Null unless it is a string.
Object keyOf(Object dict, Object wanted) {
  Object found = nullptr;
  forEachItem(dict, [&](Object key, Object value) {
    if (!found && value == wanted && hasFlag(key, kIsString)) found = key;
  });
  return found;
}

// Any other key may be the program's data, such as a prompt or a credential, which stays out of the log.
bool readsAsName(const std::string& key) {
  constexpr size_t kLongestName = 24;
  const auto isPart = [](unsigned char c) { return std::islower(c) || std::isdigit(c) || c == '_' || c == '.'; };
  const auto digits = std::count_if(key.begin(), key.end(), [](unsigned char c) { return std::isdigit(c); });
  return !key.empty() && key.size() <= kLongestName && digits <= 3 && std::all_of(key.begin(), key.end(), isPart);
}

std::string itemStep(Object container, Object item) {
  const Object key = hasFlag(container, kIsDict) ? keyOf(container, item) : nullptr;
  return key && readsAsName(text(key)) ? "['" + text(key) + "']" : kSomeItem;
}

// One of `__slots__`, or a field of a type written in C.
const char* memberHolding(Object instance, Object value) {
  for (Object type = typeOf(instance); type; type = fieldAt(type, kTypeBase)) {
    for (auto* member = fieldAt<const Member*>(type, kTypeMembers); member && member->name; ++member) {
      const bool isObject = member->type == Member::kObject || member->type == Member::kObjectOrUnset;
      if (isObject && fieldAt(instance, member->offset) == value) return member->name;
    }
  }
  return nullptr;
}

class Speller {
 public:
  explicit Speller(Path start) : path_(std::move(start)), inNamespace_(path_.place == HolderPlace::Global) {}

  void step(Object from, Object to) {
    const Object type = typeOf(from);
    const Object function = std::exchange(function_, nullptr);
    if (std::exchange(inNamespace_, false)) return attributeIn(from, to);
    if (type == api().PyCell_Type) return;
    if (function) return enter(HolderPlace::Closure, capturedName(function, to));
    if (type == api().PyFunction_Type && to == api().PyFunction_GetClosure(from)) {
      function_ = from;
      return;
    }
    if (isGenerator(from)) frames_ = HolderPlace::Generator;
    if (type == api().PyTraceBack_Type) frames_ = HolderPlace::Traceback;
    if (const auto [name, code] = variableHolding(from, to); name) {
      path_.code = code;
      return enter(frames_, name);
    }
    if (typeOf(to) == api().PyTraceBack_Type || typeOf(to) == api().PyFrame_Type) return;
    ordinaryStep(from, to);
  }

  Path finish() { return std::move(path_); }

 private:
  void ordinaryStep(Object from, Object to) {
    if (to == typeOf(from)) return attribute("__class__");
    // A subclass of dict may keep a value as an attribute too, which is another reference.
    const bool isItem = hasFlag(from, kIsDict) && keyOf(from, to);
    const Object* attributes = isItem ? nullptr : api()._PyObject_GetDictPtr(from);
    if (attributes && *attributes == to) {
      inNamespace_ = true;
    } else if (const Object name = attributes && *attributes ? keyOf(*attributes, to) : nullptr) {
      attribute(text(name));
    } else if (const char* member = memberHolding(from, to)) {
      attribute(member);
    } else {
      path_.text += itemStep(from, to);
    }
  }

  void attributeIn(Object dict, Object value) {
    if (const Object name = keyOf(dict, value)) return attribute(text(name));
    path_.text += kSomeItem;
  }

  void attribute(const std::string& name) { path_.text += path_.text.empty() ? name : "." + name; }

  // The path goes on from a variable that the program cannot name from outside.
  void enter(HolderPlace place, Object name) {
    if (path_.keeper.empty()) path_.keeper = path_.text;
    if (path_.place != HolderPlace::Cycle) path_.place = place;
    path_.text = name ? text(name) : kSomeItem;
  }

  Path path_;
  // The last step led to a dictionary of attributes, or to this function's closure.
  bool inNamespace_;
  Object function_ = nullptr;
  // What keeps the frames that the chain is passing through.
  HolderPlace frames_ = HolderPlace::Traceback;
};

}  // namespace

Path spell(Path start, const std::vector<Object>& chain) {
  Speller speller(std::move(start));
  for (size_t i = 1; i < chain.size(); ++i) speller.step(chain[i - 1], chain[i]);
  return speller.finish();
}

}  // namespace memlane::python
