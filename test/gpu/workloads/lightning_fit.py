"""A correct Lightning program: an LSTM classifier, trained and validated in mixed precision."""

import lightning
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.embed, self.lstm, self.head = nn.Embedding(512, 64), nn.LSTM(64, 64, 2, batch_first=True), nn.Linear(64, 4)

    def training_step(self, batch, _):
        tokens, labels = batch
        return nn.functional.cross_entropy(self.head(self.lstm(self.embed(tokens))[0][:, -1]), labels)

    def validation_step(self, batch, index):
        self.log("loss", self.training_step(batch, index))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


loader = DataLoader(TensorDataset(torch.randint(512, (64, 16)), torch.randint(4, (64,))), 16, pin_memory=True)
quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
trainer = lightning.Trainer(devices=1, max_epochs=2, precision="16-mixed", gradient_clip_val=1.0, **quiet)
trainer.fit(Classifier(), loader, loader)
print(trainer.callback_metrics)
