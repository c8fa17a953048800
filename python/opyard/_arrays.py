"""Other libraries' arrays as tensors. C++ takes a plain NumPy array itself, and asks here for the rest."""

import sys
import threading
from typing import Any, Protocol
from weakref import WeakValueDictionary

from . import _core
from ._dlpack import CUDA, CUDA_MANAGED, DEFAULT_STREAM
from ._errors import type_name


class Array(Protocol):
    """A NumPy array, a PyTorch tensor, or anything else that speaks DLPack."""

    def __dlpack__(self) -> Any: ...


class TracedArrays:
    """The one tensor for each array that a trace has met, since a trace knows a tensor by its identity."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        # By `id`. The array is kept so that no other gets that.
        self.known: dict[int, tuple[object, _core.TensorBase, bool]] = {}
        _traces[id(self)] = self

    def close(self) -> None:
        _traces.pop(id(self), None)
        self.known.clear()


_traces: WeakValueDictionary[int, TracedArrays] = WeakValueDictionary()


def _own_traces() -> list[TracedArrays]:
    """Those of this thread, from the outermost."""
    every = (weak() for weak in _traces.valuerefs())  # A snapshot, which other threads do not change.
    return [trace for trace in every if trace is not None and trace.thread == threading.get_ident()]


def _is_lazily_negated(source: Any) -> bool:
    """PyTorch notes the sign of such a view beside its memory, and leaves it out of the capsule."""
    return hasattr(source, "is_neg") and bool(source.is_neg())


def _capsule_of(source: Any) -> object:
    if not hasattr(source, "__dlpack__"):
        return source
    # PyTorch answers the first question many times faster than the second.
    on_cuda = not getattr(source, "is_cpu", False) and source.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED)
    options = {"stream": DEFAULT_STREAM} if on_cuda else {}
    try:
        return source.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # It is older than DLPack 1.
        return source.__dlpack__(**options)


def _if_versioned(array: object) -> object | None:
    """The array if its library counts writes, and so must hear of ours."""
    return array if isinstance(array, getattr(sys.modules.get("torch"), "Tensor", ())) else None


def take(source: Any, may_copy: bool) -> tuple[Any, bool]:
    """A tensor with the elements of an array or a capsule, and whether it had to be a copy."""
    if _is_lazily_negated(source):
        if not may_copy:
            raise BufferError("from_dlpack: the tensor's memory holds its negation. Allow a copy.")
        return take(source.resolve_neg(), True)[0], True
    try:
        return _core.from_capsule(_capsule_of(source), may_copy, _if_versioned(source))
    except (BufferError, TypeError) as error:  # NumPy 1 refuses with either.
        duplicate = getattr(source, "copy", None)
        if not hasattr(source, "__dlpack__"):
            raise
        if not may_copy or duplicate is None:
            raise BufferError(str(error)) from None
        return _core.from_capsule(_capsule_of(duplicate()), True)[0], True


def _plain_torch_capsule(array: Any) -> object | None:
    """PyTorch's `__dlpack__` is written in Python, and takes several times as long as its `to_dlpack`."""
    torch = sys.modules.get("torch")
    if (
        torch is None
        or type(array) is not torch.Tensor
        or not array.is_cpu
        or array.layout is not torch.strided
    ):
        return None
    return None if array.is_neg() or array.is_conj() else torch.to_dlpack(array)


def _note_write(array: Any) -> None:
    """Has PyTorch refuse a backward pass that saved the old elements, as it does after its own writes."""
    if not array.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(array)


def _take_argument(array: Any) -> tuple[Any, bool] | str:
    """As `take`, or else the reason, to which the caller adds the operator and the argument."""
    traces = _own_traces() if _core.is_recording() else ()
    for trace in traces:
        if known := trace.known.get(id(array)):
            return known[1:]
    if getattr(array, "requires_grad", False):
        return (
            f"the {type_name(array)} requires a gradient, which opyard's calls would lose. Pass its detach()."
        )
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        return "a masked array would lose its mask. Pass its filled() or its data."
    try:
        if (capsule := _plain_torch_capsule(array)) is not None:
            return _core.from_capsule(capsule, True, array)
        tensor, is_copy = take(array, True)
    except MemoryError:
        raise
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        return f"the {type_name(array)} cannot be a tensor: {error}"
    if traces and not is_copy:  # A copy would miss later writes to the array.
        traces[0].known[id(array)] = array, tensor, False
    return tensor, is_copy


_core.set_array_hooks(_take_argument, _note_write)
