// The driver calls that are known to acquire, release, access and order nothing that the agent records. A name stands
// for each of its versions. This is the inside of an initialiser list.

// clang-format off
// Each subscriber delivers the end of a context by means of its own.
"cuCtxDestroy", "cuCtxDetach", "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxReset",

// The driver, devices and contexts: queries and settings.
"cuCtxAttach", "cuCtxDisablePeerAccess", "cuCtxEnablePeerAccess", "cuCtxGetApiVersion", "cuCtxGetCacheConfig",
"cuCtxGetCurrent", "cuCtxGetDevResource", "cuCtxGetDevice", "cuCtxGetExecAffinity", "cuCtxGetFlags", "cuCtxGetId",
"cuCtxGetLimit", "cuCtxGetSharedMemConfig", "cuCtxGetStreamPriorityRange", "cuCtxPopCurrent", "cuCtxPushCurrent",
"cuCtxResetPersistingL2Cache", "cuCtxSetCacheConfig", "cuCtxSetCurrent", "cuCtxSetFlags", "cuCtxSetLimit",
"cuCtxSetSharedMemConfig", "cuDevResourceGenerateDesc", "cuDevSmResourceSplit", "cuDevSmResourceSplitByCount",
"cuDeviceCanAccessPeer", "cuDeviceComputeCapability", "cuDeviceGet", "cuDeviceGetAttribute", "cuDeviceGetByPCIBusId",
"cuDeviceGetCliqueCount", "cuDeviceGetCliqueInfo", "cuDeviceGetCount", "cuDeviceGetDevResource",
"cuDeviceGetExecAffinitySupport", "cuDeviceGetFabricClusterUuid", "cuDeviceGetGraphMemAttribute",
"cuDeviceGetHostAtomicCapabilities", "cuDeviceGetLuid", "cuDeviceGetName", "cuDeviceGetNvSciSyncAttributes",
"cuDeviceGetP2PAtomicCapabilities", "cuDeviceGetP2PAttribute", "cuDeviceGetPCIBusId", "cuDeviceGetProperties",
"cuDeviceGetTexture1DLinearMaxWidth", "cuDeviceGetUuid", "cuDeviceGraphMemTrim", "cuDevicePrimaryCtxGetState",
"cuDevicePrimaryCtxSetFlags", "cuDeviceRegisterAsyncNotification", "cuDeviceSetGraphMemAttribute", "cuDeviceSetMemPool",
"cuDeviceTotalMem", "cuDeviceUnregisterAsyncNotification", "cuDriverGetVersion", "cuFlushGPUDirectRDMAWrites",
"cuGetErrorName", "cuGetErrorString", "cuGetExportTable", "cuGetProcAddress", "cuGreenCtxGetDevResource",
"cuGreenCtxGetId", "cuInit",

// Code: loading, linking, and the settings of kernels.
"cuFuncGetAttribute", "cuFuncGetModule", "cuFuncGetName", "cuFuncGetParamCount", "cuFuncGetParamInfo", "cuFuncIsLoaded",
"cuFuncLoad", "cuFuncSetAttribute", "cuFuncSetBlockShape", "cuFuncSetCacheConfig", "cuFuncSetSharedMemConfig",
"cuFuncSetSharedSize", "cuKernelGetAttribute", "cuKernelGetFunction", "cuKernelGetLibrary", "cuKernelGetName",
"cuKernelGetParamCount", "cuKernelGetParamInfo", "cuKernelSetAttribute", "cuKernelSetCacheConfig",
"cuLibraryEnumerateKernels", "cuLibraryGetGlobal", "cuLibraryGetKernel", "cuLibraryGetKernelCount",
"cuLibraryGetManaged", "cuLibraryGetModule", "cuLibraryGetUnifiedFunction", "cuLibraryLoadData",
"cuLibraryLoadFromFile", "cuLinkAddData", "cuLinkAddFile", "cuLinkComplete", "cuLinkCreate", "cuLinkDestroy",
"cuModuleEnumerateFunctions", "cuModuleGetFunction", "cuModuleGetFunctionCount", "cuModuleGetGlobal",
"cuModuleGetLoadingMode", "cuModuleGetSurfRef", "cuModuleGetTexRef", "cuModuleLoad", "cuModuleLoadData",
"cuModuleLoadDataEx", "cuModuleLoadFatBinary", "cuOccupancyAvailableDynamicSMemPerBlock",
"cuOccupancyMaxActiveBlocksPerMultiprocessor", "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
"cuOccupancyMaxActiveClusters", "cuOccupancyMaxPotentialBlockSize", "cuOccupancyMaxPotentialBlockSizeWithFlags",
"cuOccupancyMaxPotentialClusterSize", "cuParamSetSize", "cuParamSetTexRef", "cuParamSetf", "cuParamSeti", "cuParamSetv",

// Streams and events: what queues nothing.
"cuEventCreate", "cuStreamCopyAttributes", "cuStreamGetAttribute", "cuStreamGetCaptureInfo", "cuStreamGetCtx",
"cuStreamGetDevResource", "cuStreamGetDevice", "cuStreamGetFlags", "cuStreamGetGreenCtx", "cuStreamGetId",
"cuStreamGetPriority", "cuStreamIsCapturing", "cuStreamSetAttribute", "cuThreadExchangeStreamCaptureMode",

// Memory: queries, rights and hints, and steps that come before any of it can be addressed.
"cuDestroyExternalMemory", "cuExternalMemoryGetMappedMipmappedArray", "cuImportExternalMemory",
"cuLogicalEndpointAddDevice", "cuLogicalEndpointCreate", "cuLogicalEndpointDestroy", "cuLogicalEndpointExport",
"cuLogicalEndpointGetLimits", "cuLogicalEndpointIdRelease", "cuLogicalEndpointIdReserve", "cuLogicalEndpointImport",
"cuLogicalEndpointQuery", "cuLogicalEndpointUnbind", "cuMemAddressFree", "cuMemAddressReserve", "cuMemAdvise",
"cuMemGetAccess", "cuMemGetAddressRange", "cuMemGetAllocationGranularity", "cuMemGetAllocationPropertiesFromHandle",
"cuMemGetHandleForAddressRange", "cuMemGetInfo", "cuMemGetLocationInfo", "cuMemHostGetDevicePointer",
"cuMemHostGetFlags", "cuMemPoolDestroy", "cuMemPoolExportToShareableHandle", "cuMemPoolGetAccess",
"cuMemPoolGetAttribute", "cuMemPoolImportFromShareableHandle", "cuMemPoolSetAccess", "cuMemPoolSetAttribute",
"cuMemPoolTrimTo", "cuMemRangeGetAttribute", "cuMemRangeGetAttributes", "cuMemRelease", "cuMemRetainAllocationHandle",
"cuMemSetAccess", "cuMemSetMemPool", "cuMulticastAddDevice", "cuMulticastGetGranularity", "cuMulticastUnbind",
"cuPointerGetAttribute", "cuPointerGetAttributes", "cuPointerSetAttribute",

// Graphs: a graph's edges and host nodes are read when it is instantiated.
"cuGraphAddDependencies", "cuGraphBatchMemOpNodeGetParams", "cuGraphBatchMemOpNodeSetParams",
"cuGraphChildGraphNodeGetGraph", "cuGraphConditionalHandleCreate", "cuGraphCreate", "cuGraphDebugDotPrint",
"cuGraphEventRecordNodeGetEvent", "cuGraphEventWaitNodeGetEvent", "cuGraphExecBatchMemOpNodeSetParams",
"cuGraphExecExternalSemaphoresSignalNodeSetParams", "cuGraphExecExternalSemaphoresWaitNodeSetParams",
"cuGraphExecGetFlags", "cuGraphExecGetId", "cuGraphExecHostNodeSetParams",
"cuGraphExternalSemaphoresSignalNodeGetParams", "cuGraphExternalSemaphoresSignalNodeSetParams",
"cuGraphExternalSemaphoresWaitNodeGetParams", "cuGraphExternalSemaphoresWaitNodeSetParams", "cuGraphGetEdges",
"cuGraphGetId", "cuGraphGetNodes", "cuGraphGetRootNodes", "cuGraphHostNodeGetParams", "cuGraphHostNodeSetParams",
"cuGraphKernelNodeCopyAttributes", "cuGraphKernelNodeGetAttribute", "cuGraphKernelNodeGetParams",
"cuGraphKernelNodeSetAttribute", "cuGraphMemAllocNodeGetParams", "cuGraphMemFreeNodeGetParams",
"cuGraphMemcpyNodeGetParams", "cuGraphMemsetNodeGetParams", "cuGraphNodeFindInClone", "cuGraphNodeGetContainingGraph",
"cuGraphNodeGetDependencies", "cuGraphNodeGetDependentNodes", "cuGraphNodeGetEnabled", "cuGraphNodeGetLocalId",
"cuGraphNodeGetParams", "cuGraphNodeGetToolsId", "cuGraphNodeGetType", "cuGraphReleaseUserObject",
"cuGraphRemoveDependencies", "cuGraphRetainUserObject", "cuGraphUpload", "cuStreamUpdateCaptureDependencies",
"cuUserObjectCreate", "cuUserObjectRelease", "cuUserObjectRetain",

// Arrays and textures: what binds no memory to a kernel.
"cuArray3DGetDescriptor", "cuArrayGetDescriptor", "cuArrayGetMemoryRequirements", "cuArrayGetPlane",
"cuArrayGetSparseProperties", "cuMipmappedArrayGetLevel", "cuMipmappedArrayGetMemoryRequirements",
"cuMipmappedArrayGetSparseProperties", "cuSurfObjectDestroy", "cuSurfObjectGetResourceDesc", "cuSurfRefGetArray",
"cuTexObjectDestroy", "cuTexObjectGetResourceDesc", "cuTexObjectGetResourceViewDesc", "cuTexObjectGetTextureDesc",
"cuTexRefCreate", "cuTexRefDestroy", "cuTexRefGetAddress", "cuTexRefGetAddressMode", "cuTexRefGetArray",
"cuTexRefGetBorderColor", "cuTexRefGetFilterMode", "cuTexRefGetFlags", "cuTexRefGetFormat", "cuTexRefGetMaxAnisotropy",
"cuTexRefGetMipmapFilterMode", "cuTexRefGetMipmapLevelBias", "cuTexRefGetMipmapLevelClamp", "cuTexRefGetMipmappedArray",
"cuTexRefSetAddressMode", "cuTexRefSetBorderColor", "cuTexRefSetFilterMode", "cuTexRefSetFlags", "cuTexRefSetFormat",
"cuTexRefSetMaxAnisotropy", "cuTexRefSetMipmapFilterMode", "cuTexRefSetMipmapLevelBias", "cuTexRefSetMipmapLevelClamp",

// Graphics: what hands over no memory.
"cuEGLStreamConsumerConnect", "cuEGLStreamConsumerConnectWithFlags", "cuEGLStreamConsumerDisconnect",
"cuEGLStreamProducerConnect", "cuEGLStreamProducerDisconnect", "cuGLGetDevices", "cuGLInit", "cuGLRegisterBufferObject",
"cuGLSetBufferObjectMapFlags", "cuGLUnregisterBufferObject", "cuGraphicsEGLRegisterImage", "cuGraphicsGLRegisterBuffer",
"cuGraphicsGLRegisterImage", "cuGraphicsResourceSetMapFlags", "cuGraphicsUnregisterResource",
"cuGraphicsVDPAURegisterOutputSurface", "cuGraphicsVDPAURegisterVideoSurface", "cuVDPAUGetDevice",

// Tools.
"cuCheckpointProcessGetRestoreThreadId", "cuCheckpointProcessGetState", "cuCoredumpDeregisterCompleteCallback",
"cuCoredumpDeregisterStartCallback", "cuCoredumpGetAttribute", "cuCoredumpGetAttributeGlobal",
"cuCoredumpRegisterCompleteCallback", "cuCoredumpRegisterStartCallback", "cuCoredumpSetAttribute",
"cuCoredumpSetAttributeGlobal", "cuLogsCurrent", "cuLogsDumpToFile", "cuLogsDumpToMemory", "cuLogsRegisterCallback",
"cuLogsUnregisterCallback", "cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop",

// In no header. NVIDIA's own libraries call them.
"cuBinaryFree", "cuCompilePtx", "cuDriverGetGpuCodeIsaVersion",
