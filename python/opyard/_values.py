"""Python's ways to write dtypes, devices and seeds."""

from numbers import Integral

from . import _core
from ._core import Device, DType
from ._errors import ArgumentError


def dtype_from(given: DType | str | None) -> DType | None:
    if given is None or isinstance(given, DType):
        return given
    if isinstance(given, str) and given in DType.__members__:
        return DType[given]
    raise ArgumentError(f"{given!r} is no dtype of opyard's. Those are {', '.join(DType.__members__)}.")


def manual_seed(seed: int) -> None:
    """Seeds the calls that are given no generator. A negative seed counts back from 2**64, as in PyTorch."""
    given: object = seed
    if not isinstance(given, Integral) or not -(2**63) <= int(seed) < 2**64:
        raise ArgumentError(f"a seed is an int that fits in 64 bits, not {seed!r}")
    _core.manual_seed(int(seed) % 2**64)


_is_same_device = Device.__eq__


def _equals(self: Device, other: object, /) -> bool:
    return str(self) == other if isinstance(other, str) else _is_same_device(self, other)


# A device equals its name.
Device.__eq__ = _equals  # type: ignore[method-assign]
Device.__hash__ = lambda self: hash(str(self))  # type: ignore[method-assign]
