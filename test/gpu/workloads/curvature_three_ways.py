"""Per-sample gradients, double backward and forward-over-reverse share one set of weights on three streams."""
import torch
import torch.nn.functional as F
from torch.func import grad, jvp, vmap

Weights = tuple[torch.Tensor, ...]


def loss(weights: Weights, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    hidden = F.gelu(F.linear(x, weights[0], weights[1]))
    return (F.linear(hidden.softmax(-1), weights[2]) - y).square().mean()


def draw(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.float64, device="cuda") * 0.3


torch.manual_seed(0)
main = torch.cuda.current_stream()
streams = [torch.cuda.Stream() for _ in range(3)]
weights = draw(128, 64), draw(128), draw(8, 128)
x, y = draw(96, 64), draw(96, 8)

for _ in range(6):
    direction = tuple(draw(*weight.shape) for weight in weights)
    # Each stream waits for main before it allocates, and main joins them all before it changes an input.
    for stream in streams:
        stream.wait_stream(main)
    with torch.cuda.stream(streams[0]):
        per_sample = vmap(grad(loss), in_dims=(None, 0, 0))(weights, x, y)
    with torch.cuda.stream(streams[1]):
        leaves = tuple(weight.detach().requires_grad_() for weight in weights)
        slopes = torch.autograd.grad(loss(leaves, x, y), leaves, create_graph=True)
        reverse = torch.autograd.grad(slopes, leaves, direction)
    with torch.cuda.stream(streams[2]):
        gradient, forward = jvp(lambda at: grad(loss)(at, x, y), (weights,), (direction,))
    for stream in streams:
        main.wait_stream(stream)
    torch._foreach_add_(weights, gradient, alpha=-0.1)
    torch.testing.assert_close(tuple(each.mean(0) for each in per_sample), gradient)
    torch.testing.assert_close(reverse, forward)
print("ok")
