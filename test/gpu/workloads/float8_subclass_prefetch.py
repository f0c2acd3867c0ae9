"""A side stream quantizes weights into a float8 wrapper subclass, whose scales are neighbours in one buffer."""
from typing import Any

import torch

LAYERS, SIZE = 16, 256


class Float8Weight(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, payload: torch.Tensor, scale: torch.Tensor) -> "Float8Weight":
        self = torch.Tensor._make_wrapper_subclass(cls, payload.shape, dtype=torch.float32, device=payload.device)
        self.payload, self.scale = payload, scale
        return self

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        assert func is torch.ops.aten.mm.default, func
        x, weight = args
        return torch._scaled_mm(x.to(torch.float8_e4m3fn), weight.payload, one, weight.scale, out_dtype=torch.float32)


torch.manual_seed(0)
main, quantizer = torch.cuda.current_stream(), torch.cuda.Stream()
masters = torch.randint(-4, 5, (LAYERS, SIZE, SIZE), device="cuda").float()
x = torch.randint(-1, 2, (64, SIZE), device="cuda").float()
# cuBLASLt wants each scale aligned to 16 bytes.
one, scales = torch.ones((), device="cuda"), torch.zeros(LAYERS, 4, device="cuda")
quantizer.wait_stream(main)

outputs = []
for layer, master in enumerate(masters):
    with torch.cuda.stream(quantizer):
        scale = torch.div(master.abs().amax(), 256, out=scales[layer, 0])
        weight = Float8Weight((master / scale).to(torch.float8_e4m3fn).t(), scale)
    main.wait_stream(quantizer)
    weight.payload.record_stream(main)
    outputs.append(torch.mm(x, weight))
torch.testing.assert_close(torch.stack(outputs), x @ masters.mT, atol=0.5, rtol=1e-2)
print("ok")
