"""Tensors from Python's numbers and lists, and from the arrays of other libraries."""

from numbers import Number
from typing import Any

from . import _core
from ._core import Device, DType
from ._dlpack import CUDA, CUDA_MANAGED, DEFAULT_STREAM, check_detached
from ._ops import aten
from ._tensor import Tensor
from ._values import dtype_from


def _is_lazily_negated(source: Any) -> bool:
    """PyTorch notes the sign of such a view beside its memory, and leaves it out of the capsule."""
    return hasattr(source, "is_neg") and bool(source.is_neg())


def _capsule_of(source: Any) -> object:
    if not hasattr(source, "__dlpack__"):
        return source
    on_cuda = source.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED)
    options = {"stream": DEFAULT_STREAM} if on_cuda else {}
    try:
        return source.__dlpack__(max_version=(1, 0), **options)
    except TypeError:  # It is older than DLPack 1.
        return source.__dlpack__(**options)


def from_dlpack(source: object, /, *, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a NumPy array, a PyTorch tensor, or anything else with `__dlpack__`.

    A tensor is writable and has no negative stride, so an array that differs is copied, as is a lazily
    negated one. With `copy=False` that is a BufferError instead, and with `copy=True` it is always copied.
    """
    if isinstance(source, Tensor):
        check_detached(source)
        # Over the same storage, so that autograd sees the writes through either.
        return _core.copy_to(source, source.device) if copy else _core.make_alias(source)
    if _is_lazily_negated(source):
        if copy is False:
            raise BufferError("from_dlpack: the tensor's memory holds its negation. Allow a copy.")
        source, copy = source.resolve_neg(), None  # type: ignore[attr-defined]
    try:
        shared, read_only = _core.from_capsule(_capsule_of(source))
    except (BufferError, TypeError) as error:  # NumPy 1 refuses with either.
        duplicate = getattr(source, "copy", None)
        if not hasattr(source, "__dlpack__"):
            raise
        if copy is False or duplicate is None:
            raise BufferError(str(error)) from None
        shared, read_only = _core.from_capsule(_capsule_of(duplicate()))
        copy = None
    if read_only and copy is False:
        raise BufferError("from_dlpack: the array is read-only, and an opyard tensor never is. Allow a copy.")
    result: Tensor = _core.copy_to(shared, shared.device) if copy or read_only else shared
    return result


def tensor(
    data: object,
    dtype: DType | str | None = None,
    *,
    device: Device | str | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """A new tensor with a copy of `data`: a number, nested lists, or an array of any library.

    Numbers give complex64 if any is complex, float32 if any is a float, bool if all are bools, and otherwise
    int64. An array or a NumPy scalar keeps its dtype, and NumPy's doubles in a list keep their precision.
    """
    if isinstance(data, Tensor) and _core.is_recording():
        made: Tensor = aten.clone(aten.detach(data)).to(dtype=dtype, device=device)
    elif hasattr(data, "__dlpack__") and not isinstance(data, Number):
        shared = _core.make_alias(data) if isinstance(data, Tensor) else from_dlpack(data)
        made = shared.to(dtype=dtype, device=device)
        if made is shared:
            made = _core.copy_to(shared, shared.device)
            _core.note_new_constant(made)
    else:
        own = DType.__members__.get(str(getattr(data, "dtype", "")))
        made = _core.tensor_from_lists(data, own if dtype is None else dtype_from(dtype))
        if device is not None:
            made = made.to(device)
    return made.requires_grad_() if requires_grad else made
