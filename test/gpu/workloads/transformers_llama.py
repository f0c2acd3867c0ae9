"""A correct transformers program: `transformers_llama.py train|generate`, on a small Llama with random weights."""

import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

config = LlamaConfig(
    vocab_size=4096, hidden_size=256, intermediate_size=704, num_hidden_layers=2, num_attention_heads=4
)
model = LlamaForCausalLM(config).cuda()

if sys.argv[1] == "train":
    model.gradient_checkpointing_enable()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    for length in (96, 160, 64, 128):
        tokens = torch.randint(config.vocab_size, (4, length)).pin_memory().to("cuda", non_blocking=True)
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
    print("loss", loss.item())
else:
    model.eval().to(torch.bfloat16)
    prompt = torch.randint(config.vocab_size, (2, 32)).cuda()
    for options in ({"do_sample": True, "top_p": 0.9}, {"num_beams": 2}):
        print(model.generate(prompt, max_new_tokens=6, pad_token_id=0, **options).shape)
