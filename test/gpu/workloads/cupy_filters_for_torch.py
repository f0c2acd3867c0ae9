"""Correct DLPack round trips: PyTorch makes images, cupyx.scipy filters them on its own stream, PyTorch trains."""

import cupy as cp
import torch
from cupyx.scipy import fft, ndimage

filtering, training = cp.cuda.Stream(non_blocking=True), torch.cuda.Stream()
filtering_in_torch = torch.cuda.ExternalStream(filtering.ptr)

with torch.cuda.stream(training), filtering:
    model = torch.nn.Conv2d(1, 1, 3, padding=1).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step(size: int) -> torch.Tensor:
        image = torch.rand(size, size, device="cuda")
        borrowed = cp.from_dlpack(image)  # The protocol makes `filtering` wait for `training`.
        blurred = ndimage.uniform_filter(borrowed, size=5)
        filtered = cp.ascontiguousarray(fft.irfft2(fft.rfft2(blurred)), dtype=cp.float32)
        target = torch.from_dlpack(filtered)  # And here `training` waits for `filtering`, so `image` may be dropped.
        loss = torch.nn.functional.mse_loss(model(image[None, None]), target[None, None])
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        filtering_in_torch.wait_stream(training)  # CuPy may recycle `filtered` once this function returns.
        return loss.detach()

    losses = [step(size) for size in (256, 512, 256, 128, 512, 256)]
    print("losses", torch.stack(losses).tolist())
torch.cuda.synchronize()
