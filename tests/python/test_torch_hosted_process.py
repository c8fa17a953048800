"""A hosted library in a process that has PyTorch too."""

from pathlib import Path

import pytest

pytest.importorskip("torch")
pytestmark = pytest.mark.torch

WHEELS = Path(__file__).parents[2] / "build/wheels"
LIBRARY = str(WHEELS / "torchvision/_C_stable.so")

OURS = f"plugin = opyard.load_plugin({LIBRARY!r})"
THEIRS = f"import torch; torch.ops.load_library({LIBRARY!r})"
THEIRS_GLOBALLY = (
    "import ctypes, torch; ctypes.CDLL(torch.__path__[0] + '/lib/libtorch_cpu.so', ctypes.RTLD_GLOBAL); "
    f"ctypes.CDLL({LIBRARY!r}, ctypes.RTLD_GLOBAL)"
)


@pytest.mark.parametrize(
    ("first", "second"), [(OURS, THEIRS), (THEIRS_GLOBALLY, OURS)], ids=["ours", "theirs"]
)
def test_each_has_its_own_operators_whichever_came_first(run_script, first, second):
    output = run_script(f"""
        {first}
        {second}
        boxes = torch.tensor([[0.0, 0, 2, 2], [0, 0, 2, 2.1], [5, 5, 6, 6]])
        scores = torch.tensor([0.1, 0.9, 0.5])
        print(opyard.ops.torchvision.nms(opyard.from_dlpack(boxes), opyard.from_dlpack(scores), 0.5).tolist())
        plugin.unload()
        print(torch.ops.torchvision.nms(boxes, scores, 0.5).tolist())

        import opyard.torch
        plugin.reload()
        with opyard.torch.Mode(strict=True) as mode:
            print(torch.ops.torchvision.nms(boxes, scores, 0.5).tolist(), list(mode.report.opyard))
    """)
    assert output == "[1, 2]\n[1, 2]\n[1, 2] ['torchvision::nms']\n"
