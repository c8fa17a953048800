"""Python's ways to write dtypes, devices, seeds, counts and lists of tensors."""

from collections.abc import Iterable
from itertools import repeat
from numbers import Integral
from typing import Any

from . import _core
from ._core import Device, DType
from ._errors import ArgumentError, type_name


def dtype_from(given: DType | str | None) -> DType | None:
    if given is None or isinstance(given, DType):
        return given
    if isinstance(given, str) and given in DType.__members__:
        return DType[given]
    raise ArgumentError(f"{given!r} is no dtype of opyard's. Those are {', '.join(DType.__members__)}.")


def tensor_from(item: object, role: str, copies: list[_core.TensorBase] | None = None) -> Any:
    """A tensor, or the one for an array. If that had to be a copy, it is added to `copies`."""
    if isinstance(item, _core.TensorBase):
        return item
    if not hasattr(item, "__dlpack__"):
        raise ArgumentError(f"{role}: expected a tensor or an array, got {type_name(item)}")
    try:
        tensor, copied = _core.from_array(item)
    except ArgumentError as error:
        raise ArgumentError(f"{role}: {error}") from None
    if copied and copies is not None:
        copies.append(tensor)
    return tensor


def listed(tensors: object) -> list[Any]:
    """One tensor or array stands for a list of it."""
    is_many = type(tensors) is list or (not hasattr(tensors, "__dlpack__") and isinstance(tensors, Iterable))
    return list(tensors) if is_many else [tensors]  # type: ignore[call-overload]


def tensor_list(tensors: object, role: str, copies: list[_core.TensorBase] | None = None) -> list[Any]:
    items = listed(tensors)
    for item in items:
        if not isinstance(item, _core.TensorBase):
            return list(map(tensor_from, items, repeat(role), repeat(copies)))
    return items


def gradient_list(gradients: object) -> list[Any]:
    """Likewise, where an item may be None, and None stands for no list."""
    if gradients is None:
        return []
    items = gradients if isinstance(gradients, list | tuple) else [gradients]
    return [None if item is None else tensor_from(item, "the gradients") for item in items]


def manual_seed(seed: int) -> None:
    """Seeds the calls that are given no generator. A negative seed counts back from 2**64, as in PyTorch."""
    given: object = seed
    if not isinstance(given, Integral) or not -(2**63) <= int(seed) < 2**64:
        raise ArgumentError(f"a seed is an int that fits in 64 bits, not {seed!r}")
    _core.manual_seed(int(seed) % 2**64)


def set_num_threads(count: int) -> None:
    """Sets how many threads the CPU's kernels use, for the calls of every thread."""
    given: object = count
    if not isinstance(given, Integral) or isinstance(given, bool) or not 1 <= int(count) < 2**31:
        raise ArgumentError(f"set_num_threads: {count!r} is no number of threads. Give an int, such as 4.")
    _core.set_num_threads(int(count))


_is_same_device = Device.__eq__


def _equals(self: Device, other: object, /) -> bool:
    return str(self) == other if isinstance(other, str) else _is_same_device(self, other)


# A device equals its name.
Device.__eq__ = _equals  # type: ignore[method-assign]
Device.__hash__ = lambda self: hash(str(self))  # type: ignore[method-assign]
