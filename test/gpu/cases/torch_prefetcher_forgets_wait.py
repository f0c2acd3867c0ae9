"""A prefetcher records its batches on the consumer's stream but never waits for them, so a convolution runs early."""
import torch
from torch import nn
from twin import STALL, main

UPLOAD = torch.cuda.Stream()


class Prefetcher:
    def __init__(self, batches: list[torch.Tensor], waits: bool) -> None:
        self.pending, self.waits = iter(batches), waits
        self.preload()

    def preload(self) -> None:
        self.batch = None
        host = next(self.pending, None)
        if host is None:
            return
        with torch.cuda.stream(UPLOAD):
            torch.cuda._sleep(STALL)
            self.batch = host.to(  # EARLIER
                device="cuda",
                non_blocking=True,
            )

    def take(self) -> torch.Tensor:
        if self.waits:
            torch.cuda.current_stream().wait_stream(UPLOAD)
        batch = self.batch
        batch.record_stream(torch.cuda.current_stream())
        self.preload()
        return batch


class Stem(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(16, 32, 3, padding=1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.conv(images)  # LATER


@torch.no_grad()
def case(good: bool) -> bool:
    stem = Stem().cuda()
    batches = [torch.randn(8, 16, 64, 64).pin_memory() for _ in range(3)]
    torch.cuda.synchronize()
    prefetcher = Prefetcher(batches, waits=good)
    features = [stem(prefetcher.take()) for _ in batches]
    torch.cuda.synchronize()
    pairs = zip(features, batches, strict=True)
    return all(torch.allclose(seen, stem(host.cuda()), atol=1e-2) for seen, host in pairs)


main(case)
