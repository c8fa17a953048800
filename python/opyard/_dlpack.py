"""A tensor's side of DLPack's Python protocol. The capsules themselves are made and opened in C++."""

from . import _core
from ._errors import ArgumentError
from ._ops import aten

CPU, CUDA, CUDA_MANAGED, OTHER = 1, 2, 13, 12
# Calls from Python go to CUDA's default stream, which has this number in the protocol.
DEFAULT_STREAM = 1
NO_STREAM = -1


def device_code(device: _core.Device) -> tuple[int, int]:
    return {"cpu": CPU, "cuda": CUDA}.get(device.type, OTHER), device.index or 0


def check_detached(tensor: _core.TensorBase) -> None:
    if _core.requires_grad(tensor):
        raise BufferError("this tensor requires a gradient, which DLPack would lose. Share its detach().")


def export(
    tensor: _core.TensorBase,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    check_detached(tensor)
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
