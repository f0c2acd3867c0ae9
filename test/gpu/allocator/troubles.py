"""Programs with one known memory trouble each, and some with none: `troubles.py NAME OUT_DIR`."""

import contextlib
import gzip
import pickle
import sys
from pathlib import Path

import torch
from torch import nn

MIB = 1 << 20


def buffer(size):
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def limit_to(size):
    torch.cuda.set_per_process_memory_fraction(size / torch.cuda.mem_get_info()[1])


def fragmented():
    """Small survivors pin large segments, so a request fails with memory to spare."""
    limit_to(1100 * MIB)
    scratch = [buffer(128 * MIB) for _ in range(8)]
    survivors, fillers = [], []
    while scratch:
        scratch.pop()
        survivors.append(buffer(2 * MIB))
        fillers.append(buffer(126 * MIB))
    fillers.clear()
    with contextlib.suppress(torch.OutOfMemoryError):
        buffer(256 * MIB)
    return survivors


def graph_pool():
    """A graph's private pool keeps memory that an ordinary request cannot use."""
    limit_to(1000 * MIB)
    static = torch.ones(MIB, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = static.repeat(200).sum()
    with contextlib.suppress(torch.OutOfMemoryError):
        buffer(400 * MIB)
    return graph, result


def held_back():
    """The host runs ahead of a slow side stream, so blocks marked with record_stream pile up."""
    side = torch.cuda.Stream()
    for _ in range(3):
        for _ in range(8):
            shard = buffer(32 * MIB)
            with torch.cuda.stream(side):
                torch.cuda._sleep(100_000_000)
            shard.record_stream(side)
            del shard
        torch.cuda.synchronize()


def loop(steps, after_forward):
    model = nn.Sequential(*(nn.Linear(1024, 1024, device="cuda") for _ in range(12)))
    optimizer = torch.optim.Adam(model.parameters())
    for step in range(steps):
        output = model(torch.ones(256 + 64 * (step * 7 % 5), 1024, device="cuda"))
        after_forward(model, output)
        output.square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
    return model, optimizer


def kept_graph():
    """A metric is kept with its autograd graph, and so with the activations that it saved."""
    metrics = []

    def measure(_, output):
        metrics.append(output.tanh().square().mean())

    return loop(8, measure), metrics


def bounded_history():
    """Keeps only the last three outputs: growth that stops is no leak."""
    recent = []

    def remember(_, output):
        recent.append(output.detach().clone())
        del recent[:-3]

    return loop(10, remember), recent


def growing_cache():
    """Inference with no annotations, whose cache is replaced by a larger one on every token."""
    layer = nn.Linear(1024, 1024, device="cuda")
    cache = torch.zeros(0, 1024, device="cuda")
    with torch.no_grad():
        for _ in range(20):
            token = layer(torch.ones(256, 1024, device="cuda"))
            cache = torch.cat([cache, token])
    return cache


def one_forward():
    """A single deep forward pass: every layer keeps its activation."""
    layers = [nn.Linear(1024, 1024, device="cuda") for _ in range(24)]
    hidden = torch.ones(1024, 1024, device="cuda")
    for layer in layers:
        hidden = (layer(hidden) * 2).tanh()
    return layers, hidden


torch.cuda.memory._record_memory_history(stacks="python")
name, out = sys.argv[1], Path(sys.argv[2])
alive = globals()[name]()
(out / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(torch.cuda.memory._snapshot())))
