"""Tensors of both libraries over the same memory."""

from typing import Any, TypeAlias

from torch.utils.dlpack import to_dlpack

import torch

from .. import _core
from .._creation import tensor
from .._errors import ArgumentError
from .._ops import aten
from .._tensor import Tensor

Theirs: TypeAlias = Any  # A torch.Tensor.
Geometry: TypeAlias = tuple[tuple[int, ...], tuple[int, ...], int]

OUR_DTYPES = {getattr(torch, dtype.name): dtype for dtype in _core.DType if hasattr(torch, dtype.name)}
THEIR_DTYPES = {ours: theirs for theirs, ours in OUR_DTYPES.items()}


def our_geometry(ours: Tensor) -> Geometry:
    return ours.shape, ours.strides, ours.storage_offset()


def their_geometry(theirs: Theirs) -> Geometry:
    return tuple(map(int, theirs.shape)), tuple(map(int, theirs.stride())), int(theirs.storage_offset())


def reach(sizes: tuple[int, ...], strides: tuple[int, ...], offset: int) -> int:
    """How many elements a storage needs for a tensor."""
    steps = sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    return 0 if 0 in sizes else offset + steps + 1


def capacity(theirs: Theirs) -> int:
    """How many elements its storage has."""
    return int(theirs.untyped_storage().nbytes() // theirs.element_size())


def viewed_as(theirs: Theirs, dtype: Any) -> Theirs:
    """As much of its storage as makes whole elements of `dtype`."""
    per_element = max(dtype.itemsize // theirs.element_size(), 1)
    return theirs.as_strided([capacity(theirs) // per_element * per_element], [1], 0).view(dtype)


def view_as_other_dtype(theirs: Theirs, ours: Tensor) -> Theirs:
    """The view of theirs that ours is of the same memory."""
    return viewed_as(theirs, THEIR_DTYPES[ours.dtype]).as_strided(*our_geometry(ours))


def our_dtype(dtype: object) -> _core.DType:
    if dtype not in OUR_DTYPES:
        raise ArgumentError(f"opyard has no dtype {dtype}")
    return OUR_DTYPES[dtype]


def is_lazy_view(theirs: Theirs) -> bool:
    """Whether PyTorch notes a negation or a conjugation beside the memory."""
    return bool(theirs.is_neg() or theirs.is_conj())


def check_plain(theirs: Theirs) -> None:
    if theirs.layout != torch.strided or theirs.is_nested:
        layout = "a nested tensor" if theirs.is_nested else f"the layout {theirs.layout}"
        raise ArgumentError(f"DLPack cannot carry {layout}")
    if theirs.device.type != "cpu":
        raise ArgumentError(f"the bridge carries tensors on the CPU, and this one is on {theirs.device}")
    if is_lazy_view(theirs) or theirs._is_zerotensor() or not torch._C._has_storage(theirs):
        raise ArgumentError("DLPack cannot carry a tensor whose elements are not those in its memory")


class Memory:
    """Pairs the tensors of one call.

    DLPack carries a whole storage, and each side makes its own views of that. So offsets survive, and so do
    the strides of dimensions of size 1, and a kernel can tell that two of its arguments overlap.
    """

    def __init__(self) -> None:
        self._wholes: dict[tuple[int, object], Tensor] = {}
        self._copies: list[tuple[Any, Any, Tensor, int]] = []  # A storage, its copy, ours and its version.

    def integer(self, theirs: Any) -> int:
        """Of a SymInt."""
        return int(theirs)

    def device(self, device: Any) -> _core.Device:
        if device.type != "cpu":
            raise ArgumentError(f"the bridge carries tensors on the CPU, and this call asks for {device}")
        return _core.Device("cpu")

    def generator(self, theirs: Any) -> _core.Generator:
        """One whose numbers theirs decides."""
        return _core.Generator(int(torch.randint(1 << 62, (), generator=theirs, device="cpu")))

    def lend(self, theirs: Theirs) -> Tensor:
        """Ours over the memory of theirs. Raises ArgumentError if there can be none."""
        check_plain(theirs)
        key = theirs.untyped_storage()._cdata, our_dtype(theirs.dtype)
        if key not in self._wholes:
            self._wholes[key] = self._whole(theirs)
        return _core.make_view(self._wholes[key], *their_geometry(theirs))

    def _whole(self, theirs: Theirs) -> Tensor:
        if capacity(theirs) == 0:
            return tensor([], our_dtype(theirs.dtype))  # This one can grow, as an `out=` argument must.
        whole = theirs.as_strided([capacity(theirs)], [1], 0)
        if whole.data_ptr() % whole.element_size() == 0:
            shared: Tensor = _core.from_capsule(to_dlpack(whole))[0]
            return shared
        # Weights that are mapped from a file may lie at any address, and kernels need them aligned.
        storage = theirs.untyped_storage()
        copy = storage.clone()
        ours = self._whole(torch.empty(0, dtype=theirs.dtype, device="cpu").set_(copy))
        self._copies.append((storage, copy, ours, _core.storage_version(ours)))
        return ours

    def write_back(self) -> None:
        """Repeats in their memory the writes to those of ours that had to be copies."""
        for i, (storage, copy, ours, version) in enumerate(self._copies):
            if _core.storage_version(ours) != version:
                storage.copy_(copy)
                self._copies[i] = storage, copy, ours, _core.storage_version(ours)

    def adopt(self, ours: Tensor) -> Theirs:
        """Theirs over the memory of a new result."""
        geometry = our_geometry(ours)
        if ours.device.type != "cpu":
            raise ArgumentError(f"the bridge carries tensors on the CPU, and a result is on {ours.device}")
        if ours.numel() == 0:
            return torch.empty_strided(*geometry[:2], dtype=THEIR_DTYPES[ours.dtype], device="cpu")
        whole = _core.make_view(ours, [reach(*geometry)], [1], 0)
        return torch.from_dlpack(_core.to_capsule(whole, False, False)).as_strided_(*geometry)

    def follow_resize(self, theirs: Theirs, ours: Tensor) -> None:
        """Gives theirs the shape, and if it had none the memory, that a kernel gave ours."""
        if theirs.untyped_storage().nbytes() > 0:
            theirs.as_strided_(*our_geometry(ours))
        else:
            grown = self.adopt(ours)
            sizes, strides, offset = their_geometry(grown)
            theirs.set_(grown.untyped_storage(), offset, sizes, strides)


def _as_noted(theirs: Theirs, ours: Tensor) -> Tensor:
    """Ours, with the conjugation and the negation that theirs notes. Each is its own inverse."""
    conjugated: Tensor = aten.conj(ours) if theirs.is_conj() else ours
    return aten.neg(conjugated) if theirs.is_neg() else conjugated


class ResizableMemory(Memory):
    """Copies each result to memory of PyTorch's own.

    PyTorch cannot grow any other, and a failed attempt leaves the tensor with sizes beyond its storage.
    A lazily conjugated or negated tensor is lent as a copy of its values.
    """

    def __init__(self) -> None:
        super().__init__()
        self._resolved: list[tuple[Theirs, Tensor, Tensor, int]] = []  # Its memory, the copy and its version.

    def lend_stored(self, theirs: Theirs) -> Tensor:
        """For a tensor whose elements are those in its memory."""
        return super().lend(theirs)

    def lend(self, theirs: Theirs) -> Tensor:
        if not is_lazy_view(theirs):
            return self.lend_stored(theirs)
        plain = torch.empty(0, dtype=theirs.dtype, device=theirs.device)
        sizes, strides, offset = their_geometry(theirs)
        stored = self.lend_stored(plain.set_(theirs.untyped_storage(), offset, sizes, strides))
        ours = _as_noted(theirs, stored)
        self._resolved.append((theirs, stored, ours, _core.storage_version(ours)))
        return ours

    def write_back(self) -> None:
        for theirs, stored, ours, version in self._resolved:
            if _core.storage_version(ours) == version:
                continue
            if ours.shape != stored.shape:
                raise ArgumentError("the bridge cannot resize a lazily conjugated or negated tensor")
            aten.copy_(stored, _as_noted(theirs, ours))
        super().write_back()

    def adopt(self, ours: Tensor) -> Theirs:
        theirs = super().adopt(ours)
        sizes, strides, offset = their_geometry(theirs)
        return theirs.set_(theirs.untyped_storage().clone(), offset, sizes, strides)
