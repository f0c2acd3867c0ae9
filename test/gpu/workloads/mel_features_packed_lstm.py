"""A torchaudio front end runs one batch ahead of a packed bidirectional LSTM that trains with CTC."""
import torch
import torch.nn.functional as F
import torchaudio
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

torch.manual_seed(0)
main, front = torch.cuda.current_stream(), torch.cuda.Stream()
mel = torchaudio.transforms.MelSpectrogram(n_fft=400, hop_length=160, n_mels=40).cuda()
lstm = torch.nn.LSTM(40, 64, num_layers=2, dropout=0.1, bidirectional=True, device="cuda")
head = torch.nn.Linear(128, 12, device="cuda")
optimizer = torch.optim.Adam([*lstm.parameters(), *head.parameters()], lr=3e-3)
audio = torch.randn(4, 8000) * 0.1
frames, spelled = torch.tensor([40, 51, 33, 47]), torch.tensor([5, 6, 4, 6])
targets = torch.randint(1, 12, (4, 6), device="cuda")


def extract() -> torch.Tensor:
    return mel(audio.pin_memory().to("cuda", non_blocking=True)).log1p().permute(2, 0, 1)


reference = extract()
front.wait_stream(main)
with torch.cuda.stream(front):
    upcoming = extract()
losses, errors = [], []
for _ in range(20):
    main.wait_stream(front)
    features = upcoming
    features.record_stream(main)
    with torch.cuda.stream(front):
        upcoming = extract()
    hidden, _ = pad_packed_sequence(lstm(pack_padded_sequence(features, frames, enforce_sorted=False))[0])
    loss = F.ctc_loss(head(hidden).log_softmax(-1), targets, frames, spelled)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    losses.append(loss.detach())
    errors.append((features - reference).abs().max())
torch.cuda.synchronize()
assert torch.stack(errors).max() < 1e-3 and losses[-1] < losses[0]
print("ok")
