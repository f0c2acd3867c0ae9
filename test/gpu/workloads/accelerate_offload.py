"""Correct accelerate offloading: weights visit the GPU layer by layer on one stream, and model by model on another."""

import torch
from accelerate import cpu_offload, cpu_offload_with_hook
from torch import nn
from transformers import LlamaConfig, LlamaModel

device = torch.device("cuda", 0)
config = LlamaConfig(
    vocab_size=2048, hidden_size=256, intermediate_size=512, num_hidden_layers=3, num_attention_heads=4
)
encoder = cpu_offload(LlamaModel(config).eval(), execution_device=device)
refiner, refiner_hook = cpu_offload_with_hook(nn.Sequential(nn.Linear(256, 1024), nn.GELU()), device)
head, head_hook = cpu_offload_with_hook(nn.Linear(1024, 10), device, prev_module_hook=refiner_hook)
main, scoring = torch.cuda.current_stream(), torch.cuda.Stream()
scores = torch.empty(5, 10, pin_memory=True)

with torch.no_grad():
    for request, row in enumerate(scores):
        tokens = torch.randint(config.vocab_size, (2, 32 + 16 * request), device=device)
        hidden = encoder(input_ids=tokens, use_cache=False).last_hidden_state
        scoring.wait_stream(main)
        hidden.record_stream(scoring)
        with torch.cuda.stream(scoring):  # These two models' weights come, work and go on this stream alone.
            row.copy_(head(refiner(hidden)).mean((0, 1)), non_blocking=True)
            head_hook.offload()
scoring.synchronize()
print(scores.argmax(1).tolist())
