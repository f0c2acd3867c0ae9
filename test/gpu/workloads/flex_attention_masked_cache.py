"""Compiled flex_attention gets a whole cache but reads only its prefix, while another stream uploads the rest."""
import os

os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"

import torch  # noqa: E402
import torch.nn.functional as F  # noqa: E402
from torch.nn.attention.flex_attention import create_block_mask, flex_attention  # noqa: E402

HEADS, QUERIES, PREFIX, LENGTH, WIDTH = 4, 256, 512, 1024, 64


def in_prefix(batch: torch.Tensor, head: torch.Tensor, query: torch.Tensor, key: torch.Tensor) -> torch.Tensor:
    return key < PREFIX


torch.manual_seed(0)
main, loader = torch.cuda.current_stream(), torch.cuda.Stream()
query = torch.randn(1, HEADS, QUERIES, WIDTH, dtype=torch.half, device="cuda")
keys, values = (torch.randn(1, HEADS, LENGTH, WIDTH, dtype=torch.half, device="cuda") for _ in range(2))
tails = torch.randn(4, 1, HEADS, LENGTH - PREFIX, WIDTH).half().pin_memory()
# PREFIX is a multiple of the mask's block size, so no block of the tail is loaded.
mask = create_block_mask(in_prefix, None, None, QUERIES, LENGTH, device="cuda")
attend = torch.compile(flex_attention, dynamic=False)
outputs = [attend(query, keys, values, block_mask=mask)]

loader.wait_stream(main)
for tail in tails:
    with torch.cuda.stream(loader):
        keys[:, :, PREFIX:].copy_(tail, non_blocking=True)
        values[:, :, PREFIX:].copy_(tail, non_blocking=True)
    outputs.append(attend(query, keys, values, block_mask=mask))
main.wait_stream(loader)

expected = F.scaled_dot_product_attention(query.float(), keys[:, :, :PREFIX].float(), values[:, :, :PREFIX].float())
for output in outputs:
    torch.testing.assert_close(output.float(), expected, atol=1e-2, rtol=1e-2)
assert torch.equal(keys[:, :, PREFIX:].cpu(), tails[-1])
print("ok")
