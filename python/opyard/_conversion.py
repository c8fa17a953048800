"""A tensor in another dtype or on another device, as `Tensor.to` and indexing need it."""

from contextlib import closing
from typing import Any, TypeVar

from . import _core
from ._core import Device, DType
from ._ops import aten

T = TypeVar("T", bound=_core.TensorBase)


def _traced_move(tensor: _core.TensorBase, dtype: DType | None, device: Device, *, is_named: bool) -> Any:
    """A replay may have the tensor elsewhere, so the graph needs the call even if this run does not."""
    if not is_named:
        return aten.to.dtype_layout(tensor, dtype=dtype, device=device)
    # The trace knows a tensor by its identity, so only the alias moves in a replay.
    with closing(_core.fix_devices()):
        return aten.to.dtype_layout(aten.alias(tensor), dtype=dtype, device=device)


def converted(tensor: T, dtype: DType | None, device: Device | str | None) -> T:
    """The tensor itself if it has that dtype and device, and otherwise a copy that has."""
    target = Device(device) if isinstance(device, str) else device
    stays = target in (None, tensor.device, Device(tensor.device.type))
    if target is not None and _core.varies(tensor):
        moved: T = _traced_move(tensor, dtype, target, is_named=isinstance(device, str))
        return moved
    if stays and dtype in (None, tensor.dtype):
        return tensor
    copy: T = aten._to_copy(tensor, dtype=dtype, device=target)
    return copy
