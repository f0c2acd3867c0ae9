"""Two unordered streams write parts of one matrix whose address ranges interleave but whose bytes are disjoint."""
from collections.abc import Callable

import torch

SIZE, HALF = 512, 256
torch.manual_seed(0)
Writer = Callable[[torch.Tensor], object]
a, b = torch.randn(SIZE, 64, device="cuda"), torch.randn(64, HALF, device="cuda")
ours, theirs = torch.randperm(SIZE, device="cuda").view(2, HALF)
rows = torch.randn(HALF, SIZE, device="cuda")


def pairs(m: torch.Tensor) -> torch.Tensor:
    return torch.view_as_complex(m.view(SIZE, HALF, 2))


WRITERS: list[tuple[Writer, Writer]] = [
    (lambda m: torch.mm(a, b, out=m[:, :HALF]), lambda m: m[:, HALF:].addmm_(a, b)),
    (lambda m: m[::2].mul_(2), lambda m: m[1::2].copy_(rows)),
    (lambda m: pairs(m).real.neg_(), lambda m: pairs(m).imag.zero_()),
    (lambda m: m.diagonal().add_(1), lambda m: m.diagonal(1).fill_(3)),
    (lambda m: m[::2, ::2].sin_(), lambda m: m.t()[1::2].cos_()),
    (lambda m: m.index_copy_(0, ours, rows), lambda m: m.index_add_(0, theirs, rows)),
    (lambda m: m[:, :HALF].copy_(m[:, :HALF].cumsum(1)), lambda m: m[:, HALF:].clamp_(min=0)),
    (lambda m: torch._foreach_mul_(list(m[:16:2]), 2), lambda m: torch._foreach_add_(list(m[1:16:2]), 1)),
    (lambda m: m[HALF:HALF].zero_(), lambda m: m.tanh_()),
]

main = torch.cuda.current_stream()
streams = torch.cuda.Stream(), torch.cuda.Stream()
for writers in WRITERS:
    shared = torch.randn(SIZE, SIZE, device="cuda")
    expected = shared.clone()
    for write in writers:
        write(expected)
    for stream, write in zip(streams, writers, strict=True):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            write(shared)
    for stream in streams:
        main.wait_stream(stream)
    torch.testing.assert_close(shared, expected, atol=1e-3, rtol=1e-3)
print("ok")
