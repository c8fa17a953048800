"""Finds what a call has changed among a model's attributes, and puts it back."""

import functools
import inspect
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from types import CellType
from typing import Any, Self

import torch

REGISTRIES = ("_parameters", "_buffers", "_modules")
DEPTH = 3  # How many objects deep a model is searched.
EMPTY = object()  # In a cell whose variable has no value.
# Their objects are shared with other threads or with the whole program, and must not be put back.
SHARED = {"asyncio", "concurrent", "logging", "multiprocessing", "opyard", "queue", "threading"}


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


class ModelState:
    """The attributes of a model as they are now. In its `with` block it also hears of the other modules that
    this thread calls. It looks at no tensor's elements.
    """

    def __init__(self, model: Callable[..., object], on_tensor: Callable[[Any], object] = id) -> None:
        """`on_tensor` is told of each tensor that it finds, before the model uses that."""
        self._thread = threading.get_ident()
        self._modules: dict[int, tuple[str, Any]] = {}
        self._values: dict[str, Any] = {}
        self._containers: list[tuple[Any, Any]] = []
        self._cells: list[tuple[CellType, Any]] = []
        self._arrays: dict[str, tuple[Any, Any]] = {}  # Each of NumPy's, with a copy.
        self._on_tensor = on_tensor
        if isinstance(owner := getattr(model, "__self__", model), torch.nn.Module):
            self._add_module(owner, "")
        self._function = None if isinstance(owner, torch.nn.Module) else model
        for name, value in self._function_contents():
            self._add_value(name, value)
            if isinstance(value, torch.nn.Module):
                self._add_module(value, name)

    def __enter__(self) -> Self:
        self._hook = torch.nn.modules.module.register_module_forward_pre_hook(self._hear)
        return self

    def __exit__(self, *exception: object) -> None:
        self._hook.remove()

    def _hear(self, module: Any, args: object) -> None:
        if threading.get_ident() == self._thread and id(module) not in self._modules:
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
        elif _is_writable_array(value):
            self._arrays[name] = value, value.copy()
        elif isinstance(value, torch.Tensor):
            self._on_tensor(value)

    def changes(self) -> list[str]:
        """The attributes that have other values."""
        now = {name: value for entry in self._modules.values() for name, value in _contents(*entry)}
        now.update(self._function_contents())
        names = {**self._values, **now}
        replaced = [name for name in names if not _is_same(now.get(name), self._values.get(name))]
        arrays = self._arrays.items()
        return replaced + [name for name, (array, copy) in arrays if array.tobytes() != copy.tobytes()]

    def restore(self, *, keeping: Collection[int] = ()) -> None:
        """All but the containers whose ids are in `keeping`."""
        for container, earlier in self._containers:
            if id(container) not in keeping:
                _restore_container(container, earlier)
        for cell, earlier in self._cells:
            if earlier is not EMPTY:
                cell.cell_contents = earlier
            elif _in_cell(cell) is not EMPTY:
                del cell.cell_contents
        for array, copy in self._arrays.values():
            if array.shape == copy.shape and array.tobytes() != copy.tobytes():
                array[...] = copy
