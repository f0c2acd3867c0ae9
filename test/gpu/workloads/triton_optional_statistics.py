"""Correct Triton and compiled kernels on two streams; a third clears statistics while launches have them turned off."""
import torch
import triton
import triton.language as tl

ROWS, WIDTH = 512, 1024


@triton.jit(do_not_specialize=["collects"])
def rms_norm(
    out: tl.tensor,
    source: tl.tensor,
    bias: tl.tensor,
    energy: tl.tensor,
    collects: tl.tensor,
    HAS_BIAS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row = tl.program_id(0)
    columns = tl.arange(0, COLUMNS)
    values = tl.load(source + row * COLUMNS + columns)
    if HAS_BIAS:
        values += tl.load(bias + columns)
    mean_square = tl.sum(values * values, axis=0) / COLUMNS
    if collects != 0:
        tl.atomic_add(energy + row, mean_square)
    tl.store(out + row * COLUMNS + columns, values / tl.sqrt(mean_square + 1e-6))


def normalize(source: torch.Tensor, bias: torch.Tensor | None, energy: torch.Tensor, collects: bool) -> torch.Tensor:
    out = torch.empty_like(source)
    rms_norm[(ROWS,)](out, source, bias, energy, int(collects), HAS_BIAS=bias is not None, COLUMNS=WIDTH)
    return out


@torch.compile(options={"compile_threads": 1})
def gate(hidden: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return hidden * torch.sigmoid(hidden * scale)


shift, gain = torch.randn(WIDTH, device="cuda"), torch.rand(WIDTH, device="cuda")
statistics = torch.zeros(ROWS, device="cuda")
reports = torch.empty(3, ROWS, pin_memory=True)
gate(torch.randn(ROWS, WIDTH, device="cuda"), gain)
lanes, monitor = [torch.cuda.Stream(), torch.cuda.Stream()], torch.cuda.Stream()
monitor.wait_stream(torch.cuda.current_stream())
outputs = []

for step in range(12):
    sampled = step % 4 == 0
    for lane, lane_bias in zip(lanes, (shift, None), strict=True):
        if sampled:
            lane.wait_stream(monitor)
        with torch.cuda.stream(lane):
            batch = torch.randn(ROWS, WIDTH, device="cuda")
            outputs.append(gate(normalize(batch, lane_bias, statistics, sampled), gain).mean())
    if sampled:
        for lane in lanes:
            monitor.wait_stream(lane)
        with torch.cuda.stream(monitor):
            reports[step // 4].copy_(statistics, non_blocking=True)
            statistics.zero_()

torch.cuda.synchronize()
assert torch.stack(outputs).isfinite().all() and ((reports > 2) & (reports < 4)).all()
print("ok")
