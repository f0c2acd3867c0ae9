// Correct periodic halo exchange: strided 2D and 3D copies fill the ghost faces while a stencil sweeps the interior.
#include <utility>
#include <vector>
#include "checked.cuh"

constexpr int INNER = 62, WIDTH = INNER + 2, HEIGHT = 64, DEPTH = 32, STEPS = 10;

__device__ int* rowOf(cudaPitchedPtr grid) {
  return reinterpret_cast<int*>(static_cast<char*>(grid.ptr) + (blockIdx.y * HEIGHT + blockIdx.x) * grid.pitch);
}

__global__ void seed(cudaPitchedPtr grid) { rowOf(grid)[threadIdx.x] = 1; }

__global__ void sweep(cudaPitchedPtr to, cudaPitchedPtr from, int firstColumn, int stride) {
  int x = firstColumn + threadIdx.x * stride;
  rowOf(to)[x] = rowOf(from)[x - 1] + rowOf(from)[x + 1];
}

void copyFace3D(cudaPitchedPtr to, int toColumn, cudaPitchedPtr from, int fromColumn, cudaStream_t stream) {
  cudaMemcpy3DParms face{};
  face.dstPtr = to;
  face.dstPos = make_cudaPos(toColumn * sizeof(int), 0, 0);
  face.srcPtr = from;
  face.srcPos = make_cudaPos(fromColumn * sizeof(int), 0, 0);
  face.extent = make_cudaExtent(sizeof(int), HEIGHT, DEPTH);
  face.kind = cudaMemcpyDeviceToDevice;
  CHECK(cudaMemcpy3DAsync(&face, stream));
}

void copyFace2D(cudaPitchedPtr to, int toColumn, cudaPitchedPtr from, int fromColumn, cudaStream_t stream) {
  CHECK(cudaMemcpy2DAsync(static_cast<int*>(to.ptr) + toColumn, to.pitch, static_cast<int*>(from.ptr) + fromColumn,
                          from.pitch, sizeof(int), HEIGHT * DEPTH, cudaMemcpyDeviceToDevice, stream));
}

struct Domain {
  cudaPitchedPtr now, next;
  cudaStream_t interior = newStream(), left = newStream(), right = newStream();
  cudaEvent_t stepped = newEvent(), leftFilled = newEvent(), rightFilled = newEvent();
};

int main() {
  const dim3 rows(HEIGHT, DEPTH);
  const cudaExtent extent = make_cudaExtent(WIDTH * sizeof(int), HEIGHT, DEPTH);
  Domain domains[2];
  for (Domain& d : domains) {
    CHECK(cudaMalloc3D(&d.now, extent));
    CHECK(cudaMalloc3D(&d.next, extent));
    seed<<<rows, WIDTH, 0, d.interior>>>(d.now);
  }
  for (int step = 0; step < STEPS; step++) {
    for (Domain& d : domains) CHECK(cudaEventRecord(d.stepped, d.interior));
    for (int i : {0, 1}) {
      Domain &d = domains[i], &neighbour = domains[1 - i];
      for (cudaStream_t stream : {d.interior, d.left, d.right}) {
        CHECK(cudaStreamWaitEvent(stream, d.stepped));
        CHECK(cudaStreamWaitEvent(stream, neighbour.stepped));
      }
      sweep<<<rows, INNER - 2, 0, d.interior>>>(d.next, d.now, 2, 1);
      copyFace3D(d.now, 0, neighbour.now, INNER, d.left);
      copyFace2D(d.now, INNER + 1, neighbour.now, 1, d.right);
      CHECK(cudaEventRecord(d.leftFilled, d.left));
      CHECK(cudaEventRecord(d.rightFilled, d.right));
      CHECK(cudaStreamWaitEvent(d.interior, d.leftFilled));
      CHECK(cudaStreamWaitEvent(d.interior, d.rightFilled));
      sweep<<<rows, 2, 0, d.interior>>>(d.next, d.now, 1, INNER - 1);
    }
    for (Domain& d : domains) std::swap(d.now, d.next);
  }
  CHECK(cudaDeviceSynchronize());
  std::vector<int> cells(INNER * HEIGHT * DEPTH);
  for (Domain& d : domains) {
    CHECK(cudaMemcpy2D(cells.data(), INNER * sizeof(int), static_cast<int*>(d.now.ptr) + 1, d.now.pitch,
                       INNER * sizeof(int), HEIGHT * DEPTH, cudaMemcpyDeviceToHost));
    for (int cell : cells) REQUIRE(cell == 1 << STEPS);
    CHECK(cudaFree(d.now.ptr));
    CHECK(cudaFree(d.next.ptr));
  }
  puts("ok");
}
