"""Correct pipeline-parallel training: three stages, a stream each, pass micro-batches forward and gradients back."""
from collections import deque
from dataclasses import dataclass

import torch
from torch import nn


@dataclass
class Message:
    tensor: torch.Tensor
    ready: torch.cuda.Event

    @classmethod
    def send(cls, tensor: torch.Tensor) -> "Message":
        return cls(tensor.detach(), torch.cuda.current_stream().record_event())

    def receive(self) -> torch.Tensor:
        self.ready.wait()
        self.tensor.record_stream(torch.cuda.current_stream())
        return self.tensor


class Stage:
    def __init__(self) -> None:
        self.stream = torch.cuda.Stream()
        self.in_flight: deque[tuple[torch.Tensor, torch.Tensor]] = deque()
        with torch.cuda.stream(self.stream):
            self.layers = nn.Sequential(nn.LayerNorm(512), nn.Linear(512, 1024), nn.GELU(), nn.Linear(1024, 512)).cuda()
        self.optimizer = torch.optim.SGD(self.layers.parameters(), lr=1e-2, momentum=0.9)

    def forward(self, message: Message) -> Message:
        with torch.cuda.stream(self.stream):
            inputs = message.receive().requires_grad_()
            outputs = inputs + self.layers(inputs)
            self.in_flight.append((inputs, outputs))
            return Message.send(outputs)

    def backward(self, message: Message) -> Message:
        with torch.cuda.stream(self.stream):
            inputs, outputs = self.in_flight.popleft()
            outputs.backward(message.receive())
            return Message.send(inputs.grad)

    def update(self) -> None:
        with torch.cuda.stream(self.stream):
            self.optimizer.step()
            self.optimizer.zero_grad()


def finish(output: Message) -> torch.Tensor:
    prediction = output.receive()
    message = Message.send(2 * prediction / prediction.numel())
    for stage in reversed(stages):
        message = stage.backward(message)
    return prediction.square().mean()


stages, losses = [Stage() for _ in range(3)], []
for _ in range(4):
    waiting: deque[Message] = deque()
    for micro_batch in torch.randn(6 * 128, 512, device="cuda").chunk(6):
        travelling = Message.send(micro_batch)
        for each in stages:
            travelling = each.forward(travelling)
        waiting.append(travelling)
        if len(waiting) == len(stages):
            losses.append(finish(waiting.popleft()))
    while waiting:
        losses.append(finish(waiting.popleft()))
    for each in stages:
        each.update()

torch.cuda.synchronize()
assert torch.stack(losses).isfinite().all()
print("ok")
