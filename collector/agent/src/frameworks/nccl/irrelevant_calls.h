// NCCL's functions that are known to queue no work on the program's buffers, and to let no kernel do so. What they
// allocate is seen through the driver. This is the inside of an initialiser list.

// clang-format off
"ncclCommAbort", "ncclCommCount", "ncclCommCuDevice", "ncclCommDeregister", "ncclCommDestroy", "ncclCommFinalize",
"ncclCommGetAsyncError", "ncclCommGetUniqueId", "ncclCommGrow", "ncclCommInitAll", "ncclCommInitRank",
"ncclCommInitRankConfig", "ncclCommInitRankScalable", "ncclCommMemStats", "ncclCommQueryProperties", "ncclCommRegister",
"ncclCommResume", "ncclCommRevoke", "ncclCommShrink", "ncclCommSplit", "ncclCommSuspend", "ncclCommUserRank",
"ncclCommWindowDeregister", "ncclCommWindowRegister", "ncclDevCommDestroy", "ncclGetErrorString", "ncclGetLastError",
"ncclGetUniqueId", "ncclGetVersion", "ncclGinBarrierCreateRequirement", "ncclGinInboxA2ACreateRequirement",
"ncclGinOutboxCreateRequirement", "ncclLLA2ACalcSlots", "ncclLLA2ACreateRequirement", "ncclLsaBarrierCreateRequirement",
"ncclMemAlloc", "ncclMemFree", "ncclParamBind", "ncclParamDumpAll", "ncclParamGet", "ncclParamGetAllParameterKeys",
"ncclParamGetI16", "ncclParamGetI32", "ncclParamGetI64", "ncclParamGetI8", "ncclParamGetParameter", "ncclParamGetStr",
"ncclParamGetU16", "ncclParamGetU32", "ncclParamGetU64", "ncclParamGetU8", "ncclRedOpDestroy", "ncclResetDebugInit",
"ncclResetDebugInitInternal", "ncclSetEncryption", "ncclTeamCft", "ncclTeamCftMultimem", "ncclTeamLsa", "ncclTeamRail",
"ncclTeamRankToLsa", "ncclTeamRankToWorld", "ncclTeamWorld", "ncclWinGetUserPtr",
