"""Correct timm training of a ResNet and a vision transformer, whose loader prefetches on a side stream."""

import timm
import timm.utils
import torch
from timm.data.loader import PrefetchLoader
from torch.utils.data import DataLoader, TensorDataset

images = TensorDataset(torch.randint(256, (64, 3, 64, 64), dtype=torch.uint8), torch.randint(10, (64,)))
loader = PrefetchLoader(DataLoader(images, batch_size=16, pin_memory=True))

for name, options in (("resnet10t", {}), ("vit_tiny_patch16_224", {"img_size": 64, "depth": 2})):
    model = timm.create_model(name, num_classes=10, **options).to("cuda", memory_format=torch.channels_last)
    average = timm.utils.ModelEmaV3(model)
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)
    scaler = torch.amp.GradScaler()
    for batch, labels in loader:
        with torch.autocast("cuda", torch.float16):
            loss = torch.nn.functional.cross_entropy(model(batch), labels)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        average.update(model)
    print(name, loss.item())
