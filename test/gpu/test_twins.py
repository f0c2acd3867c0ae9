"""For `pytest --memlane` on a GPU: each `bad` twin should fail with its finding, and each `good` one pass."""

import runpy
import sys
from pathlib import Path

import pytest
import torch

CASES = Path(__file__).parent / "cases"
TWINS = ["torch_side_reader", "torch_missing_wait", "torch_graph_stale", "torch_pinned_alias", "cupy_pool"]


@pytest.mark.parametrize("twin", ["bad", "good"])
@pytest.mark.parametrize("case", TWINS)
def test_twin(case, twin, monkeypatch):
    monkeypatch.syspath_prepend(CASES)
    monkeypatch.setattr(sys, "argv", [case, twin])
    runpy.run_path(str(CASES / f"{case}.py"), run_name="__main__")


@pytest.mark.memlane(max_allocated="64MiB")
@pytest.mark.parametrize("mebibytes", [pytest.param(65, id="bad"), pytest.param(64, id="good")])
def test_budget(mebibytes):
    torch.zeros(mebibytes << 20, dtype=torch.uint8, device="cuda")
