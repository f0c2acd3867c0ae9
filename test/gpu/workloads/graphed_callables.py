"""Correct training of two graphed modules that share a pool, with an eager LSTM between them and a prefetch stream."""

import torch
from torch import nn

SHAPE = (16, 32, 128)
encoder = nn.Sequential(nn.Linear(128, 512), nn.GELU(), nn.Dropout(0.1), nn.Linear(512, 128)).cuda()
decoder = nn.Sequential(nn.LayerNorm(128), nn.Linear(128, 128)).cuda()
recurrent = nn.LSTM(128, 128, num_layers=2, dropout=0.1, batch_first=True).cuda()
samples = ((torch.randn(SHAPE, device="cuda"),), (torch.randn(SHAPE, device="cuda", requires_grad=True),))
encoder, decoder = torch.cuda.make_graphed_callables((encoder, decoder), samples)
optimizer = torch.optim.Adam([*encoder.parameters(), *recurrent.parameters(), *decoder.parameters()])
main, uploads = torch.cuda.current_stream(), torch.cuda.Stream()

for _ in range(8):
    with torch.cuda.stream(uploads):
        batch = torch.randn(SHAPE).pin_memory().to("cuda", non_blocking=True)
    main.wait_stream(uploads)
    batch.record_stream(main)
    states, _ = recurrent(encoder(batch))
    loss = nn.functional.mse_loss(decoder(states), batch)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
print("loss", loss.item())
