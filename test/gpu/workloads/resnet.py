"""Correct training of a ResNet-50 under autocast, from a pinning DataLoader."""

import torch
import torchvision

images = torch.utils.data.TensorDataset(torch.randn(32, 3, 96, 96), torch.randint(1000, (32,)))
model = torchvision.models.resnet50().cuda().to(memory_format=torch.channels_last)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
for batch, labels in torch.utils.data.DataLoader(images, batch_size=8, pin_memory=True):
    with torch.autocast("cuda", torch.bfloat16):
        logits = model(batch.cuda(non_blocking=True))
        loss = torch.nn.functional.cross_entropy(logits, labels.cuda(non_blocking=True))
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print("loss", loss.item())
