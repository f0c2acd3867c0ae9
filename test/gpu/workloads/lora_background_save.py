"""Correct LoRA training with gradient checkpointing, whose adapters are saved on a side stream during each step."""

import torch
from peft import LoraConfig, get_peft_model
from transformers import LlamaConfig, LlamaForCausalLM

config = LlamaConfig(
    vocab_size=2048, hidden_size=256, intermediate_size=512, num_hidden_layers=3, num_attention_heads=4
)
base = LlamaForCausalLM(config)
base.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
model = get_peft_model(base, LoraConfig(r=8, lora_dropout=0.1, target_modules=["q_proj", "v_proj"])).cuda().train()
adapters = [parameter for parameter in model.parameters() if parameter.requires_grad]
saved = [torch.empty(adapter.shape, pin_memory=True) for adapter in adapters]
optimizer = torch.optim.AdamW(adapters, foreach=True)
main, saver = torch.cuda.current_stream(), torch.cuda.Stream()

for length in (64, 128, 96, 160, 64, 128):
    # The saver and both passes only read the adapters, so they may overlap. The optimizer waits.
    saver.wait_stream(main)
    with torch.cuda.stream(saver):
        for host, adapter in zip(saved, adapters, strict=True):
            host.copy_(adapter.detach(), non_blocking=True)
    tokens = torch.randint(config.vocab_size, (4, length)).pin_memory().to("cuda", non_blocking=True)
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(input_ids=tokens, labels=tokens, use_cache=False).loss
    loss.backward()
    torch.nn.utils.clip_grad_norm_(adapters, 1.0)
    main.wait_stream(saver)
    optimizer.step()
    optimizer.zero_grad()
saver.synchronize()
print("saved norm", sum(host.norm().item() for host in saved), "loss", loss.item())
