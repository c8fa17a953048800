"""Finds what an export has changed in a model, and puts it back."""

import functools
import inspect
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CellType
from typing import Any, NoReturn, Self

import torch

from .._errors import ArgumentError
from ._memory import Theirs
from ._traced_memory import TracedMemory, has_storage, place_of
from ._uses import Uses, key_of

REGISTRIES = ("_parameters", "_buffers", "_modules")
DEPTH = 3  # How many objects deep a model is searched.
EMPTY = object()  # In a cell whose variable has no value.
# Their objects are shared with other threads or with the whole program, and must not be put back.
SHARED = {"asyncio", "concurrent", "logging", "multiprocessing", "opyard", "queue", "threading"}


def refuse_state(name: str) -> NoReturn:
    raise ArgumentError(
        f"export: the model updates {name}, and a graph keeps no state between its runs. Call eval() if only "
        "training does that, or take the state as an argument and return the new one."
    )


def is_just_seeded(generator: Any) -> bool:
    unused = torch.Generator().manual_seed(generator.initial_seed())
    return bool(torch.equal(generator.get_state(), unused.get_state()))


def _bytes_of(storage: Any) -> Theirs:
    return torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)


def _in_cell(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return EMPTY


def _is_writable_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    is_array = numpy is not None and isinstance(value, numpy.ndarray)
    return is_array and value.flags.writeable and not value.dtype.hasobject


def _is_shared(value: object) -> bool:
    return any(str(kind.__module__).partition(".")[0] in SHARED for kind in type(value).__mro__)


def _walk(name: str, value: Any, seen: set[int], depth: int = DEPTH) -> Iterator[tuple[str, Any]]:
    """The value, and all that it holds in containers, and in objects and closures down to `depth`."""
    yield name, value
    if (
        id(value) in seen
        or isinstance(value, torch.Tensor | torch.nn.Module | type)
        or inspect.ismodule(value)
    ):
        return
    prefix = f"{name}." if name else ""
    if isinstance(value, dict | list | tuple | deque):
        seen.add(id(value))
        for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
            yield from _walk(f"{name}[{key!r}]", item, seen, depth)
    elif inspect.ismethod(value):
        yield from _walk(f"{prefix}__self__", value.__self__, seen, depth)
        yield from _walk(f"{prefix}__func__", value.__func__, seen, depth)
    elif isinstance(value, functools.partial):
        seen.add(id(value))
        for key in "func", "args", "keywords":
            yield from _walk(prefix + key, getattr(value, key), seen, depth)
    elif depth and inspect.isfunction(value):
        seen.add(id(value))
        for key, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            yield f"{prefix}{key}.__cell__", cell
            yield from _walk(prefix + key, _in_cell(cell), seen, depth - 1)
    elif depth and isinstance(getattr(value, "__dict__", None), dict) and not _is_shared(value):
        seen.add(id(value))
        yield f"{prefix}__dict__", vars(value)
        for key, item in list(vars(value).items()):
            yield from _walk(f"{prefix}{key}", item, seen, depth - 1)


def _contents(prefix: str, module: Any) -> Iterator[tuple[str, Any]]:
    seen: set[int] = set()
    yield f"{prefix}__dict__", vars(module)
    for key, value in list(vars(module).items()):
        if key in REGISTRIES and isinstance(value, dict):
            yield prefix + key, value
            yield from ((prefix + name, item) for name, item in value.items())
        elif not key.endswith("_hooks"):
            yield from _walk(prefix + key, value, seen)


def _is_same(now: Any, then: Any) -> bool:
    return now is then or (type(now) is type(then) and isinstance(now, int | float | str) and now == then)


def _restore_container(container: Any, earlier: Any) -> None:
    is_dict = isinstance(container, dict)
    now, then = (([*each, *each.values()] if is_dict else each) for each in (container, earlier))
    if len(now) != len(then) or not all(map(_is_same, now, then)):
        container.clear()
        container.update(earlier) if is_dict else container.extend(earlier)


def _is_conversion(now: Any, then: Theirs, uses: Uses) -> bool:
    """Whether a tensor has the elements of an earlier one, which the run has used for nothing else."""
    if not has_storage(now) or now.dtype == then.dtype or not uses.was_only_converted(then, now.dtype):
        return False
    return bool(torch.equal(now, then.to(now.dtype)))


@dataclass
class _Kept:
    tensor: Theirs
    view: Theirs
    """Another tensor over the memory that it had."""
    name: str


class ModelState:
    """In its `with` block it hears of the modules that this thread calls. At the end it restores them, the
    example inputs, and PyTorch's generator.
    """

    def __init__(self, model: Callable[..., object]) -> None:
        self._thread = threading.get_ident()
        self._modules: dict[int, tuple[str, Any]] = {}
        self._values: dict[str, Any] = {}
        self._containers: list[tuple[Any, Any]] = []
        self._cells: list[tuple[CellType, Any]] = []
        self._arrays: dict[int, tuple[Any, Any, str]] = {}  # Each of NumPy's, with a copy and a name.
        self._tensors: dict[int, _Kept] = {}
        self._copies: dict[int, tuple[Any, Any, str]] = {}  # Each storage, with its bytes and a name.
        self._inputs: set[int] = set()
        if isinstance(owner := getattr(model, "__self__", model), torch.nn.Module):
            self._add_module(owner, "")
        self._function = None if isinstance(owner, torch.nn.Module) else model
        for name, value in self._function_contents():
            self._add_value(name, value)
            if isinstance(value, torch.nn.Module):
                self._add_module(value, name)

    def __enter__(self) -> Self:
        self._hook = torch.nn.modules.module.register_module_forward_pre_hook(self._hear)
        self._random = torch.get_rng_state()
        if is_just_seeded(torch.default_generator):
            torch.rand(1, device="cpu")  # So that it shows if the model seeds it again.
        self._random_left = torch.get_rng_state()
        return self

    def __exit__(self, *exception: object) -> None:
        self._hook.remove()
        self.restore()
        # Any other change is another thread's.
        if torch.equal(torch.get_rng_state(), self._random_left) or is_just_seeded(torch.default_generator):
            torch.set_rng_state(self._random)

    def _hear(self, module: Any, args: object) -> None:
        if threading.get_ident() == self._thread and id(module) not in self._modules:
            with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
                self._add_module(module, f"{type(module).__name__}#{len(self._modules)}")

    def _add_module(self, root: Any, root_name: str) -> None:
        for path, module in root.named_modules(prefix=root_name):
            if id(module) in self._modules:
                continue
            prefix = f"{path}." if path else ""
            self._modules[id(module)] = prefix, module
            for name, value in _contents(prefix, module):
                self._add_value(name, value)

    def _function_contents(self) -> Iterator[tuple[str, Any]]:
        return _walk("", self._function, set(), DEPTH + 1)

    def _add_value(self, name: str, value: Any) -> None:
        self._values[name] = value
        if isinstance(value, dict | list | deque):
            self._containers.append((value, dict(value) if isinstance(value, dict) else list(value)))
        elif isinstance(value, CellType):
            self._cells.append((value, _in_cell(value)))
        elif _is_writable_array(value) and id(value) not in self._arrays:
            self._arrays[id(value)] = value, value.copy(), f"'{name}'"
        elif has_storage(value):
            self._add_tensor(value, f"'{name}'")
            # Parameters are large, and are copied only before a write.
            if not isinstance(value, torch.nn.Parameter):
                self.keep(value)

    def _add_tensor(self, theirs: Theirs, name: str) -> None:
        if id(theirs) not in self._tensors:
            self._tensors[id(theirs)] = _Kept(theirs, theirs.data, name)

    def add_input(self, theirs: Theirs) -> None:
        self._inputs.add(theirs.untyped_storage()._cdata)
        self._add_tensor(theirs, "an input")

    def is_input(self, theirs: Theirs) -> bool:
        return theirs.untyped_storage()._cdata in self._inputs

    def keep(self, theirs: Theirs) -> None:
        """Copies the memory of a tensor from before the export, which is about to be written."""
        storage = theirs.untyped_storage()
        if storage._cdata in self._copies or theirs.device.type != "cpu":
            return
        with torch._C._DisableTorchDispatch():
            owners = (kept for kept in self._tensors.values() if place_of(kept.view)[0] == storage._cdata)
            owner = self._tensors.get(id(theirs)) or next(owners, None)
            name = owner.name if owner else f"a tensor of shape {list(theirs.shape)} from outside it"
            if owner is None:
                self._add_tensor(theirs, name)
            self._copies[storage._cdata] = storage, _bytes_of(storage).clone(), name

    def name_of_written(self, storage: int) -> str | None:
        """None for an input's, and for one that a run has made."""
        return self._copies[storage][2] if storage in self._copies and storage not in self._inputs else None

    def changes(self) -> dict[str, Any]:
        """The attributes that have other values, with those."""
        now = {name: value for entry in self._modules.values() for name, value in _contents(*entry)}
        now.update(self._function_contents())
        names = {**self._values, **now}
        return {name: now.get(name) for name in names if not _is_same(now.get(name), self._values.get(name))}

    def check(self, memory: TracedMemory, uses: Uses) -> dict[str, Theirs]:
        """Raises ArgumentError for what is certainly state. Gives the tensors that may be."""
        for key, (storage, copy, name) in self._copies.items():
            is_changed = memory.was_written(key) or not torch.equal(_bytes_of(storage), copy)
            if is_changed and key not in self._inputs and key not in uses.scratch:
                refuse_state(name)
        for array, copy, name in self._arrays.values():
            if array.tobytes() != copy.tobytes() and not self._is_over_input(array):
                refuse_state(name)
        for kept in self._tensors.values():
            if place_of(kept.tensor) != place_of(kept.view) and not self.is_input(kept.view):
                refuse_state(kept.name)
        registered = {
            prefix + name
            for prefix, module in self._modules.values()
            for name in (*module._parameters.keys(), *module._buffers.keys())
        }
        stored = {}
        for name, value in self.changes().items():
            earlier: Any = self._values.get(name)
            is_replaced = has_storage(earlier) and not (has_storage(value) and value.is_set_to(earlier))
            is_state = is_replaced and key_of(earlier) in uses and not self.is_input(earlier)
            if is_state and (memory.varies(value) or not _is_conversion(value, earlier, uses)):
                refuse_state(f"'{name}'")
            if memory.varies(value):
                if name in registered:
                    refuse_state(f"'{name}'")
                stored[name] = value
        return stored

    def _is_over_input(self, array: Any) -> bool:
        storages = (
            kept.view.untyped_storage() for kept in self._tensors.values() if self.is_input(kept.view)
        )
        return any(0 <= array.ctypes.data - storage.data_ptr() < storage.nbytes() for storage in storages)

    def restore(self) -> None:
        self._restore(set(self._copies), list(self._tensors.values()))
        for container, earlier in self._containers:
            _restore_container(container, earlier)
        for cell, earlier in self._cells:
            if earlier is not EMPTY:
                cell.cell_contents = earlier
            elif _in_cell(cell) is not EMPTY:
                del cell.cell_contents
        for array, copy, _ in self._arrays.values():
            if array.shape == copy.shape and array.tobytes() != copy.tobytes():
                array[...] = copy

    def restore_inputs(self) -> None:
        self._restore(self._inputs, [kept for kept in self._tensors.values() if self.is_input(kept.view)])

    def _restore(self, storages: set[int], tensors: list[_Kept]) -> None:
        for storage, earlier, _ in (self._copies[key] for key in storages & self._copies.keys()):
            # Memory that is mapped from a file may be read-only, and other threads may be reading.
            if not torch.equal(now := _bytes_of(storage)[: len(earlier)], earlier):
                now.copy_(earlier)
        for kept in tensors:
            if place_of(kept.tensor) != place_of(kept.view):
                kept.tensor.data = kept.view
