"""Correct weight averaging on a side stream, overlapped with zeroing the gradients and the next backward pass."""
import copy

import torch
from torch import nn

layer = nn.TransformerEncoderLayer(256, 4, 512, dropout=0.0, batch_first=True)
model = nn.TransformerEncoder(layer, 4, enable_nested_tensor=False).cuda()
average = copy.deepcopy(model).requires_grad_(False).eval()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
weights, averaged = [weight.detach() for weight in model.parameters()], list(average.parameters())
validation = torch.randn(8, 32, 256, device="cuda")
compute, side = torch.cuda.current_stream(), torch.cuda.Stream()
weights_read = torch.cuda.Event()
scores = []

for step in range(12):
    batch = torch.randn(16, 32, 256, device="cuda")
    nn.functional.mse_loss(model(batch), batch).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
    compute.wait_event(weights_read)
    optimizer.step()
    side.wait_stream(compute)
    with torch.cuda.stream(side), torch.no_grad():
        torch._foreach_lerp_(averaged, weights, 0.1)
        weights_read.record()
        if step % 3 == 2:
            scores.append(nn.functional.mse_loss(average(validation), validation))
    optimizer.zero_grad(set_to_none=step % 4 == 3)

torch.cuda.synchronize()
assert torch.stack(scores).isfinite().all()
print("ok")
