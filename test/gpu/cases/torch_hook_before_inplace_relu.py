"""A forward hook flattens a convolution's output on a side stream while an in-place ReLU overwrites it."""
import torch
from twin import STALL, main

side = torch.cuda.Stream()


@torch.no_grad()
def case(good: bool) -> bool:
    features: list[torch.Tensor] = []

    def collect(module: torch.nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        side.wait_stream(torch.cuda.current_stream())
        output.record_stream(side)
        with torch.cuda.stream(side):
            torch.cuda._sleep(STALL)
            features.append(output.permute(0, 2, 3, 1).reshape(-1, 16))  # EARLIER
        if good:
            torch.cuda.current_stream().wait_stream(side)

    conv, relu = torch.nn.Conv2d(4, 16, 1, bias=False, device="cuda"), torch.nn.ReLU(inplace=True)
    conv.weight.fill_(-1)
    conv.register_forward_hook(collect)
    hidden = conv(torch.ones(8, 4, 64, 64, device="cuda"))
    relu(hidden)  # LATER
    torch.cuda.synchronize()
    return bool((features[0].cpu() == -4).all())


main(case)
