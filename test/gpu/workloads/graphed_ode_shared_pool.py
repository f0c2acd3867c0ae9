"""torchdiffeq integrates forked graphs that share a pool, and goes on after one graph is dropped and replaced."""
import torch
from torchdiffeq import odeint

WIDTH = 64
torch.manual_seed(0)
capture, branch = torch.cuda.Stream(), torch.cuda.Stream()
pool = torch.cuda.graph_pool_handle()
noise = torch.randn(WIDTH, WIDTH, dtype=torch.float64, device="cuda") * 0.1
rotation = noise - noise.t()


def field(y: torch.Tensor) -> torch.Tensor:
    branch.wait_stream(capture)
    with torch.cuda.stream(branch):
        decay = y.neg() * 0.5
    turn = (y[:, :, None] * rotation).sum(1)  # No cuBLAS, whose workspace the graphs would share.
    capture.wait_stream(branch)
    return turn + decay


class GraphedField:
    def __init__(self, batch: int) -> None:
        self.y, self.graph = noise.new_zeros(batch, WIDTH), torch.cuda.CUDAGraph()
        capture.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(capture):
            field(self.y)
        with torch.cuda.graph(self.graph, pool=pool, stream=capture):
            self.slope = field(self.y)

    def __call__(self, t: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        self.y.copy_(y)
        self.graph.replay()
        return self.slope.clone()  # Another graph of the pool may use these bytes as scratch.


times = torch.tensor([0.0, 1.0], dtype=torch.float64, device="cuda")
flow = torch.linalg.matrix_exp(rotation - 0.5 * torch.eye(WIDTH, device="cuda"))
fields = {batch: GraphedField(batch) for batch in (256, 128, 32)}
for batch in (32, 256, 128, 64, 32, 64, 128):
    if batch not in fields:
        torch.cuda.synchronize()
        del fields[256]
        fields[batch] = GraphedField(batch)
    start = torch.randn(batch, WIDTH, dtype=torch.float64, device="cuda")
    end = odeint(fields[batch], start, times, rtol=1e-7, atol=1e-9)[-1]
    torch.testing.assert_close(end, start @ flow, atol=1e-4, rtol=1e-4)
print("ok")
