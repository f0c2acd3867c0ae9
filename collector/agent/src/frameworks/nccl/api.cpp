// Wrappers of NCCL's functions, declared here so that building needs no nccl.h.
#include "frameworks/nccl/collectives.h"
#include "frameworks/nccl/real_nccl.h"

namespace memlane {
namespace {

using Result = int;
using Communicator = void*;
constexpr Result kSuccess = 0, kSystemError = 2, kInProgress = 7;

uint64_t bytesOf(size_t count, int type) {
  // int8, uint8, int32, uint32, int64, uint64, float16, float32, float64, bfloat16; the float8 types follow.
  constexpr uint8_t kSizes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};
  return count * (static_cast<size_t>(type) < sizeof kSizes ? kSizes[type] : 1);
}

class Forwarder : public NcclCall {
 public:
  Forwarder(const char* name, const void* caller, Communicator communicator = nullptr)
      : name_(name), caller_(caller), communicator_(communicator) {}

  void describe(CUstream stream, const void* input, uint64_t inputBytes, const void* output, uint64_t outputBytes) {
    if (isAttached()) add({name_, communicator_, stream, input, inputBytes, output, outputBytes});
  }

  uint64_t ranks() const { return static_cast<uint64_t>(ask("ncclCommCount")); }
  bool isRank(int rank) const { return ask("ncclCommUserRank") == rank; }

  template <class... Arguments>
  Result operator()(Arguments... arguments) {
    void* real = realNcclFunction(name_, caller_);
    Result result = real ? reinterpret_cast<Result (*)(Arguments...)>(real)(arguments...) : kSystemError;
    if (result == kInProgress) defer(real);
    if (result != kSuccess && result != kInProgress) fail();
    return result;
  }

 private:
  int ask(const char* name) const {
    int answer = 0;
    auto query = reinterpret_cast<Result (*)(Communicator, int*)>(realNcclFunction(name, caller_));
    if (query && communicator_) query(communicator_, &answer);
    return answer;
  }

  const char* name_;
  const void* caller_;
  Communicator communicator_;
};

}  // namespace

#define NCCL_API extern "C" MEMLANE_EXPORT Result
#define CALLER __func__, __builtin_return_address(0)

NCCL_API ncclGroupStart() {
  Forwarder nccl(CALLER);
  nccl.beginGroup();
  return nccl();
}

NCCL_API ncclGroupEnd() {
  Forwarder nccl(CALLER);
  nccl.endGroup();
  return nccl();
}

NCCL_API ncclGroupSimulateEnd(void* estimate) {
  Forwarder nccl(CALLER);
  nccl.endGroup();
  nccl.fail();
  return nccl(estimate);
}

NCCL_API ncclAllReduce(const void* in, void* out, size_t count, int type, int op, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type), out, bytesOf(count, type));
  return nccl(in, out, count, type, op, comm, stream);
}

NCCL_API ncclReduce(const void* in, void* out, size_t count, int type, int op, int root, Communicator comm,
                    CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type), out, nccl.isRank(root) ? bytesOf(count, type) : 0);
  return nccl(in, out, count, type, op, root, comm, stream);
}

NCCL_API ncclBroadcast(const void* in, void* out, size_t count, int type, int root, Communicator comm,
                       CUstream stream) {
  Forwarder nccl(CALLER, comm);
  uint64_t bytes = bytesOf(count, type);
  bool isRoot = nccl.isRank(root);
  nccl.describe(stream, in, isRoot ? bytes : 0, out, isRoot && in == out ? 0 : bytes);
  return nccl(in, out, count, type, root, comm, stream);
}

NCCL_API ncclBcast(void* buffer, size_t count, int type, int root, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  uint64_t bytes = bytesOf(count, type);
  bool isRoot = nccl.isRank(root);
  nccl.describe(stream, buffer, isRoot ? bytes : 0, buffer, isRoot ? 0 : bytes);
  return nccl(buffer, count, type, root, comm, stream);
}

NCCL_API ncclAllGather(const void* in, void* out, size_t count, int type, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type), out, bytesOf(count, type) * nccl.ranks());
  return nccl(in, out, count, type, comm, stream);
}

NCCL_API ncclReduceScatter(const void* in, void* out, size_t count, int type, int op, Communicator comm,
                           CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type) * nccl.ranks(), out, bytesOf(count, type));
  return nccl(in, out, count, type, op, comm, stream);
}

NCCL_API ncclAlltoAll(const void* in, void* out, size_t count, int type, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  uint64_t bytes = bytesOf(count, type) * nccl.ranks();
  nccl.describe(stream, in, bytes, out, bytes);
  return nccl(in, out, count, type, comm, stream);
}

NCCL_API ncclGather(const void* in, void* out, size_t count, int type, int root, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type), out, nccl.isRank(root) ? bytesOf(count, type) * nccl.ranks() : 0);
  return nccl(in, out, count, type, root, comm, stream);
}

NCCL_API ncclScatter(const void* in, void* out, size_t count, int type, int root, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, nccl.isRank(root) ? bytesOf(count, type) * nccl.ranks() : 0, out, bytesOf(count, type));
  return nccl(in, out, count, type, root, comm, stream);
}

NCCL_API ncclSend(const void* in, size_t count, int type, int peer, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, in, bytesOf(count, type), nullptr, 0);
  return nccl(in, count, type, peer, comm, stream);
}

NCCL_API ncclRecv(void* out, size_t count, int type, int peer, Communicator comm, CUstream stream) {
  Forwarder nccl(CALLER, comm);
  nccl.describe(stream, nullptr, 0, out, bytesOf(count, type));
  return nccl(out, count, type, peer, comm, stream);
}

}  // namespace memlane
