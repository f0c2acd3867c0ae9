"""A correct input pipeline: workers forked after CUDA starts, a pinning thread, and copies on a side stream."""

import torch
from torch.utils.data import DataLoader, TensorDataset

model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(7200, 10))
model.cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
images = TensorDataset(torch.randn(192, 3, 32, 32), torch.randint(10, (192,)))
loader = DataLoader(images, batch_size=16, shuffle=True, num_workers=2, pin_memory=True)
main, copy = torch.cuda.current_stream(), torch.cuda.Stream()

for _ in range(2):
    for pinned in loader:
        with torch.cuda.stream(copy):
            batch, labels = (tensor.to("cuda", non_blocking=True) for tensor in pinned)
        main.wait_stream(copy)
        for tensor in (batch, labels):
            tensor.record_stream(main)
        loss = torch.nn.functional.cross_entropy(model(batch), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
print("loss", loss.item())
