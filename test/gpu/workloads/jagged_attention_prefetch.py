"""Jagged batches are uploaded on a side stream; record_stream on their components protects the nested tensor."""
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

HEADS, WIDTH = 4, 32
torch.manual_seed(0)
main, loader = torch.cuda.current_stream(), torch.cuda.Stream()


def upload(tokens: torch.Tensor, lengths: list[int]) -> torch.Tensor:
    with torch.cuda.stream(loader):
        values = tokens.pin_memory().to("cuda", non_blocking=True)
        offsets = torch.tensor([0, *accumulate(lengths)]).pin_memory().to("cuda", non_blocking=True)
        batch = torch.nested.nested_tensor_from_jagged(
            values, offsets, min_seqlen=min(lengths), max_seqlen=max(lengths)
        )
    main.wait_stream(loader)
    values.record_stream(main)
    offsets.record_stream(main)
    return batch


def attend(tokens: torch.Tensor) -> torch.Tensor:
    heads = tokens.unflatten(-1, (HEADS, WIDTH)).transpose(1, 2)
    return F.scaled_dot_product_attention(heads, heads, heads).transpose(1, 2)


results = []
for _ in range(12):
    lengths = torch.randint(16, 200, (6,)).tolist()
    tokens = torch.randn(sum(lengths), HEADS * WIDTH).half()
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        results.append((tokens, lengths, attend(upload(tokens, lengths).tanh()).values()))
for tokens, lengths, result in results:
    expected = torch.cat([attend(part[None].float().tanh())[0] for part in tokens.split(lengths)])
    torch.testing.assert_close(result.cpu().float(), expected, atol=2e-2, rtol=2e-2)
print("ok")
