"""Correct transformers generation with a static cache, whose decoding step is compiled and replayed as a graph."""

import torch
from transformers import CompileConfig, LlamaConfig, LlamaForCausalLM

config = LlamaConfig(vocab_size=512, hidden_size=128, intermediate_size=256, num_hidden_layers=1, num_attention_heads=2)
model = LlamaForCausalLM(config).to("cuda", torch.bfloat16).eval()
for _ in range(2):
    prompt = torch.randint(3, config.vocab_size, (2, 16)).pin_memory().to("cuda", non_blocking=True)
    tokens = model.generate(
        prompt,
        attention_mask=torch.ones_like(prompt),
        min_new_tokens=8,
        max_new_tokens=8,
        do_sample=False,
        pad_token_id=0,
        cache_implementation="static",
        compile_config=CompileConfig(mode="reduce-overhead"),
    )
    print(tokens[:, -8:].tolist())
