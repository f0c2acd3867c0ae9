// Calls that older headers lack, so that an agent which is built with those still follows a newer driver.
#pragma once

#include <cuda.h>

// clang-format off
#define MEMLANE_NEWER(name, arguments, ...) \
  extern "C" CUresult name arguments;       \
  using name##_params = struct name##_params_st { __VA_ARGS__ };
#define MEMLANE_NEWER_PTSZ(name, ...) MEMLANE_NEWER(name, __VA_ARGS__) MEMLANE_NEWER(name##_ptsz, __VA_ARGS__)

#if CUDA_VERSION < 13010
MEMLANE_NEWER(cuMulticastBindMem_v2,
              (CUmemGenericAllocationHandle, CUdevice, size_t, CUmemGenericAllocationHandle, size_t, size_t,
               unsigned long long),
              CUmemGenericAllocationHandle mcHandle; CUdevice dev; size_t mcOffset;
              CUmemGenericAllocationHandle memHandle; size_t memOffset; size_t size; unsigned long long flags;)
MEMLANE_NEWER(cuMulticastBindAddr_v2,
              (CUmemGenericAllocationHandle, CUdevice, size_t, CUdeviceptr, size_t, unsigned long long),
              CUmemGenericAllocationHandle mcHandle; CUdevice dev; size_t mcOffset; CUdeviceptr memptr; size_t size;
              unsigned long long flags;)
#endif
#if CUDA_VERSION < 13020
MEMLANE_NEWER_PTSZ(cuLaunchHostFunc_v2, (CUstream, CUhostFn, void*, unsigned),
                   CUstream hStream; CUhostFn fn; void* userData; unsigned syncMode;)
#endif
#if CUDA_VERSION < 13020 && CUDA_VERSION >= 12080
MEMLANE_NEWER_PTSZ(cuMemcpyWithAttributesAsync, (CUdeviceptr, CUdeviceptr, size_t, CUmemcpyAttributes*, CUstream),
                   CUdeviceptr dst; CUdeviceptr src; size_t size; CUmemcpyAttributes* attr; CUstream hStream;)
MEMLANE_NEWER_PTSZ(cuMemcpy3DWithAttributesAsync, (CUDA_MEMCPY3D_BATCH_OP*, unsigned long long, CUstream),
                   CUDA_MEMCPY3D_BATCH_OP* op; unsigned long long flags; CUstream hStream;)
#endif
#if CUDA_VERSION < 13030
MEMLANE_NEWER_PTSZ(cuStreamBeginRecaptureToGraph, (CUstream, CUstreamCaptureMode, CUgraph, void*, void*),
                   CUstream hStream; CUstreamCaptureMode mode; CUgraph hGraph; void* callbackFunc; void* userData;)
#endif
#if CUDA_VERSION < 13040
MEMLANE_NEWER(cuGraphAddNode_v3,
              (CUgraphNode*, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, CUgraphNodeParams*),
              CUgraphNode* phGraphNode; CUgraph hGraph; const CUgraphNode* dependencies;
              const CUgraphEdgeData* dependencyData; size_t numDependencies; CUgraphNodeParams* nodeParams;)
MEMLANE_NEWER(cuGraphNodeSetParams_v2, (CUgraphNode, CUgraphNodeParams*),
              CUgraphNode hNode; CUgraphNodeParams* nodeParams;)
#endif

#undef MEMLANE_NEWER
#undef MEMLANE_NEWER_PTSZ
