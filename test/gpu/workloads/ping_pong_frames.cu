// Correct double buffering: a kernel gets both slots and an index, while copies fill and drain the other slot.
#include <algorithm>
#include "checked.cuh"

constexpr int PIXELS = 1 << 20, FRAMES = 12;
constexpr size_t BYTES = PIXELS * sizeof(int);

struct Slots {
  int* input[2];
  int* output[2];
};

__global__ void brighten(Slots slots, int active) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  slots.output[active][i] = 2 * slots.input[active][i] + 1;
}

int main() {
  cudaStream_t upload = newStream(), compute = newStream(), download = newStream();
  cudaEvent_t uploaded[2], computed[2], downloaded[2];
  Slots slots;
  for (int slot : {0, 1}) {
    CHECK(cudaMalloc(&slots.input[slot], BYTES));
    CHECK(cudaMalloc(&slots.output[slot], BYTES));
    uploaded[slot] = newEvent(), computed[slot] = newEvent(), downloaded[slot] = newEvent();
  }
  int *source, *result;
  CHECK(cudaMallocHost(&source, FRAMES * BYTES));
  CHECK(cudaMallocHost(&result, FRAMES * BYTES));
  for (int frame = 0; frame < FRAMES; frame++) std::fill_n(source + frame * PIXELS, PIXELS, frame);

  for (int frame = 0; frame < FRAMES; frame++) {
    int slot = frame % 2;
    CHECK(cudaStreamWaitEvent(upload, computed[slot]));
    CHECK(cudaMemcpyAsync(slots.input[slot], source + frame * PIXELS, BYTES, cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(uploaded[slot], upload));
    CHECK(cudaStreamWaitEvent(compute, uploaded[slot]));
    CHECK(cudaStreamWaitEvent(compute, downloaded[slot]));
    brighten<<<PIXELS / 256, 256, 0, compute>>>(slots, slot);
    CHECK(cudaEventRecord(computed[slot], compute));
    CHECK(cudaStreamWaitEvent(download, computed[slot]));
    CHECK(cudaMemcpyAsync(result + frame * PIXELS, slots.output[slot], BYTES, cudaMemcpyDeviceToHost, download));
    CHECK(cudaEventRecord(downloaded[slot], download));
  }
  CHECK(cudaStreamSynchronize(download));
  for (int i = 0; i < FRAMES * PIXELS; i++) REQUIRE(result[i] == 2 * (i / PIXELS) + 1);
  for (int slot : {0, 1}) {
    CHECK(cudaFree(slots.input[slot]));
    CHECK(cudaFree(slots.output[slot]));
  }
  CHECK(cudaFreeHost(source));
  CHECK(cudaFreeHost(result));
  puts("ok");
}
