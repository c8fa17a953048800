"""What PyTorch does during an export with no call that the dispatch mode would see."""

import inspect
import operator
import sys
from contextlib import closing
from typing import Any

from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

import torch

from .. import _core
from .._errors import DispatchError
from ._memory import Theirs
from ._mode import Args, Kwargs
from ._recording import Recording
from ._traced_memory import Traced, function_name, has_storage

# PyTorch makes no call for the elements that these read: those of a tensor, or of the tensors in a list.
POINTERS = {"numpy", "__array__", "__dlpack__", "data_ptr"}
READERS = {"tolist", "__reduce_ex__", *POINTERS}
BUILDERS = {"tensor", "as_tensor", "asarray", "new_tensor", "new"}
SIZES = {"shape", "size", "numel", "nelement", "__len__"}
# PyTorch's Python functions that read sizes only to print them, to return them, or to check the arguments.
HARMLESS = {"__repr__", "__format__", "__len__", "batch_norm", "group_norm"}


def _read_without_a_call(name: str, args: Args, kwargs: Kwargs) -> object:
    if name in READERS:
        return args
    if name == "tensor_split":
        given = args[1:2] or [value for key, value in kwargs.items() if key != "input"]
        return [value for value in given if has_storage(value) and value.ndim > 0]
    if name in BUILDERS:
        return [value for value in (*args, *kwargs.values()) if isinstance(value, list | tuple)]
    if name in ("__getitem__", "__setitem__") and isinstance(args[1], tuple):
        return [item for item in args[1] if isinstance(item, list | tuple)]
    # `torch.Tensor([...])` is itself unseen, and hides from dispatch modes while it asks for each number.
    is_hidden = torch._C._dispatch_tls_is_dispatch_key_excluded(torch._C.DispatchKey.Python)
    return args if is_hidden and name in ("__float__", "__int__", "__index__", "__bool__") else ()


def _is_harmless(name: str, args: Args, kwargs: Kwargs) -> bool:
    if name.startswith("adaptive_"):  # Where a size of the output is None, it is that of the input.
        return all(size is not None for size in tree_leaves(args[1:2] or kwargs.get("output_size")))
    return name in HARMLESS


def _caller_is_pytorch() -> bool:
    """Of the function that the guard is handling."""
    frame = sys._getframe(1)
    between = "_check_layout", "__torch_function__", "handle_torch_function", "__len__"
    while frame.f_back and frame.f_code.co_name in between:
        frame = frame.f_back
    return bool(frame.f_globals.get("__name__", "").startswith("torch."))


def _names_device(args: Args, kwargs: Kwargs) -> bool:
    """A `torch.device` may be that of another tensor, but text means that very device."""
    return any(isinstance(value, str) for value in (*args, *kwargs.values()))


def _dims_taken(item: Any) -> int | None:
    """By one item of an index. None where only PyTorch can tell."""
    if item is None or item is ... or isinstance(item, bool):
        return 0
    if isinstance(item, torch.Tensor):
        return int(item.ndim) if item.dtype in (torch.bool, torch.uint8) else 1
    is_flat = isinstance(item, list) and all(isinstance(number, int) for number in item)
    return 1 if is_flat or isinstance(item, int | slice) else None


def _is_prefix(item: object) -> bool:
    """PyTorch leaves such a slice out if it happens to take a whole dimension."""
    return isinstance(item, slice) and item.stop is not None and not item.start and item.step in (None, 1)


class ReadGuard(TorchFunctionMode):  # type: ignore[misc]
    """Refuses the reads whose values a trace would keep as constants, has replays check the sizes and strides
    that were read, and makes the calls that PyTorch leaves out where this run does not need them.
    """

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording = recording
        self._memory = recording.memory
        self._entered: list[object] = []

    def __torch_function__(
        self, func: Any, types: Args, args: Args = (), kwargs: Kwargs | None = None
    ) -> Any:
        name, kwargs = function_name(func), kwargs or {}
        read = tree_leaves(_read_without_a_call(name, args, kwargs))
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
            self._check_elements(name, read)
            self._check_layout(name, args or tuple(kwargs.values()), kwargs)
            varies = bool(args) and self._memory.varies(args[0])

        if varies and name == "contiguous":
            return torch.ops.aten.contiguous.default(*args, **kwargs)
        if varies and name == "ravel":
            return torch.ops.aten.contiguous.default(args[0]).view(-1)
        if varies and (name == "cpu" or (name == "to" and _names_device(args, kwargs))):
            # The trace knows a tensor by its identity, so only the alias moves in a replay.
            with closing(_core.fix_devices()):
                return func(torch.ops.aten.alias.default(args[0]), *args[1:], **kwargs)
        if varies and name in ("__getitem__", "__setitem__"):
            args = *self._with_prefixes_taken(*args[:2]), *args[2:]
        if name == "__setitem__":
            return self._assign(func, args)
        if inspect.isfunction(func) and func not in self._entered and not _is_harmless(name, args, kwargs):
            return self._enter(func, types, args, kwargs)
        return func(*args, **kwargs)

    def _check_elements(self, name: str, read: list[object]) -> None:
        theirs: Theirs
        for theirs in filter(has_storage, read):
            if self._memory.varies(theirs):
                raise DispatchError(
                    f"export: `{name}` reads an input or a computed tensor where a graph cannot follow, so "
                    "every replay would use this run's values. Keep them in tensors: use torch.stack to join "
                    "several."
                )
            self._recording.uses.add(theirs)
            if name in POINTERS:
                self._recording.keep(theirs)
            if (ours := self._memory.over(theirs)) is not None:
                _core.note_access(ours, name not in POINTERS)

    def _check_layout(self, name: str, args: Args, kwargs: Kwargs) -> None:
        # The sizes that the model itself reads are for its author to vouch for.
        if name in SIZES and _caller_is_pytorch():
            self._memory.fix_sizes(args[0], args[1] if len(args) > 1 else kwargs.get("dim"))
        if name not in ("stride", "is_contiguous", "storage_offset"):
            return
        # To read the same of ours is to have it checked.
        if (ours := self._memory.traced(args[0])) is None:
            return
        if name == "stride" or kwargs.get("memory_format") not in (None, torch.contiguous_format):
            _ = ours.strides
        else:
            getattr(ours, name)()

    def _enter(self, func: Any, types: Args, args: Args, kwargs: Kwargs) -> Any:
        """A mode is off inside the function that it handles, where PyTorch's Python code reads sizes too."""
        redispatch = getattr(torch.overrides, "redispatch_function", None)
        if redispatch is None or not {*types} <= {Traced, torch.Tensor}:
            self._memory.fix_sizes((args, kwargs))
            return func(*args, **kwargs)
        self._entered.append(func)  # A method comes back here when it calls that of its base class.
        try:
            with self:
                return redispatch(func, types, args, kwargs)
        finally:
            self._entered.pop()

    def _with_prefixes_taken(self, theirs: Theirs, index: Any) -> tuple[Theirs, object]:
        items = list(index) if isinstance(index, tuple) else [index]
        counts = [count for count in map(_dims_taken, items) if count is not None]
        if len(counts) < len(items):
            if any(map(_is_prefix, tree_leaves(index))):
                self._memory.fix_sizes(theirs)
            return theirs, index
        spare = theirs.ndim - sum(counts)
        if spare < 0 or sum(item is ... for item in items) > 1 or not any(map(_is_prefix, items)):
            return theirs, index
        dim = 0
        for i, item in enumerate(items):
            if _is_prefix(item):
                theirs = torch.ops.aten.slice.Tensor(
                    theirs, dim, 0, min(operator.index(item.stop), sys.maxsize)
                )
                items[i] = slice(None)
            dim += spare if item is ... else counts[i]
        return theirs, tuple(items)

    def _assign(self, func: Any, args: Args) -> None:
        """Where the value has another shape than its target, PyTorch makes views of it by its sizes."""
        calls = self._recording.report.opyard
        views = calls["aten::view"]
        func(*args)
        if calls["aten::view"] != views:
            self._memory.fix_sizes(args[2])
