"""Runs an exported program beside its model.

`torch.export` calls the model on stand-ins for tensors and sizes. It does not see state in an attribute,
a seed, or a test of a value's type, and would give a graph that computes something else.
"""

from collections.abc import Callable, Sequence
from typing import Any

from torch.utils._pytree import tree_leaves

import torch

from .._errors import ArgumentError
from ._model_state import ModelState

Run = Callable[..., Any]


def _varied(example: Any, shift: float) -> Any:
    """An example of zeros would hide a running sum. This keeps probabilities within their range."""
    return example / 2 + shift if torch.is_tensor(example) and example.is_floating_point() else example


def _cloned(values: Any) -> list[Any]:
    return [value.detach().clone() if torch.is_tensor(value) else value for value in tree_leaves(values)]


def _is_close(a: Any, b: Any) -> bool:
    """Both ran on PyTorch's kernels, though a library may take a faster path when it is not exported."""
    if not torch.is_tensor(a) or not torch.is_tensor(b):
        return repr(a) == repr(b)
    if (
        (a.shape, a.dtype) != (b.shape, b.dtype)
        or not (a.is_floating_point() or a.is_complex())
        or not a.numel()
    ):
        return a.dtype == b.dtype and bool(torch.equal(a, b))
    tolerance = max(1e-3, 4 * torch.finfo(a.dtype).eps)
    a, b = (x.to(torch.complex128 if x.is_complex() else torch.float64) for x in (a, b))
    largest = a.abs().nan_to_num(0, 0, 0).max().item()
    return bool(torch.allclose(a, b, 0, tolerance * largest, equal_nan=True))


def _agree(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return len(first) == len(second) and all(map(_is_close, first, second))


class Trials:
    """Runs that each start from the model as it is now."""

    def __init__(self, model: Run) -> None:
        self._copies: list[tuple[Any, Any]] = []
        self.state = ModelState(
            model, lambda tensor: self._copies.append((tensor.detach(), tensor.detach().clone()))
        )
        self.changed: list[str] = []

    def results(self, run: Run, calls: Sequence[Sequence[Any]]) -> list[Any]:
        try:
            with self.state, torch.no_grad(), torch.random.fork_rng(devices=[]):
                torch.rand(1, device="cpu")  # So that it shows if the model sets the seed that there is.
                return [leaf for inputs in calls for leaf in _cloned(run(*_cloned(inputs)))]
        finally:
            self.changed += self.state.changes()
            self.state.restore()
            for tensor, copy in self._copies:
                # Memory that is mapped from a file may be read-only.
                if tensor.layout == torch.strided and not torch.equal(tensor, copy):
                    tensor.copy_(copy)


def check_export(model: Run, eager: Run, exported: Run, examples: Sequence[Any]) -> None:
    """Raises ArgumentError if the two differ. `eager` calls `model` on the inputs that `exported` takes."""
    trials = Trials(model)
    calls = [examples]
    expected = trials.results(eager, calls)
    if trials.changed:  # Only more calls can tell state from a cache, or from a note that is never read.
        calls = [[_varied(example, shift) for example in examples] for shift in (0.5, 0.25)]
        try:
            got = trials.results(exported, calls)
        except Exception:  # It holds for the example's branch alone.
            calls = [examples, examples]
            got = trials.results(exported, calls)
        expected = trials.results(eager, calls)
    else:
        got = trials.results(exported, calls)
    # Results that are not initialised, or that a plugin draws, cannot be compared.
    if _agree(expected, got) or not _agree(expected, trials.results(eager, calls)):
        return
    buffers = dict(model.named_buffers(remove_duplicate=False)) if isinstance(model, torch.nn.Module) else {}
    if attributes := [name for name in trials.changed if name not in buffers]:
        raise ArgumentError(
            f"export: the model updates '{attributes[0]}', which a graph cannot keep between its runs. "
            "Make it a buffer of the exported Module, or take it as an argument and return the new value."
        )
    raise ArgumentError(
        "export: what torch.export made of the model gives other results than the model does. It may seed a "
        "generator, test the type of a tensor, or return a buffer that it has replaced."
    )
