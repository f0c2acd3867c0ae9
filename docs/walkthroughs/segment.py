import torch
from torch import nn

torch.manual_seed(0)
model = nn.Conv2d(3, 8, 3, padding=1).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
copies = torch.cuda.Stream()
host_images = torch.rand(16, 3, 256, 256).pin_memory()
host_labels = torch.randint(8, (16, 256, 256)).pin_memory()
host_labels[:, :8] = -100  # ignored pixels


def upload(tensor):
    with torch.cuda.stream(copies):
        on_gpu = tensor.to("cuda", non_blocking=True)
    torch.cuda.current_stream().wait_stream(copies)
    return on_gpu


def load_images():
    images = upload(host_images)
    return images - 0.5


for step in range(6):
    scores = model(load_images())
    loss = nn.functional.cross_entropy(scores, upload(host_labels))
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"step {step}: loss {loss.item():.4f}")
