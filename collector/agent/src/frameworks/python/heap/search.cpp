#include "frameworks/python/heap/search.h"

#include <algorithm>
#include <utility>

#include "core/recorder.h"
#include "frameworks/python/code.h"
#include "frameworks/python/stack.h"

namespace memlane::python {
namespace {

constexpr uint32_t kFromRoot = 1u << 31;
// Of a larger heap, the rest is not searched.
constexpr size_t kMostObjects = 2'000'000;

uint64_t keyOf(Object object) { return reinterpret_cast<uintptr_t>(object); }

bool isModule(Object object) { return api().PyType_IsSubtype(typeOf(object), api().PyModule_Type); }

bool isLibrary(Object code) {
  const Layout& layout = *currentLayout();
  const std::string file = textOf(layout, fieldAt(code, layout.codeFile));
  const auto has = [&](const char* part) { return file.find(part) != file.npos; };
  return has("-packages/") || has("/lib/python3") || has("<frozen ");
}

// That the collector tracks.
std::vector<Object> allObjects() {
  const Object collector = itemNamed(api().PyImport_GetModuleDict(), "gc");
  const Object lister =
      collector && isModule(collector) ? itemNamed(api().PyModule_GetDict(collector), "get_objects") : nullptr;
  if (!lister || typeOf(lister) != api().PyCFunction_Type) return {};
  const Object list = api().PyObject_CallNoArgs(lister);
  if (!list) {
    api().PyErr_Clear();
    return {};
  }
  std::vector<Object> objects(lengthOf(list));
  for (size_t i = 0; i < objects.size(); ++i) objects[i] = api().PyList_GetItem(list, i);
  api().Py_DecRef(list);
  return objects;
}

}  // namespace

HeapSearch::HeapSearch(Object wantedType, Reach reach)
    : wantedType_(wantedType),
      wasCollecting_(api().PyGC_Disable()),
      end_(reach == Reach::Heap ? Region::None : Region::Modules),
      all_(reach == Reach::Heap ? allObjects() : std::vector<Object>()) {
  // Every function refers to its module's dictionary, and would lead there by a name that nobody uses.
  marks_.put(keyOf(api().PyImport_GetModuleDict()), Mark::Namespace);
  forEachItem(api().PyImport_GetModuleDict(), [&](Object, Object module) {
    if (isModule(module)) marks_.put(keyOf(api().PyModule_GetDict(module)), Mark::Namespace);
  });
}

HeapSearch::~HeapSearch() {
  if (wasCollecting_) api().PyGC_Enable();
}

std::vector<Object> HeapSearch::allInstances() {
  std::vector<Object> instances;
  std::copy_if(all_.begin(), all_.end(), std::back_inserter(instances),
               [&](Object object) { return isWanted(object); });
  return instances;
}

bool HeapSearch::widen(std::vector<Reference>& instances) {
  if (region_ == end_ || steps_.size() >= kMostObjects) return false;
  if (region_ <= Region::LibraryFrames) addFrames(region_ == Region::OwnFrames);
  if (region_ == Region::Modules) addModules();
  if (region_ == Region::Garbage) {
    sortOutUnreached();
    addInstances(garbage_, HolderPlace::Cycle);
    // The cycle may consist of frames, functions or containers alone.
    for (const Object object : garbage_) {
      if (isWanted(object) || marks_.find(keyOf(object))) continue;
      reach(object, addRoot({HolderPlace::Cycle, nullptr, nullptr}));
      spread();
    }
  }
  if (region_ == Region::Native) addInstances(heldNatively_, HolderPlace::Native);
  spread();
  region_ = static_cast<Region>(static_cast<int>(region_) + 1);
  instances = std::exchange(found_, {});
  return true;
}

void HeapSearch::addFrames(bool own) {
  for (const RunningFrame& frame : frames_) {
    if (isLibrary(frame.code) == own) continue;
    if (own) addNamespace(frame.globals, {HolderPlace::Global, nullptr, frame.code});
    for (const auto [name, value] : frame.variables) {
      if (api().PyObject_GC_IsTracked(value)) reach(value, addRoot({HolderPlace::Local, name, frame.code}));
    }
  }
}

void HeapSearch::addModules() {
  forEachItem(api().PyImport_GetModuleDict(), [&](Object name, Object module) {
    if (!hasFlag(name, kIsString)) return;
    if (isModule(module)) addNamespace(api().PyModule_GetDict(module), {HolderPlace::Global, name, nullptr});
  });
  spread();
  while (!classes_.empty()) {
    for (const Step& step : std::exchange(classes_, {})) reach(step.object, step.from);
    spread();
  }
}

void HeapSearch::addNamespace(Object dict, Root root) {
  const Mark* mark = dict ? marks_.find(keyOf(dict)) : nullptr;
  if (!dict || (mark && *mark == Mark::Reached)) return;
  marks_.put(keyOf(dict), Mark::Reached);
  const auto index = static_cast<uint32_t>(steps_.size());
  steps_.push_back({dict, addRoot(root), false});
  forEachReferent(dict, [&](Object value) { reach(value, index); });
}

// As the collector does: an object is garbage unless something outside the unreached ones leads to it.
void HeapSearch::sortOutUnreached() {
  std::vector<Object> unreached;
  std::copy_if(all_.begin(), all_.end(), std::back_inserter(unreached),
               [&](Object object) { return !marks_.find(keyOf(object)); });
  if (unreached.size() > kMostObjects) return;

  FlatMap<int64_t> outsideReferences;
  for (const Object object : unreached) outsideReferences.put(keyOf(object), fieldAt<uint32_t>(object, kObjectCount));
  for (const Object object : unreached) {
    forEachReferent(object, [&](Object referent) {
      if (int64_t* count = outsideReferences.find(keyOf(referent))) --*count;
    });
  }
  for (const Object object : unreached) {
    if (*outsideReferences.find(keyOf(object)) > 0) heldNatively_.push_back(object);
  }
  for (const Object object : heldNatively_) outsideReferences.erase(keyOf(object));
  for (size_t i = 0; i < heldNatively_.size(); ++i) {
    forEachReferent(heldNatively_[i], [&](Object referent) {
      if (outsideReferences.erase(keyOf(referent))) heldNatively_.push_back(referent);
    });
  }
  std::copy_if(unreached.begin(), unreached.end(), std::back_inserter(garbage_),
               [&](Object object) { return outsideReferences.find(keyOf(object)); });
}

// Where no variable leads to an object, the nearest class or exception is what the user knows it by.
void HeapSearch::addInstances(const std::vector<Object>& objects, HolderPlace place) {
  for (const Object object : objects) {
    const bool isNamed = hasFlag(object, kHeapType) || hasFlag(object, kIsException) || isGenerator(object);
    if (isNamed && !isWanted(object) && !marks_.find(keyOf(object))) reach(object, addRoot({place, nullptr, nullptr}));
  }
  spread();
}

uint32_t HeapSearch::addRoot(Root root) {
  roots_.push_back(root);
  return static_cast<uint32_t>(roots_.size() - 1) | kFromRoot;
}

void HeapSearch::reach(Object object, uint32_t from) {
  const bool isFirst = !marks_.find(keyOf(object)), wanted = isWanted(object);
  if (isFirst) marks_.put(keyOf(object), Mark::Reached);
  if (wanted) found_.push_back({object, static_cast<uint32_t>(steps_.size())});
  if (isFirst || wanted) steps_.push_back({object, from, isFirst});
}

void HeapSearch::spread() {
  for (; nextStep_ < steps_.size() && steps_.size() < kMostObjects; ++nextStep_) {
    const Step step = steps_[nextStep_];
    const auto index = static_cast<uint32_t>(nextStep_);
    if (!step.isFirst) continue;
    forEachReferent(step.object, [&](Object referent) {
      if (referent != typeOf(step.object)) return reach(referent, index);
      if (!marks_.find(keyOf(referent))) classes_.push_back({referent, index, false});
    });
  }
}

bool HeapSearch::isWanted(Object object) {
  const Object type = typeOf(object);
  const bool* known = wantedTypes_.find(keyOf(type));
  return known ? *known : wantedTypes_.put(keyOf(type), api().PyType_IsSubtype(type, wantedType_));
}

HeapSearch::Found HeapSearch::describe(Reference reference) const {
  const Layout& layout = *currentLayout();
  std::vector<Object> chain;
  uint32_t at = reference.index;
  for (; !(at & kFromRoot); at = steps_[at].from) chain.push_back(steps_[at].object);
  std::reverse(chain.begin(), chain.end());
  const Root& root = roots_[at & ~kFromRoot];
  std::string start = root.name ? textOf(layout, root.name) : root.code ? "" : typeNameOf(chain.front());
  if (start == "__main__") start.clear();
  const Path path = spell({root.place, start, root.code}, chain);
  const FrameId frame = path.code ? internCodeFrame(layout, path.code, 0) : kHiddenFrame;
  return {path, frame == kHiddenFrame ? kNoStack : internStack(kNoStack, frame)};
}

}  // namespace memlane::python
