"""Tensors from Python's numbers and lists, and from the arrays of other libraries."""

from numbers import Number

from . import _core
from ._arrays import take
from ._core import Device, DType
from ._dlpack import check_detached
from ._ops import aten
from ._tensor import Tensor
from ._values import dtype_from


def from_dlpack(source: object, /, *, copy: bool | None = None) -> Tensor:
    """A tensor over the memory of a NumPy array, a PyTorch tensor, or anything else with `__dlpack__`.

    A tensor is writable and has no negative stride, so an array that differs is copied, as is a lazily
    negated one. With `copy=False` that is a BufferError instead, and with `copy=True` it is always copied.
    """
    if isinstance(source, Tensor):
        check_detached(source)
        # Over the same storage, so that autograd sees the writes through either.
        return _core.copy_to(source, source.device) if copy else _core.make_alias(source)
    shared, copied = take(source, copy is not False)
    result: Tensor = _core.copy_to(shared, shared.device) if copy and not copied else shared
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
