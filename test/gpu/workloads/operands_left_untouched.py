"""Operators take a tensor that another stream is using, but need only its shape or do not write it as they might."""
import torch
import torch.nn.functional as F

SIZE = 256
main, side = torch.cuda.current_stream(), torch.cuda.Stream()
live, frozen = torch.zeros(SIZE, SIZE, device="cuda"), torch.ones(SIZE, SIZE, device="cuda")
mean, variance = torch.zeros(SIZE, device="cuda"), torch.ones(SIZE, device="cuda")

side.wait_stream(main)
with torch.cuda.stream(side):
    for _ in range(50):
        live.add_(F.batch_norm(frozen, mean, variance, training=False))

# Only the metadata of `live` is used while the side stream writes it.
ones = [
    torch.ones_like(live),
    torch.zeros_like(live).add_(1),
    torch.rand_like(live).fill_(1),
    live.new_full((SIZE, SIZE), 1),
    frozen.half().type_as(live),
    frozen.double().to(live),
    variance.expand_as(live).clone(),
    frozen.flatten().view_as(live).clone(),
    frozen.new_empty(0).resize_as_(live).fill_(1),
    torch.addmm(live, frozen, frozen, beta=0) / SIZE,
]
alias = live.to("cuda", torch.float32).contiguous().reshape(-1).detach()
assert alias.data_ptr() == live.data_ptr()

# Nothing here writes the bytes of `frozen` or the statistics while the side stream reads them.
ones += [
    frozen.detach().t_().unsqueeze_(0).squeeze_(0).clone(),
    F.dropout(frozen, 0.5, training=False, inplace=True).clone(),
    F.batch_norm(frozen, mean, variance, training=False),
    frozen.new_empty(0).set_(frozen).clone(),
    frozen.detach().resize_(SIZE, SIZE).clone(),
]
main.wait_stream(side)
for result in [*ones, live / 50]:
    torch.testing.assert_close(result, frozen, atol=1e-3, rtol=0)
print("ok")
