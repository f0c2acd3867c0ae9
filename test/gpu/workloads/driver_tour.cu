// A correct program that goes through CUDA's less common calls: strided and batched copies, module
// variables, callbacks, hand-built graphs and their updates, IPC, a failed allocation and a device reset.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <thread>
#include <vector>

#define OK(call)                                                            \
  if (cudaError_t error = (call)) {                                         \
    printf("line %d: %s\n", __LINE__, cudaGetErrorName(error)), failures++; \
  }

constexpr int N = 1024;
constexpr size_t BYTES = N * sizeof(int);
int failures = 0;

__device__ int table[N];
__global__ void nothing() {}
__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }
__global__ void copy(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }

int* deviceInts() {
  int* pointer = nullptr;
  OK(cudaMalloc(&pointer, BYTES));
  return pointer;
}

cudaStream_t newStream() {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

void copies() {
  cudaStream_t left = newStream(), right = newStream();
  int *a = deviceInts(), *b = deviceInts(), *pinned, *managed;
  std::vector<int> pageable(N);
  OK(cudaMallocHost(&pinned, BYTES));
  OK(cudaMallocManaged(&managed, BYTES));
  // Interleaved halves of four rows.
  OK(cudaMemset2DAsync(a, 1024, 1, 512, 4, left));
  OK(cudaMemcpy2DAsync(a + 128, 1024, pinned, 512, 512, 4, cudaMemcpyDefault, right));
  OK(cudaDeviceSynchronize());
  cudaMemcpy3DParms volume{};
  volume.srcPtr = make_cudaPitchedPtr(a, 256, 256, 4);
  volume.dstPtr = make_cudaPitchedPtr(b, 256, 256, 4);
  volume.extent = make_cudaExtent(256, 4, 4);
  volume.kind = cudaMemcpyDeviceToDevice;
  OK(cudaMemcpy3DAsync(&volume, left));
  OK(cudaMemcpyAsync(pageable.data(), b, BYTES, cudaMemcpyDefault, left));
  OK(cudaMemcpy(managed, b, BYTES, cudaMemcpyDefault));
  OK(cudaMemcpyPeer(a, 0, b, 0, BYTES));
  OK(cudaDeviceSynchronize());
#if CUDART_VERSION >= 13000
  void* to[] = {b, b + 512};
  const void* from[] = {a, pinned};
  size_t sizes[] = {256, 128}, first = 0;
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  OK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first, 1, right));
#endif
  OK(cudaFree(a));
  OK(cudaFree(b));
  OK(cudaFree(managed));
  OK(cudaFreeHost(pinned));
  OK(cudaMemcpyToSymbol(table, pageable.data(), BYTES));
}

void callbacks() {
  cudaStream_t producer = newStream(), consumer = newStream();
  int* data = deviceInts();
  static std::atomic<bool> done;
  OK(cudaMemsetAsync(data, 1, BYTES, producer));
  OK(cudaStreamAddCallback(producer, [](cudaStream_t, cudaError_t, void*) { done = true; }, nullptr, 0));
  std::thread([&] {
    while (!done) std::this_thread::yield();
    OK(cudaMemsetAsync(data, 2, BYTES, consumer));
  }).join();
  int value = 3;
  void* arguments[] = {&data, &value};
  OK(cudaLaunchCooperativeKernel(fill, 1, N, arguments, 0, consumer));
  nothing<<<1, 1, 0, consumer>>>();
  OK(cudaFree(data));
}

void graphs() {
  cudaStream_t stream = newStream();
  int *a = deviceInts(), *b = deviceInts(), *c = deviceInts(), value = 1;
  cudaGraph_t child, graph, clone;
  cudaGraphNode_t filling, inner, copying, clearing;
  void* arguments[] = {&a, &value};
  cudaKernelNodeParams kernel{(void*)fill, 1, N, 0, arguments};
  OK(cudaGraphCreate(&child, 0));
  OK(cudaGraphAddKernelNode(&filling, child, nullptr, 0, &kernel));
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddChildGraphNode(&inner, graph, nullptr, 0, child));
  OK(cudaGraphAddMemcpyNode1D(&copying, graph, &inner, 1, b, a, BYTES, cudaMemcpyDeviceToDevice));
  cudaMemsetParams clear{a, 0, 0, 4, N, 1};
  OK(cudaGraphAddMemsetNode(&clearing, graph, &copying, 1, &clear));
  OK(cudaGraphClone(&clone, graph));
  cudaGraphExec_t exec;
  OK(cudaGraphInstantiate(&exec, graph));
  OK(cudaGraphLaunch(exec, stream));
  OK(cudaGraphExecMemcpyNodeSetParams1D(exec, copying, c, a, BYTES, cudaMemcpyDeviceToDevice));
  OK(cudaGraphNodeSetEnabled(exec, clearing, 0));
  OK(cudaGraphLaunch(exec, stream));
  cudaGraphExecUpdateResultInfo result;
  OK(cudaGraphExecUpdate(exec, clone, &result));
  OK(cudaFree(c));
  OK(cudaGraphLaunch(exec, stream));
  OK(cudaGraphExecDestroy(exec));
  for (cudaGraph_t each : {child, graph, clone}) OK(cudaGraphDestroy(each));

  int* temporary;
  cudaEvent_t copied;
  OK(cudaEventCreate(&copied));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&temporary, BYTES, stream));
  copy<<<1, N, 0, stream>>>(temporary, a);
  OK(cudaMemcpyAsync(b, temporary, BYTES, cudaMemcpyDefault, stream));
  OK(cudaEventRecordWithFlags(copied, stream, cudaEventRecordExternal));
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(exec, stream));
  OK(cudaEventSynchronize(copied));
  OK(cudaMemsetAsync(b, 0, BYTES, newStream()));
  OK(cudaFreeAsync(temporary, stream));
  OK(cudaDeviceSynchronize());
}

void library() {
  thrust::device_vector<int> numbers(1 << 16, 7);
  thrust::sort(numbers.begin(), numbers.end());
  failures += thrust::reduce(numbers.begin(), numbers.end()) != 7 << 16;
}

int borrow(int channel) {
  cudaIpcMemHandle_t handle;
  int* borrowed;
  if (read(channel, &handle, sizeof handle) != sizeof handle) return 1;
  OK(cudaIpcOpenMemHandle((void**)&borrowed, handle, cudaIpcMemLazyEnablePeerAccess));
  fill<<<1, N>>>(borrowed, 5);
  OK(cudaDeviceSynchronize());
  OK(cudaIpcCloseMemHandle(borrowed));
  return failures;
}

void lend(int channel) {
  cudaIpcMemHandle_t handle;
  OK(cudaIpcGetMemHandle(&handle, deviceInts()));
  int status = write(channel, &handle, sizeof handle) != sizeof handle;
  wait(&status);
  failures += status != 0;
}

int main() {
  int channel[2];
  if (pipe(channel) != 0) return 1;
  if (fork() == 0) _exit(borrow(channel[0]));
  lend(channel[1]);
  copies();
  callbacks();
  graphs();
  library();
  void* tooLarge;
  failures += cudaMalloc(&tooLarge, size_t{1} << 42) != cudaErrorMemoryAllocation;
  fill<<<1, N, 0, newStream()>>>(deviceInts(), 1);
  OK(cudaDeviceReset());
  fill<<<1, N>>>(deviceInts(), 2);
  OK(cudaDeviceSynchronize());
  printf("failures: %d\n", failures);
  return failures;
}
