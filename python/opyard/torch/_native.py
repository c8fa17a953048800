"""Puts a native kernel in front of a Python one, if this PyTorch has all that native kernels need.

The stable ABI does not tell a tensor's dispatch keys, nor make borrowed memory resizable. So this finds where
PyTorch keeps those few fields, by comparing its objects with what its Python says of them.
"""

import ctypes
import functools
import operator
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from torch._library.utils import RegistrationHandle
from torch.utils._python_dispatch import _disable_current_modes

import torch

from .. import _core, _errors
from .._tensor import Tensor
from ._crossing import THEIR_ENUMERATORS
from ._draws import check_draw
from ._kernels import CopyingMemory, tracking_views
from ._memory import Theirs, view_as_other_dtype

BACKEND_KEY = "CompositeExplicitAutograd"
LIBRARY = Path(torch.__file__).parent / "lib" / "libtorch_python.so"
# How far into a TensorImpl and a StorageImpl the search goes. It stops at the first match.
TENSOR_BYTES, STORAGE_BYTES = 192, 96


def _places(layout: str, samples: Sequence[tuple[int, int]], end: int) -> Iterator[int]:
    """The offsets at which each sample, an address and a number, has that number."""
    size = struct.calcsize(layout)
    for place in range(0, end, size):
        if all(ctypes.string_at(at + place, size) == struct.pack(layout, value) for at, value in samples):
            yield place


def _keys_of(x: Theirs) -> int:
    return int(torch._C._dispatch_keys(x).raw_repr())


def _key_set(*names: str) -> int:
    sets = (torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, name)) for name in names)
    return int(functools.reduce(operator.or_, sets).raw_repr())


def _measure_keys() -> dict[str, int]:
    plain = torch.empty(1, device="cpu")
    with torch.inference_mode():
        inference = torch.empty(1, device="cpu")
    samples = plain, inference, torch._neg_view(plain), torch.empty(1, device="meta")
    place = next(_places("Q", [(x._cdata, _keys_of(x)) for x in samples], TENSOR_BYTES), None)
    if place is None:
        raise _errors.LookupError("the dispatch keys of a tensor were not found")
    return {
        "plain_keys": _key_set("CPU", "ADInplaceOrView", "AutogradCPU", "AutocastCPU"),
        "cpu_keys": _key_set("CPU"),
        "view_key": _key_set("ADInplaceOrView"),
        "autograd_keys": _key_set("AutogradFunctionality", "AutogradOther", "AutogradNestedTensor"),
        "keys_place": place,
    }


def _measure_storages() -> dict[str, int]:
    """All zeros if there is any doubt. Large results are then copied."""
    names = "storage_place", "resizable_place", "allocator_place", "allocator"
    get_allocator = getattr(ctypes.CDLL(str(LIBRARY)), "_ZN3c1015GetCPUAllocatorEv", None)
    if get_allocator is None:
        return dict.fromkeys(names, 0)
    get_allocator.restype = ctypes.c_void_p
    allocator = get_allocator()
    own = [torch.empty(size, dtype=torch.uint8, device="cpu") for size in (2, 300, 70000)]
    tensors = own + [torch.from_dlpack(x.clone()) for x in own]
    storages = [x.untyped_storage() for x in tensors]
    pointers = [(x._cdata, storage._cdata) for x, storage in zip(tensors, storages, strict=True)]
    storage_place = next(_places("Q", pointers, TENSOR_BYTES), 0)
    allocators = [(storage._cdata, allocator) for storage in storages if storage.resizable()]
    allocator_place = next(_places("Q", allocators, STORAGE_BYTES), 0)
    flags = list(_places("?", [(x._cdata, x.resizable()) for x in storages], allocator_place))
    if storage_place == 0 or len(flags) != 1:
        return dict.fromkeys(names, 0)
    return dict(zip(names, (storage_place, flags[0], allocator_place, allocator), strict=True))


def _hook(function: Callable[[Theirs, Tensor], Theirs]) -> Callable[[Theirs, Tensor], Theirs]:
    """Runs it as a Python kernel would."""

    def run(theirs: Theirs, ours: Tensor) -> Theirs:
        with torch._C._DisableTorchDispatch(), torch._C._AutoDispatchBelowAutograd(), tracking_views():
            return function(theirs, ours)

    return run


class _Raising(torch.SymInt):  # type: ignore[misc]
    """Carries a native kernel's error into PyTorch's bindings, which alone can pass it on with its class."""

    def __init__(self, error: BaseException) -> None:
        self._errors = [error]

    @property
    def node(self) -> None:
        raise self._errors.pop()


@functools.cache
def _attach() -> bool:
    hooks = {
        "follow_resize": _hook(CopyingMemory().follow_resize),
        "view_as_other_dtype": _hook(view_as_other_dtype),
        "check_draw": check_draw,
        "raising": _Raising,
    }
    try:
        with (
            _disable_current_modes(),
            torch._C.DisableTorchFunction(),
            torch._C._DisableFuncTorch(),
            torch.inference_mode(False),
        ):
            _core.attach_to_torch(LIBRARY, _measure_keys() | _measure_storages(), hooks)
        for ours, theirs in THEIR_ENUMERATORS.items():
            kind = "ScalarType" if isinstance(ours, _core.DType) else type(ours).__name__
            if not _core.has_same_code_in_torch(kind, ours, theirs):
                raise _errors.LookupError(f"this PyTorch has another code for {theirs}")
    except _errors.LookupError as error:
        warnings.warn(f"offered operators will run through Python, which is slow: {error}", stacklevel=5)
        return False
    return True


def implement(library: Any, their_op: Any, key: str, in_python: Callable[..., object]) -> None:
    """Registers a kernel until `library` is destroyed. `in_python` gets the calls that are not plain."""
    if _attach():
        defaults = tuple(argument.default_value for argument in their_op._schema.arguments)
        native = _core.NativeKernel(their_op.name(), key == BACKEND_KEY, in_python, defaults)
        if native.is_carried():
            library._registration_handles.append(RegistrationHandle(native.close))
            if native.register_stable(key):
                return
            # The stable ABI has no Scalar. PyTorch can still call native code, as it calls a Python object.
            in_python = native
    library.impl(their_op, in_python, key)
