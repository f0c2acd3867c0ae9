"""Correct inference on two streams at once through one model: convolutions, norms in eval mode and a cuDNN LSTM."""
import torch
from torch import nn


class LineReader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 32, 3, padding=1),
            nn.BatchNorm2d(32),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
            nn.Conv2d(32, 32, 3, padding=1, groups=32),
            nn.InstanceNorm2d(32, affine=True),
            nn.ConvTranspose2d(32, 64, 2, stride=2),
            nn.GroupNorm(8, 64),
            nn.SiLU(inplace=True),
        )
        self.columns = nn.BatchNorm1d(64)
        self.sequence = nn.LSTM(64, 128, num_layers=2, bidirectional=True, batch_first=True)
        self.letters = nn.Linear(256, 80)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        columns = self.columns(self.features(images).mean(dim=2))
        return self.letters(self.sequence(columns.transpose(1, 2))[0]).log_softmax(dim=-1)


@torch.inference_mode()
def serve(model: nn.Module, streams: list[torch.cuda.Stream]) -> None:
    images = torch.randn(8, 4, 3, 32, 64, device="cuda")
    results = torch.empty(4, 8, 64, 80, device="cuda")
    for stream in streams:
        stream.wait_stream(torch.cuda.current_stream())
    for index, batch in enumerate(images):
        with torch.cuda.stream(streams[index % 2]):
            results[:, index].copy_(model(batch))
    for stream in streams:
        torch.cuda.current_stream().wait_stream(stream)
    expected = torch.stack([model(batch) for batch in images], dim=1)
    torch.testing.assert_close(results, expected, atol=2e-2, rtol=2e-2)


reader, lanes = LineReader().cuda().eval(), [torch.cuda.Stream(), torch.cuda.Stream(priority=-1)]
for _ in range(2):
    serve(reader, lanes)
print("ok")
