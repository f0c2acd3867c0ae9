#include "frameworks/torch/kernels/accesses.h"

#include <algorithm>

#include "core/shared_state.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/kernels/capture.h"
#include "frameworks/torch/kernels/conventions.h"
#include "frameworks/torch/operators/operators.h"

namespace memlane::torch {
namespace {

// PyTorch splits an operator into several launches when offsets would pass 32 bits.
constexpr uint64_t kSplitBytes = uint64_t{1} << 31;
constexpr uint64_t kLargestElement = 16;

struct Slots : std::vector<Slot> {};

bool writes(Mode mode) { return mode == Mode::Write || mode == Mode::ReadWrite; }

bool holds(Address start, uint64_t size, Address address) {
  return size == kUnknownSize ? address == start : address - start < size;
}

FreshBlock* freshBlockAt(Calls& calls, size_t first, Address address) {
  for (size_t i = calls.fresh.size(); i-- > first;) {
    if (holds(calls.fresh[i].address, calls.fresh[i].size, address)) return &calls.fresh[i];
  }
  return nullptr;
}

// Refines one launch by the innermost operator alone: what outer ones contribute reaches it as arguments.
class Refiner {
 public:
  explicit Refiner(Calls& calls)
      : calls_(calls),
        call_(calls.running.back()),
        op_(*call_.op),
        begin_(calls.tensors.data() + call_.firstTensor),
        end_(calls.tensors.data() + calls.tensors.size()) {
    const auto byAddress = [](const TensorView& a, const TensorView& b) { return a.address < b.address; };
    if (!std::is_sorted(begin_, end_, byAddress)) std::sort(begin_, end_, byAddress);
  }

  // Returns the remark for a pointer that is none of a built-in operator's tensors.
  Remark refine(Access& access, const Slot& slot) {
    if (refineAsArgument(access, slot) || refineAsResult(access, slot)) return Remark::None;
    if (!op_.builtIn || slot.role != Slot::Role::Unknown) return Remark::None;
    const auto holdsIt = [&](const TensorView& view) { return holds(view.address, view.size, access.address); };
    if (std::any_of(begin_, end_, holdsIt)) return Remark::None;
    if (!call_.knowsAllTensors || !seesFreshBlocks()) return Remark::Unexplained;
    // A parameter of its own could be a library's workspace, which is no tensor.
    const bool mayBeWorkspace =
        access.evidence != Evidence::StructWord && !isPastAnEnd(access.address) && isBlockStart(access.address);
    return mayBeWorkspace ? Remark::Unexplained : Remark::OutsideOperator;
  }

 private:
  // As an end iterator is. Such an address is often the start of another tensor's block.
  bool isPastAnEnd(Address address) const {
    const auto endsThere = [&](const auto& range) { return range.address + range.size == address; };
    return std::any_of(begin_, end_, endsThere) ||
           std::any_of(calls_.fresh.begin() + call_.firstFresh, calls_.fresh.end(), endsThere);
  }

  // The arguments that start at the access, as one view. An elementwise output can only be a mutable one.
  bool findArgument(const Access& access, const Slot& slot, TensorView& found) const {
    const auto before = [](const TensorView& view, Address address) { return view.address < address; };
    const bool isOutput = slot.role == Slot::Role::Elementwise && access.mode == Mode::Write;
    bool any = false;
    for (auto* view = std::lower_bound(begin_, end_, access.address, before);
         view != end_ && view->address == access.address; ++view) {
      if (isOutput && view->mode == Mode::Read) continue;
      if (!any) found = *view;
      any = true;
      found.gapless &= view->gapless && view->size == found.size && view->elementSize == found.elementSize;
      found.size = std::max(found.size, view->size);
      if (view->mode != found.mode)
        found.mode = writes(view->mode) || writes(found.mode) ? Mode::ReadWrite : Mode::Unknown;
    }
    return any;
  }

  bool refineAsArgument(Access& access, const Slot& slot) const {
    TensorView view{};
    if (!findArgument(access, slot, view)) return false;
    // A resized tensor may have moved.
    if (view.size == kUnknownSize && slot.role == Slot::Role::Unknown) return false;
    access.evidence = Evidence::Operator;
    // An elementwise slot or a const parameter speaks of this kernel; the schema, of the whole operator.
    if (access.mode == Mode::Unknown) access.mode = view.mode;
    // Another library's kernel may reach beyond the view.
    if (!op_.builtIn || view.size == kUnknownSize) return true;
    access.size = view.size;
    const uint64_t elements = view.size / view.elementSize;
    if (slot.role == Slot::Role::Elementwise) {
      const bool covered = access.mode == Mode::Write ? slot.count == elements : slot.count % elements == 0;
      access.dense = view.gapless && covered && view.size < kSplitBytes && !op_.masks;
    } else if (slot.role == Slot::Role::Chunks && view.gapless && slot.firstElement + slot.count <= elements) {
      access.address += slot.firstElement * view.elementSize;
      access.size = slot.count * view.elementSize;
      access.dense = op_.coversArguments;
    } else {
      access.dense = view.gapless && op_.coversArguments && view.size < kSplitBytes && slot.role == Slot::Role::Unknown;
    }
    return true;
  }

  bool refineAsResult(Access& access, const Slot& slot) const {
    const FreshBlock* block = freshBlockAt(calls_, call_.firstFresh, access.address);
    DriverMemory memory;
    if (!block || (!block->freeIsSeen && !findDriverMemory(access.address, memory))) return false;
    if (access.address != block->address) return true;
    access.evidence = Evidence::Operator;
    if (!op_.builtIn) return true;
    access.size = block->size;
    if (access.mode == Mode::Unknown && !block->accessed) access.mode = Mode::Write;
    if (access.mode != Mode::Write || !block->exact || block->size >= kSplitBytes) return true;
    const bool filled = slot.count && block->size % slot.count == 0 && block->size / slot.count <= kLargestElement;
    access.dense = slot.role == Slot::Role::Elementwise ? filled && !op_.masks : op_.coversResults;
    return true;
  }

  Calls& calls_;
  const Call& call_;
  const Operator& op_;
  TensorView* begin_;
  TensorView* end_;
};

// capture_begin fills each generator's seed and offset with a placeholder, on the capture stream.
void remarkOnGeneratorState(Work& work) {
  if (MEMLANE_LIKELY(!isBeginningCapture())) return;
  const auto isPlain = [](const Access& access) { return access.remark == Remark::None; };
  if (std::count_if(work.accesses.begin(), work.accesses.end(), isPlain) != 1) return;
  Access& filled = *std::find_if(work.accesses.begin(), work.accesses.end(), isPlain);
  if (filled.size == sizeof(int64_t)) filled.remark = Remark::GeneratorState;
}

template <typename Refine>
void refineUsedSlots(Work& work, const Slots& slots, Refine refine) {
  size_t kept = 0;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].role == Slot::Role::Stale) continue;
    Access& access = work.accesses[kept];
    // A copy of bytes that were just written waits until they are stored.
    if (kept++ != i) access = work.accesses[i];
    access.remark = refine(access, slots[i]);
  }
  work.unusedWords += static_cast<uint32_t>(slots.size() - kept);
  work.accesses.resize(kept);
}

[[gnu::noinline]] void refineByOperator(Work& work, const Slots& slots, Calls& calls) {
  Refiner refiner(calls);
  refineUsedSlots(work, slots, [&](Access& access, const Slot& slot) { return refiner.refine(access, slot); });
  remarkOnGeneratorState(work);
}

}  // namespace

[[gnu::hot]] void refineAccesses(Work& work, Calls& calls, bool builtIn) {
  Slots& slots = threadState<Slots>();
  applyConvention(work, slots);
  if (isObserving() && calls.inOperator()) {
    refineByOperator(work, slots, calls);
  } else {
    refineUsedSlots(work, slots, [&](Access&, const Slot& slot) {
      return builtIn && slot.role == Slot::Role::Unknown ? Remark::Unexplained : Remark::None;
    });
  }
}

void markAccessed(const Work& work, Calls& calls) {
  if (calls.fresh.empty()) return;
  for (const Access& access : work.accesses) {
    if (access.remark == Remark::OutsideOperator) continue;
    if (FreshBlock* block = freshBlockAt(calls, 0, access.address)) block->accessed = true;
  }
}

}  // namespace memlane::torch
