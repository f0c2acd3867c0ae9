#include "frameworks/torch/holders/holders.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <new>
#include <set>

#include "core/log/clock.h"
#include "frameworks/python/heap/search.h"
#include "frameworks/python/stack.h"
#include "frameworks/torch/holders/graphs.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/operators/tensors.h"

namespace memlane::torch {
namespace {

using python::HeapSearch;

constexpr size_t kMostHolders = 3;
// The whole heap is searched only for blocks that come to this share of the level.
constexpr double kWorthHeap = 0.01;

python::Object tensorType;
int tensorOffset;
const char* const* (*gradientOf)(const char* tensor);
std::atomic<bool> prepared{false};

enum class Through { Itself, Gradient, Graph };

struct Claim {
  HeapSearch::Reference reference;
  Through through;
  uint64_t tensorBytes;
};

struct Wanted {
  std::vector<Claim> claims;
  LargeBlock block;
  // A nearer region has a tensor of it.
  bool settled = false;
};

class HolderSearch {
 public:
  HolderSearch(const Search& search, HeapSearch::Reach reach) : search_(search), heap_(tensorType, reach) {
    for (const LargeBlock& block : search.blocks) {
      wanted_[block.address].block = block;
      if (block.savedBy) savedBy_.emplace(block.savedBy, block.address);
    }
  }

  // Returns those that it did not find.
  std::vector<LargeBlock> find(std::vector<LargeBlock> blocks) {
    const auto isClaimed = [&](const LargeBlock& block) { return !wanted_[block.address].claims.empty(); };
    while (!blocks.empty() && widen())
      blocks.erase(std::remove_if(blocks.begin(), blocks.end(), isClaimed), blocks.end());
    return blocks;
  }

  // Listing the tensors is ten times quicker than finding paths to them, and a library's workspace has none.
  std::vector<LargeBlock> withTensors(std::vector<LargeBlock> blocks) {
    GraphWalk graphs;
    std::set<Address> held;
    for (const python::Object tensor : heap_.allInstances()) {
      forEachBlock(tensor, graphs, [&](Address address, Through, uint64_t) { held.insert(address); });
    }
    const auto hasNone = [&](const LargeBlock& block) { return !held.count(block.address); };
    blocks.erase(std::remove_if(blocks.begin(), blocks.end(), hasNone), blocks.end());
    return blocks;
  }

  std::vector<Holder> holders() const {
    std::vector<Holder> holders;
    for (const auto& [address, wanted] : wanted_) {
      for (const Claim& claim : wanted.claims) holders.push_back(describe(address, claim));
      if (wanted.claims.empty() && wanted.block.savedBy) holders.push_back({address, HolderPlace::Native, true});
    }
    return holders;
  }

 private:
  bool widen() {
    std::vector<HeapSearch::Reference> tensors;
    if (!heap_.widen(tensors)) return false;
    for (const HeapSearch::Reference tensor : tensors) {
      forEachBlock(tensor.object, graphs_, [&](Address address, Through through, uint64_t tensorBytes) {
        claim(address, {tensor, through, tensorBytes});
      });
    }
    for (auto& [address, wanted] : wanted_) wanted.settled = !wanted.claims.empty();
    return true;
  }

  template <class Visit>
  void forEachBlock(python::Object object, GraphWalk& graphs, Visit visit) const {
    const char* tensor = fieldAt(object, tensorOffset);
    const Storage storage = storageOf(tensor);
    if (!storage.address) return;
    visit(storage.address, Through::Itself, storage.tensorBytes);
    const Storage gradient = storageOf(*gradientOf(tensor));
    visit(gradient.address, Through::Gradient, gradient.tensorBytes);
    if (savedBy_.empty()) return;
    for (const uint64_t node : graphs.newNodes(tensor)) {
      const auto [first, last] = savedBy_.equal_range(node);
      for (auto saved = first; saved != last; ++saved) visit(saved->second, Through::Graph, kUnknownSize);
    }
  }

  void claim(Address address, const Claim& claim) {
    const auto found = wanted_.find(address);
    if (found == wanted_.end() || found->second.settled) return;
    if (found->second.claims.size() < kMostHolders) found->second.claims.push_back(claim);
  }

  Holder describe(Address address, const Claim& claim) const {
    auto [path, function] = heap_.describe(claim.reference);
    // The error has unwound the frames that were running when the request failed.
    if (search_.afterFailure && path.place == HolderPlace::Traceback) path = {HolderPlace::Local, path.text, path.code};
    if (claim.through == Through::Gradient) path.text += ".grad";
    const auto intern = [](const std::string& text) { return text.empty() ? 0 : internString(text); };
    return {address,           path.place, claim.through == Through::Graph, intern(path.text), intern(path.keeper),
            claim.tensorBytes, function};
  }

  const Search& search_;
  HeapSearch heap_;
  GraphWalk graphs_;
  std::map<Address, Wanted> wanted_;
  std::multimap<uint64_t, Address> savedBy_;
};

bool matter(const std::vector<LargeBlock>& blocks, const Search& search) {
  uint64_t bytes = 0;
  for (const LargeBlock& block : blocks) bytes += block.size;
  return bytes > kWorthHeap * search.liveBytes;
}

Outcome searchAndReport(const Search& search) {
  const uint64_t start = monotonicNs();
  Outcome outcome;
  std::vector<Holder> holders;
  {
    HolderSearch frames(search, HeapSearch::Reach::Frames);
    for (const LargeBlock& block : frames.find(search.blocks)) {
      if (search.afterFailure || !block.isKnown) outcome.beyondFrames.push_back(block);
    }
    holders = frames.holders();
  }
  outcome.framesNs = monotonicNs() - start;
  if (!matter(outcome.beyondFrames, search)) outcome.beyondFrames.clear();
  outcome.searchedHeap = search.maySearchHeap && !outcome.beyondFrames.empty();
  if (outcome.searchedHeap) {
    HolderSearch heap(search, HeapSearch::Reach::Heap);
    if (const auto sought = heap.withTensors(outcome.beyondFrames); matter(sought, search)) {
      heap.find(sought);
      holders = heap.holders();
    }
  }
  outcome.heapNs = monotonicNs() - start - outcome.framesNs;
  reportHolders(search.device, holders);
  return outcome;
}

int searchNow(void*) {
  if (!isAttached()) return 0;
  try {
    const Search search = beginSearch();
    endSearch(search, isRecording() && !search.blocks.empty() ? searchAndReport(search) : Outcome{});
  } catch (const std::bad_alloc&) {
    prepared = false;
  }
  return 0;
}

void requestSearch() {
  const python::Api& api = python::api();
  if (!api.Py_IsInitialized() || api._PyEval_AddPendingCall(api.PyInterpreterState_Main(), searchNow, nullptr, 0) != 0)
    endSearch({}, {});
}

}  // namespace

void prepareHolderSearch() {
  const python::Object* type;
  if (!python::currentLayout() || !python::api().complete || !lookUp(type, kTorchPython, "THPVariableClass") ||
      !*type || !lookUp(gradientOf, kC10, "_ZNK3c1010TensorImpl4gradEv")) {
    return;
  }
  tensorType = *type;
  tensorOffset = abi::wrappedTensorOffset(version());
  const auto baseSize = fieldAt<int64_t>(fieldAt(tensorType, python::kTypeBase), python::kTypeBasicSize);
  if (baseSize != tensorOffset + abi::kWrapperTail) return;
  followSavedTensors();
  prepared = true;
}

void onLargeBlock(const LargeBlock& block) {
  if (prepared && addLargeBlock(block)) requestSearch();
}

void onFailedRequest(int device) {
  if (prepared && noteFailedRequest(device)) requestSearch();
}

}  // namespace memlane::torch
