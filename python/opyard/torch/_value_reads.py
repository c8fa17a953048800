"""Exporting a model that reads a tensor's value, as `if x.sum() > 0` does.

The model runs once on the example. In the export each such read then gives what it gave there, and the graph
checks that it would again.
"""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch

Tensor = torch.Tensor
# The ways to read, each with how to make a tensor of just what is read.
_WAYS: list[tuple[tuple[object, ...], Callable[..., Any]]] = [
    ((Tensor.item, Tensor.__float__, Tensor.__index__), lambda x: x),
    ((Tensor.__bool__, Tensor.is_nonzero, torch.is_nonzero), lambda x: x.bool()),
    ((Tensor.__int__,), lambda x: x.long()),
    ((Tensor.equal, torch.equal), lambda x, y: (x == y).all() if x.shape == y.shape else None),
    ((Tensor.allclose, torch.allclose), lambda *args, **kwargs: torch.isclose(*args, **kwargs).all()),
]
READS = {function: as_tensor for functions, as_tensor in _WAYS for function in functions}


def _require(tensor: Any, value: Any, message: str) -> None:
    is_same = (tensor == value) | ((tensor != tensor) & (value != value))
    torch._assert_async(is_same.all(), message)


class ValueReads(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Its first `with` block notes the values, and each later one gives them again."""

    def __init__(self) -> None:
        super().__init__()
        self.values: dict[object, Any] = {}
        self._blocks = 0
        self._counts: Counter[object] = Counter()

    def __enter__(self) -> Any:
        self._blocks += 1
        self._counts.clear()
        return super().__enter__()

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func not in READS:
            return func(*args, **kwargs)
        caller = sys._getframe(1)
        # By its place in the code, since libraries leave out some reads while they are exported.
        place = caller.f_code, caller.f_lasti
        self._counts[place] += 1
        key = place, self._counts[place]
        if self._blocks == 1:
            return self.values.setdefault(key, func(*args, **kwargs))
        if key not in self.values:
            return func(*args, **kwargs)
        value = self.values[key]
        if (tensor := READS[func](*args, **kwargs)) is not None:
            _require(
                tensor,
                value,
                f"the model read a value at line {caller.f_lineno} of {caller.f_code.co_qualname}, which "
                f"was {value} for the example and is not now. It may have chosen its calls by that. Use "
                "torch.cond, or export again.",
            )
        return value
