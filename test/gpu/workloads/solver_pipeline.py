"""Correct linalg, FFT and sparse work on two streams that hand tensors over by events, without record_stream."""

import torch

SIZE, ROUNDS = 192, 4


def factorize() -> torch.Tensor:
    noise = torch.randn(SIZE, SIZE, device="cuda")
    matrix = noise @ noise.t() + SIZE * torch.eye(SIZE, device="cuda")
    solution = torch.cholesky_solve(noise, torch.linalg.cholesky_ex(matrix).L)
    batched = torch.linalg.inv_ex(matrix[:16, :16].repeat(8, 1, 1)).inverse
    return torch.linalg.qr(solution).Q * torch.linalg.eigvalsh(matrix) + batched.mean()


def smooth(field: torch.Tensor) -> torch.Tensor:
    spectrum = torch.fft.rfft2(field)
    spectrum[:, SIZE // 4 :] = 0
    filtered = torch.fft.irfft2(spectrum, s=(SIZE, SIZE))
    return (field.relu().to_sparse_csr() @ filtered).mean(0)


solver, smoother = torch.cuda.Stream(), torch.cuda.Stream(priority=-1)
report = torch.zeros(ROUNDS, 2, SIZE, device="cuda")
for stream in (solver, smoother):
    stream.wait_stream(torch.cuda.current_stream())

lent: list[tuple[torch.Tensor, torch.cuda.Event]] = []
for index in range(ROUNDS):
    with torch.cuda.stream(solver):
        field = factorize()
        ready = solver.record_event()
        report[index, 0].copy_(field.diagonal())  # The streams write separate rows of the report.
        if lent:  # The previous field's block returns to this stream only once its reader has been waited for.
            solver.wait_event(lent[0][1])
            lent.clear()
    with torch.cuda.stream(smoother):
        smoother.wait_event(ready)
        report[index, 1].copy_(smooth(field))
        lent.append((field, smoother.record_event()))
for stream in (solver, smoother):
    torch.cuda.current_stream().wait_stream(stream)
print("norm", report.norm().item())
