"""Python's ways to write dtypes, devices, seeds, counts and lists of tensors."""

from collections.abc import Iterable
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


def tensor_list(tensors: object, role: str) -> list[Any]:
    """One tensor stands for a list of it."""
    items = (
        list(tensors) if isinstance(tensors, Iterable) and not hasattr(tensors, "__dlpack__") else [tensors]
    )
    for item in items:
        if not isinstance(item, _core.TensorBase):
            raise ArgumentError(f"{role} are opyard tensors, and a {type_name(item)} is none")
    return items


def gradient_list(gradients: object) -> list[Any]:
    """Likewise, where an item may be None, and None stands for no list."""
    if gradients is None:
        return []
    items = list(gradients) if isinstance(gradients, list | tuple) else [gradients]
    tensor_list([item for item in items if item is not None], "the gradients")
    return items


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
