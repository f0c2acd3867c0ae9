// Every driver call that the agent follows, by its symbol. A handler sees the call as `c` and its arguments as `p`.
//
// This is the inside of an initialiser list. Whoever includes it first defines
// MEMLANE_HOOK("symbol", symbol, when, handler), which gives one element. cuda.h may turn the bare symbol into another.
//
// A call that is neither here nor in irrelevant_calls.h is reported as unread.

// clang-format off
#define HANDLER(Parameters, ...)                                            \
  []([[maybe_unused]] const Call& c, const void* parameters) {              \
    [[maybe_unused]] auto& p = *static_cast<const Parameters*>(parameters); \
    __VA_ARGS__;                                                            \
  }
#define HOOK(name, when, ...) MEMLANE_HOOK(#name, name, when, HANDLER(name##_params, __VA_ARGS__))
// A call without arguments.
#define BARE(name, when, ...) MEMLANE_HOOK(#name, name, when, [](const Call& c, const void*) { __VA_ARGS__; })
// A call and its variant for per-thread default streams, which takes the same arguments.
#define PTSZ(name, when, ...)                                               \
  MEMLANE_HOOK(#name, name, when, HANDLER(name##_params, __VA_ARGS__)),     \
  MEMLANE_HOOK(#name "_ptsz", name##_ptsz, when, HANDLER(name##_params, __VA_ARGS__))
#define PTDS(name, when, ...)                                               \
  MEMLANE_HOOK(#name, name, when, HANDLER(name##_params, __VA_ARGS__)),     \
  MEMLANE_HOOK(#name "_ptds", name##_ptds, when, HANDLER(name##_params, __VA_ARGS__))

// Contexts and streams
HOOK(cuDevicePrimaryCtxRetain, OnSuccess, onContextCreated(*p.pctx, p.dev, true)),
HOOK(cuCtxCreate_v2, OnSuccess, onContextCreated(*p.pctx, p.dev, false)),
HOOK(cuCtxCreate_v3, OnSuccess, onContextCreated(*p.pctx, p.dev, false)),
HOOK(cuGreenCtxCreate, OnSuccess, onGreenContextCreated(*p.phCtx, p.dev, p.flags)),
HOOK(cuCtxFromGreenCtx, OnSuccess, onGreenContextConverted(*p.pContext, p.hCtx)),
HOOK(cuGreenCtxDestroy, Before, onContextDestroyed(asContext(p.hCtx))),
HOOK(cuStreamCreate, OnSuccess, onNewStream(c, *p.phStream, p.Flags)),
HOOK(cuStreamCreateWithPriority, OnSuccess, onNewStream(c, *p.phStream, p.flags)),
HOOK(cuStreamDestroy, Before, forgetCapture(p.hStream); onStreamDestroyed(p.hStream)),
HOOK(cuStreamDestroy_v2, Before, forgetCapture(p.hStream); onStreamDestroyed(p.hStream)),

// Memory
HOOK(cuMemAlloc_v2, After, onAllocate(c, R::Device, output(c, p.dptr), p.bytesize)),
HOOK(cuMemAllocPitch_v2, After,
     onAllocate(c, R::Device, output(c, p.dptr), p.Height * (c.succeeded() ? *p.pPitch : p.WidthInBytes))),
HOOK(cuMemAllocManaged, After, onAllocate(c, R::Managed, output(c, p.dptr), p.bytesize)),
HOOK(cuMemAllocHost_v2, After, onAllocate(c, R::HostAllocated, output(c, p.pp), p.bytesize)),
HOOK(cuMemHostAlloc, After, onAllocate(c, R::HostAllocated, output(c, p.pp), p.bytesize)),
HOOK(cuMemHostRegister, After, onAllocate(c, R::HostRegistered, addressOf(p.p), p.bytesize)),
HOOK(cuMemHostRegister_v2, After, onAllocate(c, R::HostRegistered, addressOf(p.p), p.bytesize)),
HOOK(cuExternalMemoryGetMappedBuffer, OnSuccess, onAllocate(c, R::Device, *p.devPtr, p.bufferDesc->size)),
PTSZ(cuMemAllocAsync, After, onAllocateAsync(c, output(c, p.dptr), p.bytesize, nullptr, p.hStream)),
PTSZ(cuMemAllocFromPoolAsync, After, onAllocateAsync(c, output(c, p.dptr), p.bytesize, p.pool, p.hStream)),
HOOK(cuMemPoolCreate, OnSuccess, onPoolKnown(*p.pool, p.poolProps->location, p.poolProps->allocType)),
HOOK(cuDeviceGetDefaultMemPool, OnSuccess, onDevicePoolKnown(*p.pool_out, p.dev)),
HOOK(cuDeviceGetMemPool, OnSuccess, onDevicePoolKnown(*p.pool, p.dev)),
HOOK(cuMemPoolImportPointer, OnSuccess, onImport(c, R::StreamOrdered, *p.ptr_out, keyOf(*p.shareData))),
HOOK(cuMemPoolExportPointer, OnSuccess, onShared(S::Export, p.ptr, keyOf(*p.shareData_out))),
HOOK(cuIpcOpenMemHandle, OnSuccess, onImport(c, R::Ipc, *p.pdptr, keyOf(p.handle))),
HOOK(cuIpcOpenMemHandle_v2, OnSuccess, onImport(c, R::Ipc, *p.pdptr, keyOf(p.handle))),
HOOK(cuIpcGetMemHandle, OnSuccess, onShared(S::Export, p.dptr, keyOf(*p.pHandle))),
HOOK(cuMemCreate, After, onPhysicalAllocate(c, p.handle, p.size, p.prop)),
HOOK(cuMemExportToShareableHandle, OnSuccess,
     onPhysicalShared(S::Export, p.handle, keyOfShareable(p.shareableHandle, p.handleType))),
HOOK(cuMemImportFromShareableHandle, OnSuccess,
     onPhysicalShared(S::Import, *p.handle, keyOfShareable(p.osHandle, p.shHandleType))),
HOOK(cuMemMap, OnSuccess, onMap(c, p.ptr, p.size, p.handle, p.offset)),
HOOK(cuMulticastCreate, OnSuccess, onPhysicalCreated(*p.mcHandle, true)),
HOOK(cuMulticastBindMem, OnSuccess, noteAlias()),
HOOK(cuMulticastBindAddr, OnSuccess, noteAlias()),
HOOK(cuMulticastBindMem_v2, OnSuccess, noteAlias()),
HOOK(cuMulticastBindAddr_v2, OnSuccess, noteAlias()),
HOOK(cuArrayCreate_v2, OnSuccess, onArrayCreated(c, *p.pHandle, *p.pAllocateArray)),
HOOK(cuArray3DCreate_v2, OnSuccess, onArrayCreated(c, *p.pHandle, *p.pAllocateArray)),
HOOK(cuMipmappedArrayCreate, OnSuccess, onArrayCreated(c, *p.pHandle, *p.pMipmappedArrayDesc, p.numMipmapLevels)),
HOOK(cuArrayDestroy, Before, onArrayDestroyed(p.hArray)),
HOOK(cuMipmappedArrayDestroy, Before, onArrayDestroyed(p.hMipmappedArray)),
HOOK(cuMemFree_v2, Around, onRelease(c, M::Free, p.dptr)),
HOOK(cuMemFreeHost, Around, onRelease(c, M::FreeHost, addressOf(p.p))),
HOOK(cuMemHostUnregister, Around, onRelease(c, M::Unregister, addressOf(p.p))),
HOOK(cuMemUnmap, Around, onRelease(c, M::Unmap, p.ptr, p.size)),
HOOK(cuIpcCloseMemHandle, Around, onRelease(c, M::IpcClose, p.dptr)),
PTSZ(cuMemFreeAsync, Around, onReleaseAsync(c, p.dptr, p.hStream)),

// Kernels and host functions
PTSZ(cuLaunchKernel, Around, c.entering ? beforeLaunch(c, p.hStream, p.f) :
     onLaunch(c, p.hStream, {p.f, {p.gridDimX, p.gridDimY, p.gridDimZ}, p.kernelParams, p.extra})),
PTSZ(cuLaunchCooperativeKernel, Around, c.entering ? beforeLaunch(c, p.hStream, p.f) :
     onLaunch(c, p.hStream, {p.f, {p.gridDimX, p.gridDimY, p.gridDimZ}, p.kernelParams, nullptr})),
PTSZ(cuLaunchKernelEx, Around, c.entering ? beforeLaunch(c, p.config ? p.config->hStream : nullptr, p.f) :
     onConfiguredLaunch(c, p.config, p.f, p.kernelParams, p.extra)),
HOOK(cuModuleUnload, Around, forgetKernelHandles()),
HOOK(cuLibraryUnload, Around, forgetKernelHandles()),
PTSZ(cuLaunchHostFunc, Around, onHostFunction(c, p.hStream)),
PTSZ(cuLaunchHostFunc_v2, Around, onHostFunction(c, p.hStream)),
PTSZ(cuStreamAddCallback, Around, onHostFunction(c, p.hStream)),

// Tensor maps
HOOK(cuTensorMapEncodeTiled, OnSuccess, onTensorMapEncoded(p.tensorMap, layoutOf(p))),
HOOK(cuTensorMapEncodeIm2col, OnSuccess, onTensorMapEncoded(p.tensorMap, layoutOf(p))),
HOOK(cuTensorMapReplaceAddress, Around, onTensorMapMoved(c, p.tensorMap, p.globalAddress)),

// Copies
PTDS(cuMemcpy, OnSuccess, onCopy(c, {anywhere(p.dst), anywhere(p.src), {p.ByteCount}})),
PTSZ(cuMemcpyAsync, OnSuccess, onCopy(c, {anywhere(p.dst), anywhere(p.src), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyHtoD_v2, OnSuccess, onCopy(c, {onDevice(p.dstDevice), onHost(p.srcHost), {p.ByteCount}})),
PTSZ(cuMemcpyHtoDAsync_v2, OnSuccess,
     onCopy(c, {onDevice(p.dstDevice), onHost(p.srcHost), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyDtoH_v2, OnSuccess, onCopy(c, {onHost(p.dstHost), onDevice(p.srcDevice), {p.ByteCount}})),
PTSZ(cuMemcpyDtoHAsync_v2, OnSuccess,
     onCopy(c, {onHost(p.dstHost), onDevice(p.srcDevice), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyDtoD_v2, OnSuccess, onCopy(c, {onDevice(p.dstDevice), onDevice(p.srcDevice), {p.ByteCount}})),
PTSZ(cuMemcpyDtoDAsync_v2, OnSuccess,
     onCopy(c, {onDevice(p.dstDevice), onDevice(p.srcDevice), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyHtoA_v2, OnSuccess, onCopy(c, {kInArray, onHost(p.srcHost), {p.ByteCount}})),
PTSZ(cuMemcpyHtoAAsync_v2, OnSuccess, onCopy(c, {kInArray, onHost(p.srcHost), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyAtoH_v2, OnSuccess, onCopy(c, {onHost(p.dstHost), kInArray, {p.ByteCount}})),
PTSZ(cuMemcpyAtoHAsync_v2, OnSuccess, onCopy(c, {onHost(p.dstHost), kInArray, {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyDtoA_v2, OnSuccess, onCopy(c, {kInArray, onDevice(p.srcDevice), {p.ByteCount}})),
PTDS(cuMemcpyAtoD_v2, OnSuccess, onCopy(c, {onDevice(p.dstDevice), kInArray, {p.ByteCount}})),
PTDS(cuMemcpyAtoA_v2, OnSuccess, onCopy(c, {kInArray, kInArray, {p.ByteCount}})),
PTSZ(cuMemcpyPeerAsync, OnSuccess,
     onCopy(c, {onDevice(p.dstDevice), onDevice(p.srcDevice), {p.ByteCount}}, p.hStream)),
PTDS(cuMemcpyPeer, OnSuccess,
     onPlainPeerCopy(c, {onDevice(p.dstDevice), onDevice(p.srcDevice), {p.ByteCount}}, p.dstContext, p.srcContext)),
PTDS(cuMemcpy2D_v2, OnSuccess, onCopy(c, copyOf(*p.pCopy))),
PTDS(cuMemcpy2DUnaligned_v2, OnSuccess, onCopy(c, copyOf(*p.pCopy))),
PTDS(cuMemcpy3D_v2, OnSuccess, onCopy(c, copyOf(*p.pCopy))),
PTDS(cuMemcpy3DPeer, OnSuccess, onPlainPeerCopy(c, copyOf(*p.pCopy), p.pCopy->dstContext, p.pCopy->srcContext)),
PTSZ(cuMemcpy2DAsync_v2, OnSuccess, onCopy(c, copyOf(*p.pCopy), p.hStream)),
PTSZ(cuMemcpy3DAsync_v2, OnSuccess, onCopy(c, copyOf(*p.pCopy), p.hStream)),
PTSZ(cuMemcpy3DPeerAsync, OnSuccess, onCopy(c, copyOf(*p.pCopy), p.hStream)),
PTSZ(cuMemPrefetchAsync, OnSuccess, migrate(c, p.hStream)),
PTSZ(cuMemPrefetchAsync_v2, OnSuccess, migrate(c, p.hStream)),
PTSZ(cuStreamAttachMemAsync, OnSuccess, migrate(c, p.hStream)),

// Memsets
PTDS(cuMemsetD8_v2, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N})),
PTSZ(cuMemsetD8Async, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N}, p.hStream)),
PTDS(cuMemsetD2D8_v2, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width, p.Height})),
PTSZ(cuMemsetD2D8Async, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width, p.Height}, p.hStream)),
PTDS(cuMemsetD16_v2, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N * 2})),
PTSZ(cuMemsetD16Async, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N * 2}, p.hStream)),
PTDS(cuMemsetD2D16_v2, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width * 2, p.Height})),
PTSZ(cuMemsetD2D16Async, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width * 2, p.Height}, p.hStream)),
PTDS(cuMemsetD32_v2, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N * 4})),
PTSZ(cuMemsetD32Async, OnSuccess, onMemset(c, p.dstDevice, 0, {p.N * 4}, p.hStream)),
PTDS(cuMemsetD2D32_v2, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width * 4, p.Height})),
PTSZ(cuMemsetD2D32Async, OnSuccess, onMemset(c, p.dstDevice, p.dstPitch, {p.Width * 4, p.Height}, p.hStream)),

// Events and synchronisation
PTSZ(cuEventRecord, OnSuccess, onEventRecord(c, p.hEvent, p.hStream, false)),
PTSZ(cuEventRecordWithFlags, OnSuccess, onEventRecord(c, p.hEvent, p.hStream, p.flags & CU_EVENT_RECORD_EXTERNAL)),
PTSZ(cuStreamWaitEvent, OnSuccess, onEventWait(c, p.hEvent, p.hStream, p.Flags & CU_EVENT_WAIT_EXTERNAL)),
HOOK(cuGreenCtxRecordEvent, OnSuccess, onContextRecord(asContext(p.hCtx), p.hEvent)),
HOOK(cuGreenCtxWaitEvent, OnSuccess, onContextWait(asContext(p.hCtx), p.hEvent)),
HOOK(cuIpcGetEventHandle, OnSuccess, onEventShared(S::Export, p.event, keyOf(*p.pHandle))),
HOOK(cuIpcOpenEventHandle, OnSuccess, onEventShared(S::Import, *p.phEvent, keyOf(p.handle))),
HOOK(cuEventDestroy, Before, onEventDestroyed(p.hEvent)),
HOOK(cuEventDestroy_v2, Before, onEventDestroyed(p.hEvent)),
HOOK(cuEventQuery, OnSuccess, onEventQuery(c, p.hEvent)),
HOOK(cuEventElapsedTime, OnSuccess, onCompletionSeen(c, scopeOf(p.hStart)); onCompletionSeen(c, scopeOf(p.hEnd))),
PTSZ(cuStreamQuery, OnSuccess, onCompletionSeen(c, scopeOf(streamOf(c, p.hStream)))),
HOOK(cuEventSynchronize, Around, c.entering ? beginWait(c, scopeOf(p.hEvent)) : finishWait(c)),
PTSZ(cuStreamSynchronize, Around, c.entering ? beginWait(c, scopeOf(streamOf(c, p.hStream))) : finishWait(c)),
BARE(cuCtxSynchronize, Around, c.entering ? beginWait(c, scopeOf(contextOf(c.context))) : finishWait(c)),
PTSZ(cuStreamWriteValue32, OnSuccess, onValueWrite(c, p.stream, p.addr, p.value)),
PTSZ(cuStreamWaitValue32, OnSuccess, onValueWait(c, p.stream, p.addr, p.value, p.flags, false)),
PTSZ(cuStreamWriteValue64, OnSuccess, onValueWrite(c, p.stream, p.addr, p.value)),
PTSZ(cuStreamWaitValue64, OnSuccess, onValueWait(c, p.stream, p.addr, p.value, p.flags, true)),
PTSZ(cuStreamBatchMemOp, OnSuccess, onValueBatch(c, p.stream, p.paramArray, p.count)),
PTSZ(cuStreamWriteValue32_v2, OnSuccess, onValueWrite(c, p.stream, p.addr, p.value)),
PTSZ(cuStreamWaitValue32_v2, OnSuccess, onValueWait(c, p.stream, p.addr, p.value, p.flags, false)),
PTSZ(cuStreamWriteValue64_v2, OnSuccess, onValueWrite(c, p.stream, p.addr, p.value)),
PTSZ(cuStreamWaitValue64_v2, OnSuccess, onValueWait(c, p.stream, p.addr, p.value, p.flags, true)),
PTSZ(cuStreamBatchMemOp_v2, OnSuccess, onValueBatch(c, p.stream, p.paramArray, p.count)),
HOOK(cuImportExternalSemaphore, OnSuccess, onSemaphoreImported(*p.extSem_out, p.semHandleDesc->type)),
HOOK(cuDestroyExternalSemaphore, Before, onSemaphoreDestroyed(p.extSem)),
PTSZ(cuSignalExternalSemaphoresAsync, OnSuccess,
     onSemaphoreSignals(c, p.stream, p.extSemArray, p.paramsArray, p.numExtSems)),
PTSZ(cuWaitExternalSemaphoresAsync, OnSuccess,
     onSemaphoreWaits(c, p.stream, p.extSemArray, p.paramsArray, p.numExtSems)),

// Building graphs
PTSZ(cuStreamBeginCapture, OnSuccess, onCaptureBegun(c, p.hStream)),
PTSZ(cuStreamBeginCapture_v2, OnSuccess, onCaptureBegun(c, p.hStream)),
PTSZ(cuStreamBeginCaptureToGraph, OnSuccess, onCaptureBegun(c, p.hStream)),
PTSZ(cuStreamBeginRecaptureToGraph, OnSuccess, onCaptureBegun(c, p.hStream)),
PTSZ(cuStreamEndCapture, After, onCaptureEnded(c, p.hStream)),
HOOK(cuGraphAddKernelNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddKernelNode_v2, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddMemcpyNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddMemsetNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddHostNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddEmptyNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddEventRecordNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddEventWaitNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddMemAllocNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddMemFreeNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddBatchMemOpNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddExternalSemaphoresSignalNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphAddExternalSemaphoresWaitNode, OnSuccess, describeNode(*p.phGraphNode)),
HOOK(cuGraphKernelNodeSetParams, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphKernelNodeSetParams_v2, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphMemcpyNodeSetParams, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphMemsetNodeSetParams, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphEventRecordNodeSetEvent, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphEventWaitNodeSetEvent, OnSuccess, describeNode(p.hNode)),
HOOK(cuGraphAddNode, OnSuccess, onNodeSet(*p.phGraphNode, *p.nodeParams)),
HOOK(cuGraphAddNode_v2, OnSuccess, onNodeSet(*p.phGraphNode, *p.nodeParams)),
HOOK(cuGraphAddNode_v3, OnSuccess, onNodeSet(*p.phGraphNode, *p.nodeParams)),
HOOK(cuGraphNodeSetParams, OnSuccess, onNodeSet(p.hNode, *p.nodeParams)),
HOOK(cuGraphNodeSetParams_v2, OnSuccess, onNodeSet(p.hNode, *p.nodeParams)),
HOOK(cuGraphAddChildGraphNode, OnSuccess, onChildGraphSet(*p.phGraphNode, p.childGraph)),
HOOK(cuGraphClone, OnSuccess, onGraphCloned(*p.phGraphClone, p.originalGraph)),
HOOK(cuGraphDestroyNode, Before, onNodeDestroyed(p.hNode)),
HOOK(cuGraphDestroy, Before, onGraphDestroyed(p.hGraph)),

// Executable graphs
HOOK(cuGraphInstantiate, Around, onInstantiate(c, p.phGraphExec, p.hGraph, 0)),
HOOK(cuGraphInstantiate_v2, Around, onInstantiate(c, p.phGraphExec, p.hGraph, 0)),
HOOK(cuGraphInstantiateWithFlags, Around, onInstantiate(c, p.phGraphExec, p.hGraph, p.flags)),
PTSZ(cuGraphInstantiateWithParams, Around,
     onInstantiate(c, p.phGraphExec, p.hGraph, c.succeeded() ? p.instantiateParams->flags : 0)),
HOOK(cuGraphExecUpdate, OnSuccess, onExecUpdated(p.hGraphExec, p.hGraph)),
HOOK(cuGraphExecUpdate_v2, OnSuccess, onExecUpdated(p.hGraphExec, p.hGraph)),
HOOK(cuGraphExecKernelNodeSetParams, OnSuccess, onExecNodeSet(p.hGraphExec, p.hNode, kernelNode(*p.nodeParams))),
HOOK(cuGraphExecKernelNodeSetParams_v2, OnSuccess,
     onExecNodeSet(p.hGraphExec, p.hNode, kernelNodeOf(*p.nodeParams))),
HOOK(cuGraphExecMemcpyNodeSetParams, OnSuccess, onExecNodeSet(p.hGraphExec, p.hNode, copyNode(*p.copyParams))),
HOOK(cuGraphExecMemsetNodeSetParams, OnSuccess, onExecNodeSet(p.hGraphExec, p.hNode, memsetNode(*p.memsetParams))),
HOOK(cuGraphExecEventRecordNodeSetEvent, OnSuccess,
     onExecNodeSet(p.hGraphExec, p.hNode, eventNode(EventAction::Record, eventIdOf(p.event)))),
HOOK(cuGraphExecEventWaitNodeSetEvent, OnSuccess,
     onExecNodeSet(p.hGraphExec, p.hNode, eventNode(EventAction::Wait, eventIdOf(p.event)))),
HOOK(cuGraphExecNodeSetParams, OnSuccess, onExecNodeSet(p.hGraphExec, p.hNode, *p.nodeParams)),
HOOK(cuGraphExecChildGraphNodeSetParams, OnSuccess, onExecChildSet(p.hGraphExec, p.hNode, p.childGraph)),
HOOK(cuGraphNodeSetEnabled, OnSuccess, onExecNodeEnabled(p.hGraphExec, p.hNode, p.isEnabled)),
HOOK(cuGraphExecDestroy, Before, onExecDestroyed(p.hGraphExec)),
PTSZ(cuGraphLaunch, Around,
     c.entering ? beforeGraphLaunch(c, p.hGraph, p.hStream) : onGraphLaunch(c, p.hGraph, p.hStream)),

#if CUDA_VERSION >= 12050
HOOK(cuCtxCreate_v4, OnSuccess, onContextCreated(*p.pctx, p.dev, false)),
HOOK(cuGreenCtxStreamCreate, OnSuccess, onStreamCreated(asContext(p.greenCtx), *p.phStream, p.flags)),
HOOK(cuCtxRecordEvent, OnSuccess, onContextRecord(p.hCtx ? p.hCtx : c.context, p.hEvent)),
HOOK(cuCtxWaitEvent, OnSuccess, onContextWait(p.hCtx ? p.hCtx : c.context, p.hEvent)),
#endif
#if CUDA_VERSION >= 12080
HOOK(cuEventElapsedTime_v2, OnSuccess,
     onCompletionSeen(c, scopeOf(p.hStart)); onCompletionSeen(c, scopeOf(p.hEnd))),
PTSZ(cuMemcpyBatchAsync, OnSuccess,
     onCopyBatch(c, {p.dsts, p.srcs, p.sizes, p.count, p.attrs, p.attrsIdxs, p.numAttrs}, p.hStream)),
PTSZ(cuMemcpy3DBatchAsync, OnSuccess, onCopyBatch(c, p.opList, p.numOps, p.hStream)),
PTSZ(cuMemcpyWithAttributesAsync, OnSuccess,
     onCopy(c, {anywhere(p.dst), anywhere(p.src), {p.size}}, p.attr, p.hStream)),
PTSZ(cuMemcpy3DWithAttributesAsync, OnSuccess, onCopyBatch(c, p.op, 1, p.hStream)),
HOOK(cuTensorMapEncodeIm2colWide, OnSuccess, onTensorMapEncoded(p.tensorMap, layoutOf(p))),
#endif
#if CUDA_VERSION >= 13000
HOOK(cuCtxSynchronize_v2, Around,
     c.entering ? beginWait(c, scopeOf(contextOf(p.ctx ? p.ctx : c.context))) : finishWait(c)),
PTSZ(cuMemcpyBatchAsync_v2, OnSuccess,
     onCopyBatch(c, {p.dsts, p.srcs, p.sizes, p.count, p.attrs, p.attrsIdxs, p.numAttrs}, p.hStream)),
PTSZ(cuMemcpy3DBatchAsync_v2, OnSuccess, onCopyBatch(c, p.opList, p.numOps, p.hStream)),
PTSZ(cuMemPrefetchBatchAsync, OnSuccess, migrate(c, p.hStream)),
HOOK(cuMemGetDefaultMemPool, OnSuccess, onPoolKnown(*p.pool_out, *p.location, p.type)),
HOOK(cuMemGetMemPool, OnSuccess, onPoolKnown(*p.pool, *p.location, p.type)),
#endif

#undef HANDLER
#undef HOOK
#undef BARE
#undef PTSZ
#undef PTDS
#undef MEMLANE_HOOK
