"""Recording calls as a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Self

from . import _core
from ._gradients import Tensors
from ._tensor import Tensor
from ._values import tensor_list


def _named(tensors: Tensors | Mapping[str, Tensor], role: str) -> tuple[list[str], list[Tensor]]:
    if isinstance(tensors, Mapping):
        return list(tensors), tensor_list(tensors.values(), role)
    values = tensor_list(tensors, role)
    return [""] * len(values), values


_run_list = _core.Graph.run


def _run(self: _core.Graph, inputs: Tensors, device: _core.Device | str | None = None) -> list[Tensor]:
    """Makes the calls again, and gives the outputs."""
    return _run_list(self, tensor_list(inputs, "the inputs"), device)


_core.Graph.run = _run  # type: ignore[assignment, method-assign]


class Trace:
    """Records the calls that this thread makes, until `finish`. The end of its `with` block abandons it.

    A tensor that is neither an input nor a result becomes a constant. `constants` only gives names.
    """

    __module__ = "opyard"

    def __init__(
        self, inputs: Tensors | Mapping[str, Tensor], constants: Mapping[str, Tensor] | None = None
    ) -> None:
        names, self._inputs = _named(inputs, "the inputs")
        self._open = _core.open_trace(names, self._inputs, *_named(constants or {}, "the constants"))

    def finish(self, outputs: Tensors) -> _core.Graph:
        return self._open.finish(tensor_list(outputs, "the outputs"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._open.close()


def trace(
    function: Callable[..., Tensors],
    inputs: Tensors | Mapping[str, Tensor],
    constants: Mapping[str, Tensor] | None = None,
) -> _core.Graph:
    """The graph of `function`, which is given the inputs in their order."""
    with Trace(inputs, constants) as scope:
        return scope.finish(function(*scope._inputs))
