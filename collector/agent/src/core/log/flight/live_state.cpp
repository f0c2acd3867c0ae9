#include "core/log/flight/live_state.h"

#include <algorithm>
#include <tuple>

#include "core/log/enumerations.generated.h"

namespace memlane::flight {

bool LiveState::absorb(std::string_view records) {
  bool ranOut = false;
  for (Scanner scanner(records); scanner.next(); order_++) {
    switch (scanner.tag()) {
      case Tag::Alloc:
      case Tag::Free:
      case Tag::Reusable:
      case Tag::RecordStream:
      case Tag::Share:
      case Tag::Acquire:
      case Tag::Release:
      case Tag::SegmentAdd:
      case Tag::SegmentRemove:
        memory_.apply(scanner.read(), order_);
        break;
      case Tag::WorkNode:
      case Tag::AllocNode:
      case Tag::FreeNode:
      case Tag::EventNode:
        addNode(scanner.read());
        break;
      case Tag::GraphExec:
        instantiate(scanner.read());
        break;
      case Tag::GraphStep:
        replaceStep(scanner.read());
        break;
      case Tag::GraphLaunch:
        launch(scanner.read());
        break;
      case Tag::Destroy:
        destroy(scanner.read());
        break;
      case Tag::EventWait:
        wait(scanner.read());
        break;
      case Tag::GateOpen: {
        const uint64_t gate = scanner.read().numbers[0];
        openWaits_.erase(openWaits_.lower_bound({gate}), openWaits_.lower_bound({gate + 1}));
        break;
      }
      case Tag::ArrayCreate: {
        const Scanned& record = scanner.read();
        arrays_[record.numbers[0]] = keep(record);
        break;
      }
      case Tag::ArrayDestroy:
        arrays_.erase(scanner.read().numbers[0]);
        break;
      case Tag::ShareEvent: {
        const Scanned& record = scanner.read();
        const auto [direction, event] = record.first<2>();
        sharedEvents_[event] = keep(record);
        break;
      }
      case Tag::Oom: {
        // A pool may survive a failed driver call by flushing its cache.
        const auto [device, size, freeBytes, pool] = scanner.read().first<4>();
        ranOut |= pool || !hasPools_;
        break;
      }
      default:
        hasPools_ |= scanner.tag() == Tag::Pool;
        isUntimed(scanner.tag()) ? declarations_.push_back(scanner.read()) : scanner.skip();
    }
  }
  return ranOut;
}

void LiveState::addNode(const Scanned& record) {
  auto node = std::make_shared<Node>(Node{keep(record), {}, nullptr});
  Lives& lives = node->pointsInto;
  if (record.tag == Tag::WorkNode) {
    for (Address address : record.addresses) memory_.collectAt(address, lives);
  } else if (record.tag != Tag::EventNode) {
    node->changesMemory = std::make_unique<Scanned>(record);
  }
  std::sort(lives.begin(), lives.end());
  lives.erase(std::unique(lives.begin(), lives.end()), lives.end());
  nodes_[record.numbers[0]] = std::move(node);
}

void LiveState::setStep(Executable& executable, uint64_t step, uint64_t node) {
  const auto found = nodes_.find(node);
  executable.steps[step] = found == nodes_.end() ? nullptr : found->second;
  executable.changesMemory |= executable.steps[step] && executable.steps[step]->changesMemory;
}

void LiveState::instantiate(const Scanned& record) {
  const auto [flags, id, count] = record.first<3>();
  Executable executable{keep(record), std::vector<std::shared_ptr<Node>>(count), {}};
  // Each step is its flags, its node, and the list of those that it follows.
  for (size_t step = 0, at = 3; step < count; step++, at += 3 + record.numbers[at + 2]) {
    setStep(executable, step, record.numbers[at + 1]);
  }
  executables_[id] = std::move(executable);
}

void LiveState::replaceStep(const Scanned& record) {
  const auto [id, step, node] = record.first<3>();
  const auto found = executables_.find(id);
  if (found == executables_.end() || step >= found->second.steps.size()) return;
  setStep(found->second, step, node);
  found->second.replacements[step] = keep(record);
}

void LiveState::launch(const Scanned& record) {
  const auto [flags, id] = record.first<2>();
  const auto found = executables_.find(id);
  if (found == executables_.end() || !found->second.changesMemory) return;
  for (const auto& node : found->second.steps) {
    if (node && node->changesMemory) memory_.runNode(*node->changesMemory, order_);
  }
}

// A stream's declaration stays, since a block that a pause kept out of the log may still name it.
void LiveState::destroy(const Scanned& record) {
  const auto [what, id] = record.first<2>();
  if (what == uint64_t(Destroyed::GraphNode)) nodes_.erase(id);
  if (what == uint64_t(Destroyed::GraphExec)) executables_.erase(id);
  if (what == uint64_t(Destroyed::Event)) sharedEvents_.erase(id);
}

void LiveState::wait(const Scanned& record) {
  constexpr size_t kGateAt = 5, kMostWaits = 256;
  const auto [event, kind, queue] = record.first<3>();
  const uint64_t gate = record.numbers.size() > kGateAt ? record.numbers[kGateAt] : 0;
  if (event && !gate) return;
  if (openWaits_.size() == kMostWaits) openWaits_.erase(openWaits_.begin());
  openWaits_[{gate, kind, queue}] = keep(record);
}

void LiveState::restate(const std::function<void(const Portable&)>& write) const {
  std::vector<Kept> records;
  std::unordered_set<const Node*> nodes;
  for (const auto& [id, node] : nodes_) nodes.insert(node.get());
  for (const auto& [id, executable] : executables_) {
    records.push_back(executable.record);
    for (const auto& [step, replacement] : executable.replacements) records.push_back(replacement);
    for (const auto& node : executable.steps) nodes.insert(node.get());
  }
  nodes.erase(nullptr);
  std::unordered_set<const Life*> needed;
  for (const Node* node : nodes) {
    records.push_back(node->record);
    for (const auto& life : node->pointsInto) needed.insert(life.get());
  }
  memory_.restate(needed, records);
  for (const auto& [event, record] : sharedEvents_) records.push_back(record);
  for (const auto& [array, record] : arrays_) records.push_back(record);
  for (const auto& [gate, record] : openWaits_) records.push_back(record);

  // One release may have ended several lives.
  const auto key = [](const Kept& record) { return std::tie(record.order, record.fields); };
  std::sort(records.begin(), records.end(), [&](auto& a, auto& b) { return key(a) < key(b); });
  records.erase(std::unique(records.begin(), records.end(), [&](auto& a, auto& b) { return key(a) == key(b); }),
                records.end());
  for (const Portable& record : declarations_) write(record);
  for (const Kept& record : records) write(record);
}

}  // namespace memlane::flight
