"""timm's PrefetchLoader refills a batch's block while the backward pass may still read it. Prints the head's bias."""

import random
import sys

import timm
import torch
from timm.data.loader import PrefetchLoader
from torch.utils.data import DataLoader, TensorDataset

random.seed(0)
torch.manual_seed(0)
data = TensorDataset(torch.randint(0, 255, (192, 3, 64, 64), dtype=torch.uint8), torch.randint(0, 10, (192,)))
loader = PrefetchLoader(DataLoader(data, 32, num_workers=2, pin_memory=True), re_prob=0.5, device=torch.device("cuda"))
model = timm.create_model("resnet10t", num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
losses = []
for images, target in loader:
    if sys.argv[1] == "good":
        images.record_stream(torch.cuda.current_stream())
        target.record_stream(torch.cuda.current_stream())
    loss = torch.nn.functional.cross_entropy(model(images), target)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.detach())
print("losses:", [round(each.item(), 4) for each in losses])
print("values:", model.fc.bias.tolist())
