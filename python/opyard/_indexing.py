"""`x[index]` and `x[index] = value`, by PyTorch's rules."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Real
from typing import Any

from . import _core
from ._arithmetic import NUMBERS
from ._conversion import converted
from ._core import DType, TensorBase
from ._errors import ArgumentError, type_name
from ._ops import aten
from ._values import tensor_from

LARGEST = 2**63 - 1
MASKS = (DType.bool, DType.uint8)


def _normalised(item: Any) -> Any:
    """None, an ellipsis, a slice, a bool, an int or a tensor."""
    if item is None or item is ... or isinstance(item, int | slice | TensorBase):
        return item
    if isinstance(item, list | tuple | range):
        made = _core.tensor_from_lists(item, None)
        return converted(made, DType.int64, None) if made.numel() == 0 else made
    # Another library's bool, or its vector of one element, may pass for an int too.
    if getattr(item, "ndim", 0) == 0:
        if str(getattr(item, "dtype", "")).endswith("bool"):
            return bool(item)
        with suppress(TypeError):
            return operator.index(item)
    if hasattr(item, "__dlpack__"):
        if str(getattr(item, "dtype", "")) == "uint8":  # PyTorch's is "torch.uint8".
            raise IndexError(
                "an array of uint8 is ambiguous as an index: PyTorch reads it as a mask, and NumPy as "
                "positions. Pass its astype(bool) or astype(int)."
            )
        return tensor_from(item, "an index")
    raise ArgumentError(
        f"an index is an int, a slice, None, ..., a list, a tensor or an array, not a {type_name(item)}"
    )


def _dims_taken(item: Any) -> int:
    if item is None or item is ... or isinstance(item, bool):
        return 0
    return item.ndim if isinstance(item, TensorBase) and item.dtype in MASKS else 1


def _position(given: Any) -> int:
    number = aten.item(given) if isinstance(given, TensorBase) else given
    return max(-LARGEST, min(operator.index(number), LARGEST))


def _sliced(view: TensorBase, dim: int, item: slice) -> Any:
    # No size goes into the call, so that a trace of it suits other sizes.
    start, stop, step = (None if n is None else _position(n) for n in (item.start, item.stop, item.step))
    if step is not None and step <= 0:
        raise ArgumentError(f"a slice's step must be positive, not {step}. Use flip to reverse a dimension.")
    return aten.slice.Tensor(view, dim, start, stop, step or 1)


def _split(tensor: TensorBase, index: object) -> tuple[TensorBase, list[TensorBase | None]]:
    """The view that the plain items select, and the tensors that then index its dimensions."""
    if isinstance(index, list) and any(
        isinstance(item, list | tuple) or hasattr(item, "__dlpack__") for item in index
    ):
        raise IndexError(
            "a nested list is ambiguous as an index: PyTorch reads it as a tuple, and NumPy as an array. "
            "Write x[tuple(index)] or x[opyard.tensor(index)]."
        )
    items = [_normalised(item) for item in (index if isinstance(index, tuple) else (index,))]
    spare = tensor.ndim - sum(map(_dims_taken, items))
    if spare < 0:
        raise IndexError(f"too many indices for the shape {tensor.shape}")
    if sum(item is ... for item in items) > 1:
        raise IndexError("an index may have only one ellipsis")

    view, dim = tensor, 0
    tensors: list[TensorBase | None] = []
    listed = 0  # The dimensions that `tensors` covers.
    for given in items:
        item = given
        if isinstance(item, TensorBase) and item.ndim == 0:
            item = bool(item) if item.dtype in MASKS else operator.index(given)
        if item is ...:
            dim += spare
        elif item is None:
            view = aten.unsqueeze(view, dim)
            dim += 1
        elif isinstance(item, slice):
            if item != slice(None):
                view = _sliced(view, dim, item)
            dim += 1
        elif type(item) is not bool and isinstance(item, int):
            if not -view.shape[dim] <= item < view.shape[dim]:
                raise IndexError(f"index {item} is out of range for a dimension of size {view.shape[dim]}")
            view = aten.select.int(view, dim, item)
        else:
            if isinstance(item, bool):
                view = aten.unsqueeze(view, dim)
                item = _core.tensor_from_lists([item], None)
            tensors += [*[None] * (dim - listed), converted(item, None, tensor.device)]
            listed = dim = dim + _dims_taken(item)
    return view, tensors


@contextmanager
def _index_errors() -> Iterator[None]:
    """Only the kernel reads the indices in a tensor, so its refusal of them becomes the IndexError."""
    try:
        yield
    except ArgumentError as error:
        if "'indices' holds" not in str(error):
            raise
        raise IndexError(str(error)) from None


def _rank_selected(view: TensorBase, tensors: list[TensorBase | None]) -> int:
    given = [item for item in tensors if item is not None]
    broadcast = max((1 if item.dtype in MASKS else item.ndim for item in given), default=0)
    return view.ndim - sum(map(_dims_taken, given)) + broadcast


def read(tensor: TensorBase, index: object) -> Any:
    if type(index) is int and (shape := tensor.shape) and -shape[0] <= index < shape[0]:
        return aten.select.int(tensor, 0, index)
    view, tensors = _split(tensor, index)
    if tensors:
        with _index_errors():
            view = aten.index.Tensor(view, tensors)
    return aten.alias(view) if view is tensor else view


def write(tensor: TensorBase, index: object, value: object) -> None:
    view, tensors = _split(tensor, index)
    if type(value) not in NUMBERS and hasattr(value, "__dlpack__"):
        value = value if isinstance(value, TensorBase) else tensor_from(value, "the value")
        while value.ndim > _rank_selected(view, tensors) and value.shape[0] == 1:
            _core.note_size(value, 0)
            value = aten.select.int(value, 0, 0)
    if tensors:
        # As in PyTorch, scalar_tensor would let it wrap.
        if view.dtype.name.startswith("uint") and isinstance(value, Real) and value < 0:
            raise ArgumentError(f"the value is {value}, which does not fit {view.dtype.name}")
        source = (
            converted(value, view.dtype, view.device)
            if isinstance(value, TensorBase)
            else aten.scalar_tensor(value, dtype=view.dtype, device=view.device)
        )
        with _index_errors():
            aten.index_put_(view, tensors, source)
    elif isinstance(value, TensorBase):
        aten.copy_(view, value)
    else:
        aten.fill_.Scalar(view, value)
