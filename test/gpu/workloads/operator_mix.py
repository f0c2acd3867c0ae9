"""Correct use of many kinds of kernel on two streams that take turns, reusing blocks all the while.

A pointer that is wrongly taken for an operand shows here as a false alarm.
"""

import torch
from torch.nn import functional

OPERATORS = (
    lambda x, i: x.t().contiguous() + x[:, :1],
    lambda x, i: x.to(torch.bfloat16)[::2].float(),
    lambda x, i: torch.cat([x, x[:7], x.flip(0)]),
    lambda x, i: torch.stack(torch.var_mean(x, 1)),
    lambda x, i: x.sort(1).values.cumsum(0),
    lambda x, i: x.topk(5).values.softmax(1),
    lambda x, i: x[i] + x.index_select(0, i) + functional.embedding(i, x),
    lambda x, i: x.clone().index_put_((i,), x[: len(i)], accumulate=True),
    lambda x, i: x.gather(1, i.expand(256, -1)).scatter_add(1, i.expand(256, -1) % 8, x),
    lambda x, i: x.masked_fill(x > 0, 1).where(x < 1, x)[x > 0.5],
    lambda x, i: torch.unique(i).float(),
    lambda x, i: functional.layer_norm(x @ x, (256,)).erfinv(),
    lambda x, i: functional.scaled_dot_product_attention(*[x.half().view(1, 4, 256, 64)] * 3),
    lambda x, i: functional.max_pool2d(functional.conv2d(x.view(1, 4, 128, 128), x[:4, :36].reshape(4, 4, 3, 3)), 2),
    lambda x, i: torch.fft.rfft(x).abs(),
    lambda x, i: torch.linalg.solve(x + 50 * torch.eye(256, device="cuda"), x),
    lambda x, i: torch.stack(torch._foreach_norm(torch._foreach_mul(list(x[:150]), [2.0] * 150))),
    lambda x, i: x.relu().to_sparse() @ x,
)

streams = [torch.cuda.Stream(), torch.cuda.Stream()]
inputs, totals = [], []
for stream in streams:
    with torch.cuda.stream(stream):
        inputs.append((torch.randn(256, 256, device="cuda"), torch.randint(256, (32,), device="cuda")))
for _ in range(2):
    for operator in OPERATORS:
        for stream, (x, index) in zip(streams, inputs, strict=True):
            with torch.cuda.stream(stream):
                totals.append(operator(x, index).nan_to_num().sum())

# Interleaved columns, and then separate rows, of one tensor: the streams never touch the same byte.
shared = torch.zeros(256, 256, device="cuda")
for views in ((shared[:, 0::2], shared[:, 1::2]), shared.chunk(2)):
    torch.cuda.synchronize()
    for stream, view in zip(streams, views, strict=True):
        with torch.cuda.stream(stream):
            view.add_(1)
            totals.append(view.sum())
torch.cuda.synchronize()
print(len(totals), "results")
