"""A correct inference server: threads share a graph network and a GRU, each on its own stream; main gathers results."""

import queue
from concurrent.futures import ThreadPoolExecutor

import torch
from torch_geometric.nn import GATConv, GCNConv

THREADS, REQUESTS = 4, 6
convolution, attention = GCNConv(64, 64).cuda().eval(), GATConv(64, 16, heads=4).cuda().eval()
readout = torch.nn.GRU(64, 32, batch_first=True).cuda().eval()
replies: queue.SimpleQueue[tuple[torch.Tensor, torch.cuda.Event]] = queue.SimpleQueue()


@torch.no_grad()
def embed(nodes: int) -> torch.Tensor:
    features = torch.randn(nodes, 64).pin_memory().to("cuda", non_blocking=True)
    edges = torch.randint(nodes, (2, 8 * nodes)).pin_memory().to("cuda", non_blocking=True)
    hidden = attention(convolution(features, edges).relu(), edges)
    return readout(hidden.view(-1, 16, 64))[1].mean((0, 1))


def serve(stream: torch.cuda.Stream) -> None:
    with torch.cuda.stream(stream):
        for request in range(REQUESTS):
            embedding = embed(256 + 128 * (request % 3))
            replies.put((embedding, stream.record_event()))


total = embed(256)
main, streams = torch.cuda.current_stream(), [torch.cuda.Stream() for _ in range(THREADS)]
for stream in streams:
    stream.wait_stream(main)
with ThreadPoolExecutor(THREADS) as pool:
    servers = [pool.submit(serve, stream) for stream in streams]
    for _ in range(THREADS * REQUESTS):
        reply, ready = replies.get(timeout=30)
        main.wait_event(ready)
        reply.record_stream(main)
        total += reply
    for server in servers:
        server.result()
print("norm", total.norm().item())
