// A second thread takes a buffer over on a stream callback, a graph's host node or an elapsed time.
#include <atomic>
#include <thread>
#include <vector>

#include "checked.cuh"

constexpr size_t BYTES = 4 << 20;
enum Signal { CALLBACK, HOST_NODE, ELAPSED_TIME };
std::atomic<bool> done;

void onHostNode(void*) { done = true; }
void onCallback(cudaStream_t, cudaError_t, void*) { done = true; }

void takeOver(char* buffer, int expected) {
  cudaStream_t s = newStream();
  std::vector<char> host(BYTES);
  CHECK(cudaMemcpyAsync(host.data(), buffer, BYTES, cudaMemcpyDeviceToHost, s));
  CHECK(cudaFreeAsync(buffer, s));
  CHECK(cudaStreamSynchronize(s));
  for (char byte : host) REQUIRE(byte == expected);
}

int main() {
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  for (Signal signal : {CALLBACK, HOST_NODE, ELAPSED_TIME}) {
    cudaStream_t s = newStream();
    char* buffer;
    done = false;
    CHECK(cudaEventRecord(start, s));
    CHECK(cudaMallocAsync(&buffer, BYTES, s));
    if (signal == HOST_NODE) CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(buffer, signal + 1, BYTES, s));
    if (signal == CALLBACK) CHECK(cudaStreamAddCallback(s, onCallback, nullptr, 0));
    if (signal == ELAPSED_TIME) CHECK(cudaEventRecord(stop, s));
    if (signal == HOST_NODE) {
      cudaGraph_t graph;
      cudaGraphExec_t exec;
      CHECK(cudaLaunchHostFunc(s, onHostNode, nullptr));
      CHECK(cudaStreamEndCapture(s, &graph));
      CHECK(cudaGraphInstantiate(&exec, graph));
      CHECK(cudaGraphLaunch(exec, s));
    }
    std::thread([&] {
      CHECK(cudaSetDevice(0));
      if (signal == ELAPSED_TIME) {
        float ms;
        cudaError_t e;
        while ((e = cudaEventElapsedTime(&ms, start, stop)) == cudaErrorNotReady) std::this_thread::yield();
        CHECK(e);
      } else {
        while (!done) std::this_thread::yield();
      }
      takeOver(buffer, signal + 1);
    }).join();
  }
}
