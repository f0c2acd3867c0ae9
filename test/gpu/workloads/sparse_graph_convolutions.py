"""One graph convolution runs three ways on three streams (message passing, COO, CSR) over shared inputs."""
import torch
from torch_geometric.nn import GCNConv

NODES, EDGES, WIDTH = 4096, 60_000, 64
torch.manual_seed(0)
main = torch.cuda.current_stream()
streams = [torch.cuda.Stream() for _ in range(3)]
conv = GCNConv(WIDTH, WIDTH, bias=False, normalize=False).to("cuda", torch.float64)
weight = conv.lin.weight.detach().clone().requires_grad_()

for _ in range(5):
    x = torch.randn(NODES, WIDTH, dtype=torch.float64, device="cuda")
    edges = torch.randint(NODES, (2, EDGES), device="cuda")
    adjacency = torch.sparse_coo_tensor(edges.flip(0), x.new_ones(EDGES), (NODES, NODES)).coalesce()
    # Each stream waits for main before it allocates, and main joins them all before it frees an input.
    for stream in streams:
        stream.wait_stream(main)
    with torch.cuda.stream(streams[0]):
        passed = conv(x, edges)
        (passed_grad,) = torch.autograd.grad(passed.square().mean(), conv.lin.weight)
    with torch.cuda.stream(streams[1]):
        coo = torch.sparse.mm(adjacency, x @ weight.t())
        (coo_grad,) = torch.autograd.grad(coo.square().mean(), weight)
    with torch.cuda.stream(streams[2]), torch.no_grad():
        csr = adjacency.to_sparse_csr() @ (x @ weight.t())
    for stream in streams:
        main.wait_stream(stream)
    torch.testing.assert_close(passed.detach(), coo.detach())
    torch.testing.assert_close(csr, coo.detach())
    torch.testing.assert_close(passed_grad, coo_grad)
print("ok")
