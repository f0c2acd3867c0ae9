#include "torch/record_function.h"

#include "torch/library.h"

namespace memlane::torch {
namespace {

struct {
  uint64_t (*addCallback)(abi::RecordFunctionCallback callback);
  void (*removeCallback)(uint64_t handle);
  const char* (*name)(const abi::RecordFunction* record);
  size_t (*argumentCount)(const abi::RecordFunction* record);
  bool (*isAsync)(const abi::RecordFunction* record);
} exported;

}  // namespace

bool prepareRecordFunctions() {
  // Builds with the old std::string, as the wheels of 2.6 and before are, lay these types out differently.
  const bool usualStrings = findExport(kC10, "_ZNK3c106Device3strB5cxx11Ev");
  return abi::isVerified(version()) && usualStrings &&
         lookUp(exported.addCallback, kTorchCpu, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE") &&
         lookUp(exported.removeCallback, kTorchCpu, "_ZN2at14removeCallbackEm") &&
         lookUp(exported.name, kTorchCpu, "_ZNK2at14RecordFunction4nameEv") &&
         lookUp(exported.argumentCount, kTorchCpu, "_ZNK2at14RecordFunction10num_inputsEv") &&
         lookUp(exported.isAsync, kTorchCpu, "_ZNK2at14RecordFunction7isAsyncEv");
}

const char* nameOf(const abi::RecordFunction* record) { return exported.name(record); }
size_t argumentCountOf(const abi::RecordFunction* record) { return exported.argumentCount(record); }
bool isAsync(const abi::RecordFunction* record) { return exported.isAsync(record); }
uint64_t addCallback(abi::RecordFunctionCallback callback) { return exported.addCallback(callback); }
void removeCallback(uint64_t handle) { exported.removeCallback(handle); }

}  // namespace memlane::torch
