"""Correct GPT-2 training whose saved activations go to pinned memory on one stream and come back on another."""
import torch
from transformers import GPT2Config, GPT2LMHeadModel

Saved = torch.Tensor | tuple[torch.Tensor, torch.cuda.Event]

config = GPT2Config(vocab_size=2048, n_positions=256, n_embd=256, n_layer=3, n_head=4, bos_token_id=0, eos_token_id=0)
model = GPT2LMHeadModel(config).cuda().train()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
resident = {weight.untyped_storage().data_ptr() for weight in model.parameters()}
download, upload = torch.cuda.Stream(), torch.cuda.Stream()


def pack(tensor: torch.Tensor) -> Saved:
    tensor = tensor.detach()
    worth_moving = tensor.is_cuda and tensor.is_contiguous() and tensor.numel() >= 1 << 16
    if not worth_moving or tensor.untyped_storage().data_ptr() in resident:
        return tensor
    host = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    download.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(download):
        host.copy_(tensor, non_blocking=True)
    tensor.record_stream(download)
    return host, download.record_event()


def unpack(saved: Saved) -> torch.Tensor:
    if isinstance(saved, torch.Tensor):
        return saved
    host, downloaded = saved
    compute = torch.cuda.current_stream()
    upload.wait_event(downloaded)
    with torch.cuda.stream(upload):
        tensor = host.to("cuda", non_blocking=True)
    compute.wait_stream(upload)
    tensor.record_stream(compute)
    return tensor


for length in (128, 192, 64, 256):
    tokens = torch.randint(config.vocab_size, (4, length), device="cuda")
    with torch.autograd.graph.saved_tensors_hooks(pack, unpack):
        loss = model(input_ids=tokens, labels=tokens, use_cache=False).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()

torch.cuda.synchronize()
assert loss.isfinite()
print("ok")
