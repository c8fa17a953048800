"""Makes the methods behind a tensor's `+`, `<` and the like."""

import dis
import sys
from collections.abc import Callable
from numbers import Number
from types import FrameType
from typing import Any

from . import _core
from ._core import TensorBase
from ._errors import ArgumentError, type_name
from ._ops import aten

Method = Callable[[Any, Any], Any]

# These come first: asking Number takes longer than a small call.
NUMBERS = frozenset({float, int})
operand_types: set[type] = {*NUMBERS}  # `Tensor` adds itself.
_BOOLS = ("bool", "bool_")  # In NumPy 2 and 1.
# The instructions of `a += b`, `a @= b` and the others, as this Python compiles them.
_AUGMENTED = {
    bytes([instruction.opcode, instruction.arg or 0])
    for sign in ("+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^")
    for instruction in dis.get_instructions(compile(f"a {sign}= b", "", "exec"))
    if instruction.opname == "BINARY_OP"
}


def is_number(other: object) -> bool:
    """NumPy's bool is no Number. An operator refuses the numbers that it cannot take, such as a Decimal."""
    kind = type(other)
    return isinstance(other, Number) or (kind.__module__ == "numpy" and kind.__name__ in _BOOLS)


def _is_operand(other: object) -> bool:
    return hasattr(other, "__dlpack__") or is_number(other)


def binary(name: str, **options: str) -> Method:
    op = _core.find_operator(f"aten::{name}")

    def plain(self: TensorBase, other: object) -> Any:
        if type(other) in operand_types or _is_operand(other):
            return op(self, other)
        return NotImplemented

    def with_options(self: TensorBase, other: object) -> Any:
        if type(other) in operand_types or _is_operand(other):
            return op(self, other, **options)
        return NotImplemented

    return with_options if options else plain


def _is_augmented(caller: FrameType | None) -> bool:
    """NumPy and PyTorch pass `array += x` on as `array + x`, which would leave the array as it was.

    Only the caller's instruction tells the two apart.
    """
    return caller is not None and caller.f_code.co_code[caller.f_lasti : caller.f_lasti + 2] in _AUGMENTED


def after_array(name: str, array: object, tensor: TensorBase, **options: str) -> Any:
    """`array + tensor` or `array += tensor`. Only the reflected method itself may call this."""
    if not hasattr(array, "__dlpack__"):
        return NotImplemented
    if not (hasattr(array, "__iadd__") and _is_augmented(sys._getframe(1).f_back)):
        return _core.call(f"aten::{name}", array, tensor, **options)
    if _core.requires_grad(tensor) and _core.is_grad_enabled():
        raise ArgumentError(
            f"a {type_name(array)} cannot keep the gradient of what is written to it. Detach the tensor."
        )
    if name == "matmul":
        aten.matmul(array, tensor, out=array)
    else:
        _core.call(f"aten::{name}_", array, tensor, **options)
    return array


def reflected(overload: str, *, commutes: bool = False, **options: str) -> Method:
    """For a number on the left, which `overload` takes, or an array."""
    op, name = _core.find_operator(f"aten::{overload}"), overload.partition(".")[0]

    def commuted(self: TensorBase, other: object) -> Any:
        if type(other) in NUMBERS or is_number(other):
            return op(self, other)
        return after_array(name, other, self)

    def method(self: TensorBase, other: object) -> Any:
        if type(other) in NUMBERS or is_number(other):
            return op(other, self, **options)
        return after_array(name, other, self, **options)

    return commuted if commutes else method
