"""A ranker relies on a transitive wait through a middle stream, which waited before layer_norm was queued."""
import torch
import torch.nn.functional as F
from twin import STALL, main

ENCODE, RELAY, RANK = (torch.cuda.Stream() for _ in range(3))


def case(good: bool) -> bool:
    hidden = torch.randn(512, 768, device="cuda")
    ENCODE.wait_stream(torch.cuda.current_stream())
    if not good:
        RELAY.wait_stream(ENCODE)
    with torch.cuda.stream(ENCODE):
        torch.cuda._sleep(STALL)
        scores = F.layer_norm(hidden, (768,))  # EARLIER
    if good:
        RELAY.wait_stream(ENCODE)
    with torch.cuda.stream(RELAY):
        magnitude = hidden.abs()
    RANK.wait_stream(RELAY)
    with torch.cuda.stream(RANK):
        best = scores.topk(4, dim=1).values  # LATER
    torch.cuda.synchronize()
    return torch.equal(best, scores.topk(4, dim=1).values) and bool((magnitude >= 0).all())


main(case)
