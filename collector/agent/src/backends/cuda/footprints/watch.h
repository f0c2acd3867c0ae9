// Watches one launch, of a kernel or a graph. It is planned as the call begins, attached by the subscriber while the
// driver prepares each kernel, and harvested once the call has returned. All three happen on the calling thread.
#pragma once

#include <vector>

#include "backends/cuda/subscriber/call.h"

namespace memlane::footprints {

// Patches the kernel's code if this launch of it is worth the cost. False without --deep.
// Patching waits for every stream, so it would deadlock inside the launch itself.
bool prepareKernel(CUfunction function, const Kernel& kernel);
// The same for a kernel that joins a graph, whose code has to be final before the graph is instantiated.
bool prepareNode(CUfunction function, const Kernel& kernel);

// A plain launch is one of these, with no node, at step 0.
struct PlannedKernel {
  CUgraphNode node;
  uint32_t step;
  const Kernel* kernel;
  bool isWatched;
};

// `runInOrder`: the kernels form one chain. Only then are they recognised once their graph has been destroyed, since
// the driver goes on to name its own copies of the nodes.
void planWatch(CUcontext context, std::vector<PlannedKernel> kernels, bool runInOrder);
// Whether a kernel of the call now ending was attached.
bool isWatching();
// Needs the Lock, under which the launch's record has just been written.
void noteLogged();
void finishWatch(const Call& call, CUstream stream);

// For the subscriber, about each kernel that the driver prepares.
struct StartingKernel {
  CUgraphNode node;
  CUcontext context;
  const char* mangledName;
  // What the kernel reads from %gridid.
  uint64_t grid;
};
// What its patches are to be given, or null.
const void* dataFor(const StartingKernel& kernel);
void noteStarting(const StartingKernel& kernel, bool hasData);

}  // namespace memlane::footprints
