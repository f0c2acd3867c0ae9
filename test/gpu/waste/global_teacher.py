"""A script's global keeps a model that was needed only for the first targets."""
import sys

import torch
from waste import language_model, tokens

torch.set_grad_enabled(False)
teacher = language_model()  # WASTED
targets = teacher(tokens(512)).argmax(-1)
if sys.argv[1] == "good":
    del teacher
student = language_model(2)
for _ in range(4):
    student(tokens()).argmax(-1).cpu()
print(f"peak={torch.cuda.max_memory_allocated()}")
