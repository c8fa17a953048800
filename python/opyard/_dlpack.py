"""The Python protocol of DLPack. The capsules themselves are made and opened in C++."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._errors import ArgumentError
from ._ops import aten

if TYPE_CHECKING:
    from ._tensor import Tensor

CPU, CUDA, CUDA_MANAGED, OTHER = 1, 2, 13, 12
# Calls from Python go to CUDA's default stream, which has this number in the protocol.
DEFAULT_STREAM = 1
NO_STREAM = -1


def device_code(device: _core.Device) -> tuple[int, int]:
    return {"cpu": CPU, "cuda": CUDA}.get(device.type, OTHER), device.index or 0


def _check_detached(tensor: _core.TensorBase) -> None:
    if _core.requires_grad(tensor):
        raise BufferError("this tensor requires a gradient, which DLPack would lose. Share its detach().")


def export(
    tensor: Tensor,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    _check_detached(tensor)
    own = device_code(tensor.device)
    moves = dl_device is not None and tuple(dl_device) != own
    if moves and (copy is False or dl_device != (CPU, 0)):
        raise BufferError(f"a tensor on {tensor.device} can be shared only there, or copied to the CPU")
    try:
        if moves or copy:
            tensor = _core.copy_to(tensor, _core.Device("cpu") if moves else tensor.device)
        if (
            not moves
            and own[0] == CUDA
            and stream not in (None, DEFAULT_STREAM, NO_STREAM)
            and tensor.numel()
        ):
            aten.item(aten.as_strided(tensor, [], []))  # Reading an element waits for our stream.
        return _core.to_capsule(tensor, max_version is not None and max_version[0] >= 1, moves or bool(copy))
    except ArgumentError as error:
        raise BufferError(str(error)) from None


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
    if isinstance(source, _core.TensorBase):
        _check_detached(source)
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
    return _core.copy_to(shared, shared.device) if copy or read_only else shared
