"""A server loads new weights while a request's autocast linear has yet to cast the old ones."""
import torch
from twin import STALL, main

serving = torch.cuda.Stream()


def case(good: bool) -> bool:
    layer = torch.nn.Linear(1024, 1024, bias=False, device="cuda")
    torch.nn.init.ones_(layer.weight)
    checkpoint = {"weight": torch.zeros(1024, 1024, device="cuda")}
    request = torch.ones(4, 16, 1024, device="cuda")
    serving.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(serving), torch.no_grad(), torch.autocast("cuda", torch.bfloat16):
        torch.cuda._sleep(STALL)
        answer = layer(request)  # EARLIER
    if good:
        torch.cuda.current_stream().wait_stream(serving)
    layer.load_state_dict(checkpoint)  # LATER
    torch.cuda.synchronize()
    return bool((answer.cpu() == 1024).all())


main(case)
