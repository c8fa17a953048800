"""The tensors of both libraries during an export."""

import sys
import threading
from typing import Any, Self

from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

import torch

from .. import _core
from .._ops import aten
from .._tensor import Tensor
from ._memory import Geometry, Memory, Theirs, check_plain, our_dtype, their_geometry
from ._mode import Args, Kwargs

# These give no element of a tensor, nor another tensor over them.
METADATA = {
    *("shape", "size", "dim", "ndim", "numel", "nelement", "__len__", "stride", "is_contiguous", "dtype"),
    *("device", "layout", "is_cpu", "is_cuda", "is_floating_point", "requires_grad", "__repr__", "__hash__"),
}

_open: dict["TracedMemory", int] = {}
"""Each with the thread of its export."""


def function_name(func: Any) -> str:
    """That of the property, for a getter."""
    name = getattr(func, "__name__", "")
    return getattr(func.__self__, "__name__", "") if name == "__get__" else name


def has_storage(value: object) -> bool:
    return isinstance(value, torch.Tensor) and torch._C._has_storage(value)


def place_of(theirs: Theirs) -> tuple[int, Geometry]:
    return theirs.untyped_storage()._cdata, their_geometry(theirs)


class OtherThreads:
    """Finds out whether Python had other threads at the start of its `with` block, or started any in it."""

    def __enter__(self) -> Self:
        self.existed, self.started = len(sys._current_frames()) > 1, False
        self._profile = threading.getprofile()
        if not self.existed:
            threading.setprofile(self._hear)
        return self

    def __exit__(self, *exception: object) -> None:
        if threading.getprofile() == self._hear:
            threading.setprofile(self._profile)

    def _hear(self, *event: object) -> None:
        self.started = True
        sys.setprofile(self._profile)


class Traced(torch.Tensor):  # type: ignore[misc]
    """The class of inputs and results in a run that watches other threads. No mode hears from those.

    A model can tell it from `torch.Tensor`, so the graph is never that of such a run.
    """

    __slots__ = ()

    def __format__(self, spec: str) -> str:
        return format(self.detach().item(), spec) if self.ndim == 0 else object.__format__(self, spec)

    @classmethod
    def __torch_function__(cls, func: Any, types: Args, args: Args = (), kwargs: Kwargs | None = None) -> Any:
        exports = _open.copy()
        if threading.get_ident() not in exports.values() and function_name(func) not in METADATA:
            for memory in exports:
                memory.used_elsewhere += (leaf for leaf in tree_leaves((args, kwargs)) if type(leaf) is cls)
        if others := tuple(kind for kind in types if kind not in (cls, torch.Tensor)):
            return others[0].__torch_function__(func, others, args, kwargs)
        with torch._C.DisableTorchFunctionSubclass():
            return func(*args, **(kwargs or {}))


class TracedMemory(Memory):
    """Pairs tensors for a whole trace, which knows each of ours by its identity."""

    def __init__(self, *, watches_threads: bool) -> None:
        super().__init__()
        self._watches_threads = watches_threads
        self._tensors = WeakIdKeyDictionary()
        self._first_tensors = WeakIdKeyDictionary()  # By storage, for those of inputs and results.
        self._new_storages = WeakIdKeyDictionary()  # Those that this run of the model has made.
        self._marked = WeakIdKeyDictionary()  # The tensors that it has made Traced.
        self.used_elsewhere: list[Theirs] = []
        _open[self] = threading.get_ident()

    def close(self) -> None:
        for theirs in list(self._marked):
            theirs.__class__ = torch.Tensor
        del _open[self]

    def lend(self, theirs: Theirs) -> Tensor:
        check_plain(theirs)
        ours: Tensor
        ours, place = self._tensors.get(theirs, (None, None))
        if place != place_of(theirs):
            sibling = self._first_tensors.get(theirs.untyped_storage())
            if sibling is not None and sibling.dtype is our_dtype(theirs.dtype):
                # PyTorch has made this view without a call, so the graph must make it.
                for dim in range(sibling.ndim):
                    _core.note_size(sibling, dim)
                ours = aten.as_strided(sibling, *their_geometry(theirs))
            else:
                ours = super().lend(theirs)
            self._tensors[theirs] = ours, place_of(theirs)
        return ours

    def adopt(self, ours: Tensor) -> Theirs:
        theirs = super().adopt(ours)
        self._new_storages[theirs.untyped_storage()] = None
        return theirs

    def bind(self, theirs: Theirs, ours: Tensor) -> None:
        self._tensors[theirs] = ours, place_of(theirs)
        self._first_tensors.setdefault(theirs.untyped_storage(), ours)
        if self._watches_threads and type(theirs) is torch.Tensor:
            self._marked[theirs] = None
            theirs.__class__ = Traced

    def add_new_constant(self, theirs: Theirs) -> None:
        self._new_storages[theirs.untyped_storage()] = None
        _core.note_new_constant(self.lend(theirs))

    def is_new(self, theirs: Theirs) -> bool:
        return theirs.untyped_storage() in self._new_storages

    def was_written(self, storage: int) -> bool:
        return any(key[0] == storage and _core.storage_version(ours) for key, ours in self._wholes.items())

    def over(self, value: Any) -> Tensor | None:
        """One of ours over its memory, if it is a tensor and the trace has met that."""
        if not has_storage(value):
            return None
        storage = value.untyped_storage()
        ours: Tensor | None = self._first_tensors.get(storage)
        if ours is None and storage in self._new_storages:
            return self.lend(value)
        return ours

    def varies(self, value: Any) -> bool:
        """Whether it is a tensor that depends on an input or on a random draw."""
        return (ours := self.over(value)) is not None and _core.varies(ours)

    def traced(self, value: Any) -> Tensor | None:
        """Ours for it, if it is an input or a result."""
        if not has_storage(value) or value.untyped_storage() not in self._first_tensors:
            return None
        with torch._C._DisableTorchDispatch():
            return self.lend(value)

    def fix_sizes(self, values: object, dim: int | None = None) -> None:
        """Has each replay check the sizes of the tensors among `values`: all, or those of one dimension."""
        with torch._C.DisableTorchFunction():
            for ours in map(self.traced, tree_leaves(values)):
                if ours is None:
                    continue
                for index in range(ours.ndim):
                    if dim in (None, index, index - ours.ndim):
                        _core.note_size(ours, index)

    def has_leaked(self) -> bool:
        """Whether another thread has used a tensor that varies."""
        return any(map(self.varies, self.used_elsewhere))
