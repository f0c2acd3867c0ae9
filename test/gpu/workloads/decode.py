"""Token-by-token decoding with a small Llama and its cache: `decode.py [TOKENS]`. It has no memory hazard."""
import sys

import torch
from transformers import LlamaConfig, LlamaForCausalLM

tokens = int(sys.argv[1]) if len(sys.argv) > 1 else 8
config = LlamaConfig(
    vocab_size=8192, hidden_size=512, intermediate_size=1408, num_hidden_layers=12, num_attention_heads=8
)
model = LlamaForCausalLM(config).to("cuda", torch.bfloat16).eval()
# cuDNN's attention would compile a kernel for each new length.
torch.backends.cuda.enable_cudnn_sdp(False)

latest, cache, text = torch.randint(8192, (1, 32), device="cuda"), None, []
with torch.inference_mode():
    for _ in range(tokens):
        output = model(latest, past_key_values=cache, use_cache=True)
        cache = output.past_key_values
        latest = torch.multinomial(output.logits[:, -1].float().softmax(-1), 1)
        text.append(latest.item())
print(f"tokens={len(text)}")
