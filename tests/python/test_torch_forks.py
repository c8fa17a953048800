"""PyTorch and opyard share one OpenMP runtime, whose threads a fork leaves behind."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("torch")
pytestmark = pytest.mark.torch

PROGRAM = """
import os, signal, torch

def in_torch():
    return torch.ones(1 << 20).add(1).sum().item() == 2 << 20

def in_opyard():
    import opyard
    return opyard.ops.aten.ones([1 << 20]).sum().item() == 1 << 20

def in_child(work):
    if os.fork() == 0:
        signal.alarm(60)
        os._exit(0 if work() else 1)
    return os.wait()[1] == 0

assert in_torch()
assert in_child(lambda: in_opyard() and in_child(in_opyard)), "imported after the fork"
assert in_opyard()
assert in_child(lambda: in_opyard() and in_torch()), "imported before the fork"
assert in_torch() and in_opyard()
"""


def test_a_child_runs_kernels_after_pytorch_has_used_threads() -> None:
    subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | {"OMP_NUM_THREADS": "2"}, check=True)
