"""The bridge to PyTorch: its models on opyard's kernels, and opyard's operators in its programs."""

import importlib.util
import json
import tempfile

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError(
        "opyard.torch needs PyTorch, which this Python does not have. Try `pip install torch`.", name="torch"
    )

from ..views import Snapshot, load_snapshot
from ._export import export
from ._mode import Mode
from ._offer import Offer, offer
from ._report import Report

__all__ = ["Mode", "Offer", "Report", "export", "offer", "take_snapshot"]


def take_snapshot() -> Snapshot:
    """PyTorch's registry as it is now, for the functions of `opyard.views`."""
    from .snapshot import Registry  # Not before: `python -m opyard.torch.snapshot` must be its first import.

    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(Registry().snapshot(), file)
        file.flush()
        return load_snapshot(file.name)
