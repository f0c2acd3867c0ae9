"""A graph holds a linear layer's bias as a cuBLASLt epilogue pointer; loading with assign=True releases that bias."""
import torch
from torch import nn
from twin import main

CAPTURE = torch.cuda.Stream()


class GraphedHead:
    def __init__(self) -> None:
        self.layer = nn.Linear(1024, 1024, device="cuda", dtype=torch.bfloat16)
        self.features = torch.zeros(256, 1024, device="cuda", dtype=torch.bfloat16)
        self.graph = torch.cuda.CUDAGraph()
        CAPTURE.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(CAPTURE):
            self.layer(self.features)
        torch.cuda.synchronize()
        with torch.cuda.graph(self.graph, stream=CAPTURE):
            self.logits = self.layer(self.features)  # EARLIER

    def __call__(self) -> torch.Tensor:
        self.graph.replay()  # LATER
        return self.logits


@torch.no_grad()
def case(good: bool) -> bool:
    head = GraphedHead()
    calibrated = {"bias": torch.full((1024,), 2.0, device="cuda", dtype=torch.bfloat16)}
    head.layer.load_state_dict(calibrated, strict=False, assign=not good)
    logits = head()
    torch.cuda.synchronize()
    return bool((logits == 2).all())


main(case)
