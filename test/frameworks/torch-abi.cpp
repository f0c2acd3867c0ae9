// Compiles only if the agent's picture of PyTorch's types agrees with the headers on the include path.
#include <ATen/core/function_schema.h>
#include <ATen/record_function.h>
#include <torch/csrc/api/include/torch/version.h>
#include <torch/csrc/autograd/function.h>
// The build generates this file only with CUDA on, and nothing here needs it.
#define C10_CUDA_NO_CMAKE_CONFIGURE_FILE
#include <c10/cuda/CUDACachingAllocator.h>

#include "frameworks/torch/abi.h"

namespace ours = memlane::torch::abi;
using at::RecordFunction, at::RecordScope, at::StepCallbacks;
using c10::Argument, c10::StorageImpl, c10::TensorImpl;
using c10::cuda::CUDACachingAllocator::TraceEntry;
using Tag = c10::IValue::Tag;

constexpr int kVersion = TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR;
static_assert(ours::isVerified(kVersion));

#define SAME(ours, theirs) static_assert(static_cast<size_t>(ours) == static_cast<size_t>(theirs))

SAME(ours::kCuda, c10::DeviceType::CUDA);
SAME(sizeof(ours::Stream), sizeof(c10::cuda::CUDAStream));
SAME(offsetof(ours::Stream, id), offsetof(c10::Stream, id_));
static_assert(std::is_trivially_copyable_v<c10::cuda::CUDAStream>);
SAME(sizeof(ours::DataPtr), sizeof(c10::DataPtr));
SAME(offsetof(ours::DataPtr, device), offsetof(c10::DataPtr, device_));

SAME(offsetof(ours::TraceEntry, device), offsetof(TraceEntry, device_));
SAME(offsetof(ours::TraceEntry, address), offsetof(TraceEntry, addr_));
SAME(offsetof(ours::TraceEntry, stream), offsetof(TraceEntry, stream_));
SAME(offsetof(ours::TraceEntry, size), offsetof(TraceEntry, size_));
#if TORCH_VERSION_MINOR >= 8
SAME(offsetof(ours::TraceEntry, mempool), offsetof(TraceEntry, mempool_));
#endif
SAME(ours::tracesMempools(kVersion), TORCH_VERSION_MINOR >= 8);
SAME(ours::TraceEntry::FreeCompleted, TraceEntry::FREE_COMPLETED);
SAME(ours::TraceEntry::SegmentAlloc, TraceEntry::SEGMENT_ALLOC);
SAME(ours::TraceEntry::SegmentUnmap, TraceEntry::SEGMENT_UNMAP);
SAME(ours::TraceEntry::Oom, TraceEntry::OOM);

SAME(ours::Scope::User, RecordScope::USER_SCOPE);
SAME(ours::Scope::Function, RecordScope::FUNCTION);
SAME(sizeof(ours::Scope), sizeof(RecordScope));
SAME(sizeof(ours::Callbacks), sizeof(StepCallbacks));
SAME(ours::Callbacks::kInlineCapacity, at::kSoftLimitCallbacks);
SAME(offsetof(ours::Callbacks, count), offsetof(c10::SmallVectorBase<uint32_t>, Size));
SAME(offsetof(ours::Callbacks, capacity), offsetof(c10::SmallVectorBase<uint32_t>, Capacity));
static_assert(std::is_base_of_v<c10::SmallVectorBase<uint32_t>, StepCallbacks::StartEndPairs>);
SAME(offsetof(ours::Observer, end), offsetof(StepCallbacks::StartEndPair, end_));
SAME(offsetof(ours::Callbacks, scope), offsetof(StepCallbacks, scope_));
SAME(offsetof(ours::Callbacks, needsInputs), offsetof(StepCallbacks, needs_inputs_));
SAME(sizeof(ours::OptionalCallbacks), sizeof(std::optional<StepCallbacks>));
SAME(ours::kCallCallee, offsetof(RecordFunction, fn_));
SAME(ours::kCallCalleeIndex, offsetof(RecordFunction, fn_) + sizeof(std::string));
SAME(ours::kCallInputs, offsetof(RecordFunction, inputs_));

SAME(ours::nodeSequenceOffset(kVersion), offsetof(torch::autograd::Node, sequence_nr_));
SAME(ours::nodeSequenceOffset(kVersion) + ours::kNodeSequenceToThread, offsetof(torch::autograd::Node, thread_id_));
#if TORCH_VERSION_MINOR < 13
SAME(ours::nodeSequenceOffset(kVersion) + ours::kNodeSequenceToEdges, offsetof(torch::autograd::Node, next_edges_));
SAME(ours::kEdgeSize, sizeof(torch::autograd::Edge));
SAME(0, offsetof(torch::autograd::Edge, function));
#endif

SAME(sizeof(ours::IValue), sizeof(c10::IValue));
SAME(ours::kTensorTag, Tag::Tensor);
SAME(ours::kStorageTag, Tag::Storage);
SAME(ours::listTag(kVersion), Tag::GenericList);
SAME(ours::listTag(kVersion) + ours::kTupleTagStep, Tag::Tuple);
SAME(ours::listTag(kVersion) + ours::kDeviceTagStep, Tag::Device);
SAME(ours::listTag(kVersion) + ours::kStreamTagStep, Tag::Stream);
SAME(ours::listTag(kVersion) + ours::kGeneratorTagStep, Tag::Generator);
SAME(ours::kListElements, offsetof(c10::detail::ListImpl, list));

SAME(ours::kSchemaArguments, offsetof(c10::FunctionSchema, arguments_));
SAME(ours::kArgumentSize, sizeof(Argument));
SAME(ours::kArgumentAlias, offsetof(Argument, alias_info_));
SAME(ours::kArgumentIsOut, offsetof(Argument, is_out_));
SAME(ours::kAliasIsWrite, offsetof(c10::AliasInfo, isWrite_));

constexpr size_t kShape = ours::tensorShapeOffset(kVersion);
SAME(ours::kTensorStorage, offsetof(TensorImpl, storage_));
SAME(kShape, offsetof(TensorImpl, sizes_and_strides_));
SAME(kShape + offsetof(ours::TensorShape, storageOffset), offsetof(TensorImpl, storage_offset_));
SAME(kShape + offsetof(ours::TensorShape, elements), offsetof(TensorImpl, numel_));
SAME(kShape + offsetof(ours::TensorShape, scalarType), offsetof(TensorImpl, data_type_));
SAME(ours::kStorageData, offsetof(StorageImpl, data_ptr_));
SAME(ours::kStorageBytes, offsetof(StorageImpl, size_bytes_));

#define ELEMENT(type, name)                                                                 \
  static_assert(static_cast<size_t>(c10::ScalarType::name) >= sizeof ours::kElementBytes || \
                ours::kElementBytes[static_cast<size_t>(c10::ScalarType::name)] == sizeof(type));
AT_FORALL_SCALAR_TYPES_WITH_COMPLEX(ELEMENT)
