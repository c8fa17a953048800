"""Backward passes, and the formulas that give an operator its derivative."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from . import _core
from ._errors import ArgumentError
from ._tensor import Operand, Tensor
from ._values import gradient_list, tensor_list

Tensors: TypeAlias = "Operand | Iterable[Operand]"
Gradients: TypeAlias = "Operand | Sequence[Operand | None] | None"


@dataclass(frozen=True)
class Formula:
    """The gradients of the arguments that `of` names, with commas between the names.

    `compute` gives a tensor for each, or None for zero. Without it those arguments are constants. `reads`
    names the tensor arguments to save for it, and the results: "result", "result1" and so on.
    """

    of: str
    compute: Callable[[_core.RecordedCall], Gradients] | None = None
    reads: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        for role, names in ("of", self.of), ("reads", self.reads):
            if not isinstance(names, str):
                raise ArgumentError(f"a Formula's `{role}` is one str, such as 'x, y', not {names!r}")


def backward(
    outputs: Tensors,
    gradients: Gradients = None,
    *,
    retain_graph: bool | None = None,
    create_graph: bool = False,
) -> None:
    """Adds the gradient of `outputs` to the `grad` of each leaf that they depend on.

    `gradients` weights their elements, and may be left out for outputs of one element.
    """
    _core.backward(
        tensor_list(outputs, "the outputs"), gradient_list(gradients), bool(retain_graph), create_graph
    )


def grad(
    outputs: Tensors,
    inputs: Tensors,
    gradients: Gradients = None,
    *,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
) -> list[Tensor | None]:
    """As `backward`, but it returns the gradients of `inputs`. `allow_unused` gives None for one unused."""
    ends, starts = tensor_list(outputs, "the outputs"), tensor_list(inputs, "the inputs")
    return _core.grad(ends, starts, gradient_list(gradients), bool(retain_graph), create_graph, allow_unused)
