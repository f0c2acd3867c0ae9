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
  explicit HolderSearch(const Search& search) : search_(search) {
    for (const LargeBlock& block : search.blocks) {
      wanted_[block.address].block = block;
      if (block.savedBy) savedBy_.emplace(block.savedBy, block.address);
    }
  }

  Outcome run(uint64_t startNs) {
    while (heap_.isAmongFrames() && !unclaimed(true).empty() && widen()) continue;
    Outcome outcome{monotonicNs() - startNs};
    outcome.beyondFrames = unclaimed(search_.afterFailure);
    if (!matter(outcome.beyondFrames)) outcome.beyondFrames.clear();
    outcome.searchedHeap = search_.maySearchHeap && !outcome.beyondFrames.empty();
    if (!outcome.searchedHeap) return outcome;
    const std::vector<LargeBlock> sought = withTensors(outcome.beyondFrames);
    const auto isUnclaimed = [&](const LargeBlock& block) { return wanted_[block.address].claims.empty(); };
    while (matter(sought) && std::any_of(sought.begin(), sought.end(), isUnclaimed) && widen()) continue;
    outcome.heapNs = monotonicNs() - startNs - outcome.framesNs;
    return outcome;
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

  std::vector<LargeBlock> unclaimed(bool withKnown) const {
    std::vector<LargeBlock> blocks;
    for (const auto& [address, wanted] : wanted_) {
      if (wanted.claims.empty() && (withKnown || !wanted.block.isKnown)) blocks.push_back(wanted.block);
    }
    return blocks;
  }

  bool matter(const std::vector<LargeBlock>& blocks) const {
    uint64_t bytes = 0;
    for (const LargeBlock& block : blocks) bytes += block.size;
    return bytes > kWorthHeap * search_.liveBytes;
  }

  // Listing the tensors is ten times quicker than finding paths to them, and a library's workspace has none.
  std::vector<LargeBlock> withTensors(const std::vector<LargeBlock>& blocks) {
    GraphWalk graphs;
    std::set<Address> held;
    for (const python::Object tensor : heap_.allInstances()) {
      forEachBlock(tensor, graphs, [&](Address address, Through, uint64_t) { held.insert(address); });
    }
    std::vector<LargeBlock> kept;
    std::copy_if(blocks.begin(), blocks.end(), std::back_inserter(kept),
                 [&](const LargeBlock& block) { return held.count(block.address); });
    return kept;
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
  HeapSearch heap_{tensorType};
  GraphWalk graphs_;
  std::map<Address, Wanted> wanted_;
  std::multimap<uint64_t, Address> savedBy_;
};

int searchNow(void*) {
  if (!isAttached()) return 0;
  const uint64_t start = monotonicNs();
  Search search{};
  Outcome outcome;
  try {
    search = beginSearch();
    if (isRecording() && !search.blocks.empty()) {
      HolderSearch holders(search);
      outcome = holders.run(start);
      reportHolders(search.device, holders.holders());
      outcome.framesNs = monotonicNs() - start - outcome.heapNs;
    }
  } catch (const std::bad_alloc&) {
    prepared = false;
  }
  endSearch(search, outcome);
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
