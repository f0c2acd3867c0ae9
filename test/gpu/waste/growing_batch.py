"""Trains on the given batch sizes under a limit, until one does not fit. It wastes nothing."""
import sys

import torch
from waste import language_model, limit, tokens

limit(2 << 30)
model = language_model()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for size in map(int, sys.argv[1:]):
    batch = tokens(size * 64).view(size, 64)
    torch.nn.functional.cross_entropy(model(batch).flatten(0, 1), batch.flatten()).backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"size={size} peak={torch.cuda.max_memory_allocated()}")
