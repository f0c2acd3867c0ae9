#include "frameworks/nccl/api.h"

#include <algorithm>

namespace memlane::nccl {
namespace {

uint64_t bytesOf(size_t count, int type) {
  // int8, uint8, int32, uint32, int64, uint64, float16, float32, float64, bfloat16; the float8 types follow.
  constexpr uint8_t kSizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
  return count * (static_cast<size_t>(type) < sizeof kSizes ? kSizes[type] : 1);
}

// Where a rank's own part is in place already, it is only read.
Buffers moved(Span from, Span to, bool isInPlace) {
  if (!isInPlace) return {from, {to}};
  const Address start = std::max(from.address, to.address), end = std::min(from.end(), to.end());
  return {from, {{to.address, start - to.address}, {end, to.end() - end}}};
}

void groupStart(NcclCall& call) { call.beginGroup(); }

void groupEnd(NcclCall& call) { call.endGroup(); }

void groupSimulateEnd(NcclCall& call) {
  call.endGroup();
  call.discard();
}

void allReduce(NcclCall& call, Address in, Address out, size_t count, int type, int, Communicator comm,
               CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  call.addCollective(comm, stream, {{in, bytes}, {{out, bytes}}});
}

void reduce(NcclCall& call, Address in, Address out, size_t count, int type, int, int root, Communicator comm,
            CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  call.addCollective(comm, stream, {{in, bytes}, {{out, call.rankIn(comm) == root ? bytes : 0}}});
}

void reduceScatter(NcclCall& call, Address in, Address out, size_t count, int type, int, Communicator comm,
                   CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  call.addCollective(comm, stream, {{in, bytes * call.ranksIn(comm)}, {{out, bytes}}});
}

void broadcast(NcclCall& call, Address in, Address out, size_t count, int type, int root, Communicator comm,
               CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  const bool isRoot = call.rankIn(comm) == root;
  call.addCollective(comm, stream, moved({in, isRoot ? bytes : 0}, {out, bytes}, isRoot && in == out));
}

void bcast(NcclCall& call, Address buffer, size_t count, int type, int root, Communicator comm, CUstream stream) {
  broadcast(call, buffer, buffer, count, type, root, comm, stream);
}

void gather(NcclCall& call, Address in, Address out, size_t count, int type, int root, Communicator comm,
            CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  const bool isRoot = call.rankIn(comm) == root;
  const Span whole{out, isRoot ? bytes * call.ranksIn(comm) : 0};
  call.addCollective(comm, stream, moved({in, bytes}, whole, isRoot && in == out + bytes * root));
}

void allGather(NcclCall& call, Address in, Address out, size_t count, int type, Communicator comm, CUstream stream) {
  gather(call, in, out, count, type, call.rankIn(comm), comm, stream);
}

void scatter(NcclCall& call, Address in, Address out, size_t count, int type, int root, Communicator comm,
             CUstream stream) {
  const uint64_t bytes = bytesOf(count, type);
  const bool isRoot = call.rankIn(comm) == root;
  const Span whole{in, isRoot ? bytes * call.ranksIn(comm) : 0};
  call.addCollective(comm, stream, moved(whole, {out, bytes}, isRoot && out == in + bytes * root));
}

void alltoAll(NcclCall& call, Address in, Address out, size_t count, int type, Communicator comm, CUstream stream) {
  const uint64_t bytes = bytesOf(count, type) * call.ranksIn(comm);
  call.addCollective(comm, stream, {{in, bytes}, {{out, bytes}}});
}

void send(NcclCall& call, Address in, size_t count, int type, int, Communicator comm, CUstream stream) {
  call.addTransfer(comm, stream, {{in, bytesOf(count, type)}, {}});
}

void receive(NcclCall& call, Address out, size_t count, int type, int, Communicator comm, CUstream stream) {
  call.addTransfer(comm, stream, {{}, {{out, bytesOf(count, type)}}});
}

void putSignal(NcclCall& call, Address in, size_t count, int type, int peer, void*, size_t, int, int, unsigned,
               Communicator comm, CUstream stream) {
  send(call, in, count, type, peer, comm, stream);
}

void signal(NcclCall& call, int, int, int, unsigned, Communicator comm, CUstream stream) {
  call.addTransfer(comm, stream, {});
}

void waitSignal(NcclCall& call, int, void*, Communicator comm, CUstream stream) {
  noteBlindSpot(BlindSpot::UnreadCall, "What ncclPutSignal wrote into this rank's windows was not checked.");
  call.addTransfer(comm, stream, {});
}

void createPreMulSum(NcclCall&, void*, void*, int, int residence) {
  constexpr int kScalarOnDevice = 0;
  if (residence != kScalarOnDevice) return;
  noteBlindSpot(BlindSpot::UnreadCall, "Reads of the scalar of ncclRedOpCreatePreMulSum were not checked.");
}

template <class... Arguments, size_t... kIndices>
void apply(void (*function)(NcclCall&, Arguments...), NcclCall& call, [[maybe_unused]] const uint64_t* words,
           std::index_sequence<kIndices...>) {
  function(call, (Arguments)words[kIndices]...);
}

template <class... Arguments>
constexpr auto indicesOf(void (*)(NcclCall&, Arguments...)) {
  return std::index_sequence_for<Arguments...>();
}

template <auto kFunction>
void typed(NcclCall& call, const uint64_t* words) {
  apply(kFunction, call, words, indicesOf(kFunction));
}

// A name that ends in Config takes one more argument, at the end.
// clang-format off
constexpr std::pair<std::string_view, Describer> kDescribers[] = {
    {"ncclGroupStart", typed<groupStart>}, {"ncclGroupEnd", typed<groupEnd>},
    {"ncclGroupSimulateEnd", typed<groupSimulateEnd>},
    {"ncclAllReduce", typed<allReduce>}, {"ncclAllReduceConfig", typed<allReduce>},
    {"ncclReduce", typed<reduce>}, {"ncclReduceConfig", typed<reduce>},
    {"ncclReduceScatter", typed<reduceScatter>}, {"ncclReduceScatterConfig", typed<reduceScatter>},
    {"ncclBroadcast", typed<broadcast>}, {"ncclBroadcastConfig", typed<broadcast>}, {"ncclBcast", typed<bcast>},
    {"ncclGather", typed<gather>}, {"ncclGatherConfig", typed<gather>},
    {"ncclAllGather", typed<allGather>}, {"ncclAllGatherConfig", typed<allGather>},
    {"ncclScatter", typed<scatter>}, {"ncclScatterConfig", typed<scatter>},
    {"ncclAlltoAll", typed<alltoAll>}, {"ncclAlltoAllConfig", typed<alltoAll>},
    {"ncclSend", typed<send>}, {"ncclRecv", typed<receive>},
    {"ncclPutSignal", typed<putSignal>}, {"ncclSignal", typed<signal>}, {"ncclWaitSignal", typed<waitSignal>},
    {"ncclRedOpCreatePreMulSum", typed<createPreMulSum>},
};
// clang-format on

constexpr std::string_view kIrrelevant[] = {
#include "frameworks/nccl/irrelevant_calls.h"
};

}  // namespace

Describer describerFor(std::string_view name) {
  for (auto [known, describer] : kDescribers) {
    if (known == name) return describer;
  }
  if (std::find(std::begin(kIrrelevant), std::end(kIrrelevant), name) != std::end(kIrrelevant)) return nullptr;
  return [](NcclCall& call, const uint64_t*) { noteUnread(call.name); };
}

}  // namespace memlane::nccl
