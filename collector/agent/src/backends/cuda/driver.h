// The driver calls that the agent makes itself. None of them may be called under the Lock.
#pragma once

#include <cuda.h>

static_assert(CUDA_VERSION >= 12040, "The agent needs the headers of CUDA 12.4 or later");

namespace memlane {

void* driverSymbol(const char* name);

template <class Function>
struct DriverFunction;

template <class... Arguments>
struct DriverFunction<CUresult(Arguments...)> {
  void* symbol;
  // True on success.
  bool operator()(Arguments... arguments) const {
    return symbol && reinterpret_cast<CUresult (*)(Arguments...)>(symbol)(arguments...) == CUDA_SUCCESS;
  }
};

struct Driver {
// cuda.h's macros may add a version to NAME; the member and the symbol then get it alike.
#define MEMLANE_QUOTE(name) #name
#define MEMLANE_QUERY(name) \
  DriverFunction<decltype(::name)> name { driverSymbol(MEMLANE_QUOTE(name)) }
  MEMLANE_QUERY(cuGetErrorName);
  MEMLANE_QUERY(cuDriverGetVersion);
  MEMLANE_QUERY(cuDeviceGetName);
  MEMLANE_QUERY(cuDeviceTotalMem);
  MEMLANE_QUERY(cuDevicePrimaryCtxGetState);
  MEMLANE_QUERY(cuDeviceGetPCIBusId);
  MEMLANE_QUERY(cuCtxGetCurrent);
  MEMLANE_QUERY(cuCtxGetId);
  MEMLANE_QUERY(cuCtxPushCurrent);
  MEMLANE_QUERY(cuCtxPopCurrent);
  MEMLANE_QUERY(cuCtxGetDevice);
  MEMLANE_QUERY(cuStreamGetCtx);
  MEMLANE_QUERY(cuStreamGetFlags);
  MEMLANE_QUERY(cuMemGetInfo);
  MEMLANE_QUERY(cuMemGetAddressRange);
  MEMLANE_QUERY(cuMemGetAllocationPropertiesFromHandle);
  MEMLANE_QUERY(cuPointerGetAttributes);
  MEMLANE_QUERY(cuFuncGetName);
  MEMLANE_QUERY(cuFuncGetParamInfo);
  MEMLANE_QUERY(cuKernelGetName);
  MEMLANE_QUERY(cuKernelGetParamInfo);
  MEMLANE_QUERY(cuLaunchHostFunc);
  MEMLANE_QUERY(cuGraphGetNodes);
  MEMLANE_QUERY(cuGraphNodeGetType);
  MEMLANE_QUERY(cuGraphNodeFindInClone);
  MEMLANE_QUERY(cuGraphChildGraphNodeGetGraph);
  MEMLANE_QUERY(cuGraphKernelNodeGetParams);
  MEMLANE_QUERY(cuGraphMemcpyNodeGetParams);
  MEMLANE_QUERY(cuGraphMemsetNodeGetParams);
  MEMLANE_QUERY(cuGraphEventRecordNodeGetEvent);
  MEMLANE_QUERY(cuGraphEventWaitNodeGetEvent);
  MEMLANE_QUERY(cuGraphMemAllocNodeGetParams);
  MEMLANE_QUERY(cuGraphMemFreeNodeGetParams);
  MEMLANE_QUERY(cuFuncGetModule);
  MEMLANE_QUERY(cuFuncLoad);
  MEMLANE_QUERY(cuKernelGetFunction);
  MEMLANE_QUERY(cuModuleLoadData);
  MEMLANE_QUERY(cuModuleGetFunction);
  MEMLANE_QUERY(cuMemAlloc);
  MEMLANE_QUERY(cuMemFree);
  MEMLANE_QUERY(cuMemHostRegister);
  MEMLANE_QUERY(cuMemHostGetDevicePointer);
  MEMLANE_QUERY(cuMemsetD8Async);
  MEMLANE_QUERY(cuStreamCreate);
  MEMLANE_QUERY(cuStreamSynchronize);
  MEMLANE_QUERY(cuStreamDestroy);
  MEMLANE_QUERY(cuLaunchKernel);
  MEMLANE_QUERY(cuEventCreate);
  MEMLANE_QUERY(cuEventRecord);
  MEMLANE_QUERY(cuEventQuery);
  MEMLANE_QUERY(cuEventDestroy);
  MEMLANE_QUERY(cuThreadExchangeStreamCaptureMode);
#undef MEMLANE_QUERY
#undef MEMLANE_QUOTE

  // Unlike the first version, it tells the instances of a MIG card apart.
  DriverFunction<CUresult(CUuuid*, CUdevice)> deviceUuid{driverSymbol("cuDeviceGetUuid_v2")};
  // From CUDA 13. Before it, only the current context can be asked.
  DriverFunction<CUresult(CUdevice*, CUcontext)> deviceOfContext{driverSymbol("cuCtxGetDevice_v2")};
  // The plain names of these two mean different versions in CUDA 12 and 13.
  DriverFunction<CUresult(CUgraph, CUgraphNode*, CUgraphNode*, CUgraphEdgeData*, size_t*)> graphEdges{
      driverSymbol("cuGraphGetEdges_v2")};
  DriverFunction<CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**,
                          const CUgraphEdgeData**, size_t*)>
      captureInfo{driverSymbol("cuStreamGetCaptureInfo_v3")};
};

const Driver& driver();

void noteDriverVersions();

// Whether the driver has memory of its own at the address, seen by the agent or not.
bool isMappedByDriver(CUdeviceptr address);

}  // namespace memlane
