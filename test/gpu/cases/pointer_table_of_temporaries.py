"""pyg-team/pyg-lib#290: a grouped kernel's table of addresses names contiguous() copies, gone by the launch."""
import torch
import triton
import triton.language as tl
from twin import main

SIDE = 1024


@triton.jit
def first_rows(table, out, SIDE: tl.constexpr):
    group, columns = tl.program_id(0), tl.arange(0, SIDE)
    matrix = tl.load(table + group).to(tl.pointer_type(tl.float32))
    tl.store(out + group * SIDE + columns, tl.load(matrix + columns))


def case(good: bool) -> bool:
    weights = [torch.full((SIDE, SIDE), float(i), device="cuda").t() for i in range(4)]
    out = torch.zeros(4, SIDE, device="cuda")
    addresses, kept = [], []
    for weight in weights:
        dense = weight.contiguous()  # EARLIER
        addresses.append(dense.data_ptr())
        if good:
            kept.append(dense)
        del dense
    table = torch.tensor(addresses, device="cuda")
    first_rows[(4,)](table, out, SIDE)  # LATER
    return out[:, 0].tolist() == [0, 1, 2, 3]


main(case)
