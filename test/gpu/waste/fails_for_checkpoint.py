"""Under a limit, a checkpoint that is still on the GPU leaves no room for the first step."""
import torch
from waste import language_model, limit, main, tokens


def program(good: bool) -> None:
    limit(1250 << 20)
    model = language_model()
    checkpoint = {name: value.clone() for name, value in model.state_dict().items()}  # WASTED
    model.load_state_dict(checkpoint)
    if good:
        del checkpoint
    batch = tokens(1024)
    torch.nn.functional.cross_entropy(model(batch), batch).backward()


main(program)
