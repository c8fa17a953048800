"""PyTorch's tensors, which stay on the CPU, mirrored on one of opyard's devices."""

import ctypes
from dataclasses import dataclass
from typing import Any

from torch.utils.weak import WeakIdKeyDictionary

import torch

from .. import _core
from .._errors import ArgumentError
from .._ops import aten
from .._tensor import Tensor
from ._memory import (
    THEIR_DTYPES,
    Geometry,
    ResizableMemory,
    Theirs,
    check_plain,
    our_dtype,
    our_geometry,
    reach,
    their_geometry,
)
from ._report import Copies, Report

BYTE = our_dtype(torch.uint8)
CPU = _core.Device("cpu")

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]


@dataclass
class Mirror:
    """The bytes of one of PyTorch's storages on the device."""

    on_device: Tensor
    shadow: Tensor
    """What `on_device` holds, on the CPU. Versions miss writes by `.data` or NumPy, and a comparison none."""


def _span(geometry: Geometry, item_size: int) -> range:
    """The bytes of a storage from a tensor's first element to its last."""
    end = reach(*geometry)
    return range(geometry[2] * item_size, end * item_size) if end else range(0)


def _part(whole: Tensor, span: range) -> Tensor:
    return _core.make_view(whole, [len(span)], [1], span.start)


class Mirrors:
    """The mirrors on one device. Each lasts as long as its storage, so a parameter goes there only once."""

    def __init__(self, device: _core.Device) -> None:
        self.device = device
        self._by_storage = WeakIdKeyDictionary()

    def refreshed(self, storage: Any, span: range, uploads: Copies) -> Tensor:
        """Its bytes on the device, of which those in `span` are up to date."""
        mirror = self._by_storage.get(storage)
        if mirror is None or mirror.on_device.numel() != storage.nbytes():
            shadow = aten.empty([storage.nbytes()], dtype=BYTE, device=CPU)
            ctypes.memmove(shadow.data_ptr(), storage.data_ptr(), storage.nbytes())
            mirror = Mirror(_core.copy_to(shadow, self.device), shadow)
            uploads.add(storage.nbytes())
            self._by_storage[storage] = mirror
        elif span:
            known = _part(mirror.shadow, span)
            if _memcmp(known.data_ptr(), storage.data_ptr() + span.start, len(span)) != 0:
                del self._by_storage[storage]  # In case the copy fails.
                ctypes.memmove(known.data_ptr(), storage.data_ptr() + span.start, len(span))
                _core.copy_into(_part(mirror.on_device, span), known)
                uploads.add(len(span))
                self._by_storage[storage] = mirror
        on_device: Tensor = mirror.on_device
        return on_device

    def download(self, storage: Any, span: range, downloads: Copies) -> None:
        """Repeats in PyTorch's memory what a kernel wrote to the mirror."""
        mirror = self._by_storage[storage]
        if span:
            known = _part(mirror.shadow, span)
            _core.copy_into(known, _part(mirror.on_device, span))
            ctypes.memmove(storage.data_ptr() + span.start, known.data_ptr(), len(span))
            downloads.add(len(span))

    def new_storage(self, result: Tensor, downloads: Copies, *, is_mirrored: bool) -> Any:
        """One with the bytes of the result's storage, which with `is_mirrored` becomes its mirror."""
        on_device = _core.storage_as(result, BYTE)
        shadow = _core.copy_to(on_device, CPU)
        storage = torch.UntypedStorage(shadow.numel(), device="cpu")
        ctypes.memmove(storage.data_ptr(), shadow.data_ptr(), shadow.numel())
        downloads.add(shadow.numel())
        if is_mirrored:
            self._by_storage[storage] = Mirror(on_device, shadow)
        return storage

    def forget(self, storage: Any) -> None:
        self._by_storage.pop(storage, None)


@dataclass
class _Loan:
    storage: Any
    span: range
    ours: Tensor
    version: int | None
    """None if the call may write to it with no change of version."""


class DeviceMemory(ResizableMemory):
    """Pairs the tensors of one call with views of their mirrors.

    All that the call returns, or writes as its schema declares, is downloaded once it has succeeded. So
    PyTorch's memory is right, for its own kernels, for NumPy and for printing, and a call that fails has not
    touched it. Any other write stays in the mirror, and is for the contract checker to find.
    """

    def __init__(
        self, mirrors: Mirrors, report: Report, unmarked_writes: list[Theirs], *, reads_storages: bool
    ) -> None:
        super().__init__()
        self._mirrors = mirrors
        self._report = report
        self._unmarked_writes = unmarked_writes
        self._reads_storages = reads_storages
        self._loans: list[_Loan] = []
        self._adopted: list[Tensor] = []

    def device(self, device: Any) -> _core.Device:
        super().device(device)
        return self._mirrors.device

    def lend_stored(self, theirs: Theirs) -> Tensor:
        check_plain(theirs)
        dtype, geometry, storage = our_dtype(theirs.dtype), their_geometry(theirs), theirs.untyped_storage()
        if storage.nbytes() == 0:
            whole: Tensor = aten.empty([0], dtype=dtype, device=self._mirrors.device)
            return _core.make_view(whole, *geometry)
        span = range(storage.nbytes()) if self._reads_storages else _span(geometry, theirs.element_size())
        on_device = self._mirrors.refreshed(storage, span, self._report.uploads)
        ours: Tensor = _core.make_view(_core.storage_as(on_device, dtype), *geometry)
        is_unmarked = any(theirs is written for written in self._unmarked_writes)
        self._loans.append(_Loan(storage, span, ours, None if is_unmarked else _core.storage_version(ours)))
        return ours

    def write_back(self) -> None:
        super().write_back()
        for loan in self._loans:
            if _core.storage_version(loan.ours) != loan.version:
                self._mirrors.download(loan.storage, loan.span, self._report.downloads)

    def discard(self) -> None:
        """After a call that failed, which may have left half a write in a mirror."""
        for loan in self._loans:
            if _core.storage_version(loan.ours) != loan.version:
                self._mirrors.forget(loan.storage)

    def adopt(self, ours: Tensor) -> Theirs:
        if ours.device.type == "cpu":
            return super().adopt(ours)
        sizes, strides, offset = our_geometry(ours)
        dtype = THEIR_DTYPES[ours.dtype]
        if ours.numel() == 0:
            return torch.empty_strided(sizes, strides, dtype=dtype, device="cpu")
        # Two of PyTorch's storages must not have one mirror.
        is_mirrored = ours.device == self._mirrors.device and not any(
            _core.shares_storage(ours, earlier) for earlier in self._adopted
        )
        self._adopted.append(ours)
        storage = self._mirrors.new_storage(ours, self._report.downloads, is_mirrored=is_mirrored)
        return torch.empty(0, dtype=dtype, device="cpu").set_(storage, offset, sizes, strides)

    def follow_resize(self, theirs: Theirs, ours: Tensor) -> None:
        storage = theirs.untyped_storage()
        span = _span(our_geometry(ours), theirs.element_size())
        if span.stop > storage.nbytes():
            if not storage.resizable():
                raise ArgumentError("the memory of an argument cannot grow to the size of the result")
            storage.resize_(span.stop)
        # Only the elements are the result's. The rest of the mirror may be out of date.
        self._mirrors.forget(storage)
        theirs.as_strided_(*our_geometry(ours))
        self._adopted.append(ours)
        theirs.data.copy_(self.adopt(ours))
