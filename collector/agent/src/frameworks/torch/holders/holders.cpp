#include "frameworks/torch/holders/holders.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <new>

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
// Beyond the frames lies the whole heap, which is searched only for blocks that come to this share of the level.
constexpr double kWorthAllObjects = 0.005;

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
  explicit HolderSearch(const Search& search) : afterFailure_(search.afterFailure), liveBytes_(search.liveBytes) {
    for (const LargeBlock& block : search.blocks) {
      wanted_[block.address].block = block;
      if (block.savedBy) savedBy_.emplace(block.savedBy, block.address);
    }
  }

  std::vector<Holder> run() {
    std::vector<HeapSearch::Reference> tensors;
    while ((heap_.isAmongFrames() ? openBytes(true) > 0 : isWorthGoingOn()) && heap_.widen(tensors)) {
      for (const HeapSearch::Reference tensor : tensors) examine(tensor);
      for (auto& [address, wanted] : wanted_) wanted.settled = !wanted.claims.empty();
    }
    std::vector<Holder> holders;
    for (const auto& [address, wanted] : wanted_) {
      for (const Claim& claim : wanted.claims) holders.push_back(describe(address, claim));
      if (!wanted.claims.empty()) continue;
      if (wanted.block.savedBy) holders.push_back({address, HolderPlace::Native, true});
      if (heap_.isExhausted()) markBarren(address);
    }
    return holders;
  }

 private:
  uint64_t openBytes(bool withBarren) const {
    uint64_t bytes = 0;
    for (const auto& [address, wanted] : wanted_) {
      if (wanted.claims.empty() && (withBarren || !wanted.block.isBarren)) bytes += wanted.block.size;
    }
    return bytes;
  }

  bool isWorthGoingOn() const { return openBytes(afterFailure_) > kWorthAllObjects * liveBytes_; }

  void examine(HeapSearch::Reference reference) {
    const char* tensor = fieldAt(reference.object, tensorOffset);
    const Storage storage = storageOf(tensor);
    if (!storage.address) return;
    claim(storage.address, {reference, Through::Itself, storage.tensorBytes});
    const Storage gradient = storageOf(*gradientOf(tensor));
    claim(gradient.address, {reference, Through::Gradient, gradient.tensorBytes});
    if (savedBy_.empty()) return;
    for (const uint64_t node : graphs_.newNodes(tensor)) {
      const auto [first, last] = savedBy_.equal_range(node);
      for (auto saved = first; saved != last; ++saved) claim(saved->second, {reference, Through::Graph, kUnknownSize});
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
    if (afterFailure_ && path.place == HolderPlace::Traceback) path = {HolderPlace::Local, path.text, path.code};
    if (claim.through == Through::Gradient) path.text += ".grad";
    const auto intern = [](const std::string& text) { return text.empty() ? 0 : internString(text); };
    return {address,           path.place, claim.through == Through::Graph, intern(path.text), intern(path.keeper),
            claim.tensorBytes, function};
  }

  const bool afterFailure_;
  const uint64_t liveBytes_;
  HeapSearch heap_{tensorType};
  GraphWalk graphs_;
  std::map<Address, Wanted> wanted_;
  std::multimap<uint64_t, Address> savedBy_;
};

int searchNow(void*) {
  if (!isAttached()) return 0;
  const uint64_t start = monotonicNs();
  try {
    const Search search = beginSearch();
    if (isRecording() && !search.blocks.empty()) reportHolders(search.device, HolderSearch(search).run());
  } catch (const std::bad_alloc&) {
    prepared = false;
  }
  endSearch(monotonicNs() - start);
  return 0;
}

void requestSearch() {
  const python::Api& api = python::api();
  if (!api.Py_IsInitialized() || api._PyEval_AddPendingCall(api.PyInterpreterState_Main(), searchNow, nullptr, 0) != 0)
    endSearch(0);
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
