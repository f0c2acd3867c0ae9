// A breadth-first search of a program's objects for the instances of one type. It needs the GIL throughout.
#pragma once

#include <cstddef>
#include <vector>

#include "core/flat_map.h"
#include "frameworks/python/heap/frames.h"
#include "frameworks/python/heap/paths.h"

namespace memlane::python {

class HeapSearch {
 public:
  // One reference to an object. An instance that several objects refer to is found once for each.
  struct Reference {
    Object object;
    uint32_t index;
  };

  struct Found {
    Path path;
    // The function whose variable the path starts at, or kNoStack.
    StackId function;
  };

  enum class Reach { Frames, Heap };

  // No collection runs while the search exists, and it leaves no reference behind.
  HeapSearch(Object wantedType, Reach reach);
  ~HeapSearch();
  HeapSearch(const HeapSearch&) = delete;
  HeapSearch& operator=(const HeapSearch&) = delete;

  // Searches the next region, from those that the user would name first to those that nobody can: the user's frames,
  // the libraries' frames, the modules, garbage, and what only native code holds. False when none is left.
  bool widen(std::vector<Reference>& instances);

  // Of the heap, reachable or not, and without paths.
  std::vector<Object> allInstances();

  Found describe(Reference reference) const;

 private:
  struct Root {
    HolderPlace place;
    // A variable's or a module's name, or null.
    Object name;
    Object code;
  };

  struct Step {
    Object object;
    // The index of the step before, or with kFromRoot that of a root.
    uint32_t from;
    bool isFirst;
  };

  enum class Region { OwnFrames, LibraryFrames, Modules, Garbage, Native, None };
  enum class Mark : uint8_t { Namespace, Reached };

  void addFrames(bool own);
  void addModules();
  void addNamespace(Object dict, Root root);
  void sortOutUnreached();
  void addInstances(const std::vector<Object>& objects, HolderPlace place);
  uint32_t addRoot(Root root);
  void reach(Object object, uint32_t from);
  void spread();
  bool isWanted(Object object);

  const Object wantedType_;
  const bool wasCollecting_;
  const Region end_;
  // Listed first: an audit hook may then run, and let other threads change any object.
  const std::vector<Object> all_;
  const std::vector<RunningFrame> frames_ = runningFrames();
  Region region_ = Region::OwnFrames;
  std::vector<Root> roots_;
  std::vector<Step> steps_;
  size_t nextStep_ = 0;
  // References from instances to their classes, which are better named through their modules.
  std::vector<Step> classes_;
  std::vector<Object> garbage_, heldNatively_;
  std::vector<Reference> found_;
  FlatMap<Mark> marks_;
  FlatMap<bool> wantedTypes_;
};

}  // namespace memlane::python
