"""Recording calls as a graph."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Self

from . import _core
from ._arrays import TracedArrays
from ._gradients import Tensors
from ._graphs import refuse_lost_writes
from ._tensor import Operand, Tensor
from ._values import listed, tensor_from, tensor_list


class Trace:
    """Records the calls that this thread makes, until `finish`. The end of its `with` block abandons it.

    A tensor that is neither an input nor a result becomes a constant. `constants` only gives names.
    """

    __module__ = "opyard"

    def __init__(
        self, inputs: Tensors | Mapping[str, Operand], constants: Mapping[str, Operand] | None = None
    ) -> None:
        self._arrays = TracedArrays()
        self._copies: list[_core.TensorBase] = []
        names, self._inputs = self._named(inputs, "the inputs")
        self._open = _core.open_trace(names, self._inputs, *self._named(constants or {}, "the constants"))

    def _named(self, given: Tensors | Mapping[str, Operand], role: str) -> tuple[list[str], list[Tensor]]:
        items = listed(given.values() if isinstance(given, Mapping) else given)
        tensors = []
        for item in items:
            count = len(self._copies)
            tensors.append(tensor_from(item, role, self._copies))
            if tensors[-1] is not item:
                self._arrays.known[id(item)] = item, tensors[-1], len(self._copies) > count
        return list(given) if isinstance(given, Mapping) else [""] * len(items), tensors

    def finish(self, outputs: Tensors) -> _core.Graph:
        graph = self._open.finish(tensor_list(outputs, "the outputs"))
        self._arrays.close()
        refuse_lost_writes(self._copies)
        return graph

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._arrays.close()
        self._open.close()


def trace(
    function: Callable[..., Tensors],
    inputs: Tensors | Mapping[str, Operand],
    constants: Mapping[str, Operand] | None = None,
) -> _core.Graph:
    """The graph of `function`, which is given the inputs in their order."""
    with Trace(inputs, constants) as scope:
        return scope.finish(function(*scope._inputs))
