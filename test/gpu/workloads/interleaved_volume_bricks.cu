// Eight streams write the octants of one volume at once: their spans interleave, but no byte is shared.
#include <vector>

#include "checked.cuh"

constexpr size_t HALF = 64, SIDE = 2 * HALF, BRICK = HALF * HALF * HALF, BYTES = 8 * BRICK;

int main() {
  char *volume, *bricks;
  CHECK(cudaMalloc(&volume, BYTES));
  CHECK(cudaMalloc(&bricks, BYTES));
  cudaExtent extent = make_cudaExtent(HALF, HALF, HALF);
  for (int i = 0; i < 8; i++) {
    cudaStream_t s = newStream();
    size_t x = i % 2 * HALF, y = i / 2 % 2 * HALF, z = i / 4 * HALF;
    char *brick = bricks + i * BRICK, *corner = volume + (z * SIDE + y) * SIDE + x;
    CHECK(cudaMemsetAsync(brick, i + 1, BRICK, s));
    if (i % 3 == 0) {
      cudaMemcpy3DParms copy{};
      copy.srcPtr = make_cudaPitchedPtr(brick, HALF, HALF, HALF);
      copy.dstPtr = make_cudaPitchedPtr(volume, SIDE, SIDE, SIDE);
      copy.dstPos = make_cudaPos(x, y, z);
      copy.extent = extent;
      copy.kind = cudaMemcpyDeviceToDevice;
      CHECK(cudaMemcpy3DAsync(&copy, s));
    } else if (i % 3 == 1) {
      cudaMemcpy3DBatchOp op{};
      op.src.type = op.dst.type = cudaMemcpyOperandTypePointer;
      op.src.op.ptr = {brick, HALF, HALF};
      op.dst.op.ptr = {corner, SIDE, SIDE};
      op.extent = extent;
      op.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
      CHECK(cudaMemcpy3DBatchAsync(1, &op, 0, s));
    } else {
      CHECK(cudaMemset3DAsync(make_cudaPitchedPtr(corner, SIDE, SIDE, SIDE), i + 1, extent, s));
    }
  }
  CHECK(cudaDeviceSynchronize());
  std::vector<char> host(BYTES);
  CHECK(cudaMemcpy(host.data(), volume, BYTES, cudaMemcpyDeviceToHost));
  for (size_t i = 0; i < BYTES; i++) {
    size_t x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
    REQUIRE(size_t(host[i]) == 1 + x / HALF + y / HALF * 2 + z / HALF * 4);
  }
}
