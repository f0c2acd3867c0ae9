"""Correct autotuned, channels-last ResNet training, fed through a ring of buffers that only events protect."""

import torch
import torchvision
from torch.nn import functional

SHAPE = (16, 3, 64, 64)
STEPS = 8


class Slot:
    def __init__(self) -> None:
        self.host = torch.empty(SHAPE, dtype=torch.uint8, pin_memory=True)
        self.pixels = torch.empty(SHAPE, dtype=torch.uint8, device="cuda")
        self.uploaded, self.consumed = torch.cuda.Event(), torch.cuda.Event()
        self.consumed.record()  # The block may have had an earlier tenant on the main stream.

    def refill(self, stream: torch.cuda.Stream) -> None:
        self.uploaded.synchronize()
        self.host.random_(256)
        stream.wait_event(self.consumed)
        with torch.cuda.stream(stream):
            self.pixels.copy_(self.host, non_blocking=True)
            self.uploaded.record()

    def take(self) -> torch.Tensor:
        self.uploaded.wait()
        images = self.pixels.to(torch.float32, memory_format=torch.channels_last).div_(255)
        self.consumed.record()
        return images


torch.backends.cudnn.benchmark = True
torch.cuda.set_per_process_memory_fraction((2 << 30) / torch.cuda.get_device_properties(0).total_memory)
model = torchvision.models.resnet18(num_classes=10).to("cuda", memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
scaler = torch.amp.GradScaler("cuda", init_scale=128.0)
uploads, ring = torch.cuda.Stream(), [Slot(), Slot()]
ring[0].refill(uploads)
for step in range(STEPS):
    if step + 1 < STEPS:
        ring[(step + 1) % 2].refill(uploads)
    with torch.autocast("cuda", torch.float16):
        loss = functional.cross_entropy(model(ring[step % 2].take()), torch.randint(10, SHAPE[:1], device="cuda"))
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
print("loss", loss.item())
