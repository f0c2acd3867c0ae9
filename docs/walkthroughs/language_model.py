import torch
from torch import nn

# Makes any larger card stand for one of 8 GiB.
torch.cuda.set_per_process_memory_fraction(8 * 2**30 / torch.cuda.mem_get_info()[1])

model = nn.Sequential(nn.Embedding(65536, 256), nn.Linear(256, 65536)).cuda()
optimizer = torch.optim.AdamW(model.parameters())


def step(tokens):
    logits = model(tokens)
    loss = nn.functional.cross_entropy(logits, tokens)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()


for length in (4096, 2048, 6144, 4096, 8192):
    print(f"{length} tokens: loss {step(torch.randint(65536, (length,), device='cuda')):.3f}")
