"""A model's arguments as a list of tensors, whatever holds them."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

from torch.utils._pytree import SUPPORTED_NODES, _get_node_type

import torch

from .._errors import ArgumentError

Rebuild = Callable[[Iterator[Any]], Any]
"""Makes a value again, with the next of these in place of each input that it had."""


def _holds_tensors(value: object) -> bool:
    """The tensors of a Module or a function do not count. They are constants, as the model's are."""
    seen, pending = {}, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, torch.Tensor):
            return True
        if id(item) in seen or callable(item) or inspect.ismodule(item):
            continue
        seen[id(item)] = item
        pending.append(object.__getstate__(item))  # Its attributes, also those in slots.
        if isinstance(item, Mapping | list | tuple | set | frozenset):
            pending += item.values() if isinstance(item, Mapping) else item
    return False


def _with_items(container: Any, items: Mapping[Any, Any]) -> Any:
    if dataclasses.is_dataclass(container):
        made: Any = copy.copy(container)
        for name, item in items.items():
            object.__setattr__(made, name, item)  # It may be frozen.
        return made
    if not isinstance(container, MutableMapping):
        return dict(items)
    made = copy.copy(container)
    made.update(items)
    return made


def _children(value: Any) -> tuple[dict[Any, str], list[Any], Callable[[list[Any]], Any]] | None:
    """The key and the name of each, their values, and how to make the like of `value` from others."""
    names: dict[Any, str]
    if node := SUPPORTED_NODES.get(_get_node_type(value)):
        items, context = node.flatten_fn(value)
        paths = [path for path, _ in node.flatten_with_keys_fn(value)[0]] if node.flatten_with_keys_fn else []
        names = {getattr(path, "key", getattr(path, "name", i)): str(path) for i, path in enumerate(paths)}
        return (
            names or {i: f"[{i}]" for i in range(len(items))},
            items,
            lambda new: node.unflatten_fn(new, context),
        )
    if isinstance(value, Mapping):
        names, items = {key: f"[{key!r}]" for key in value}, list(value.values())
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = {
            field.name: f".{field.name}" for field in dataclasses.fields(value) if hasattr(value, field.name)
        }
        items = [getattr(value, name) for name in names]
    else:
        return None
    return names, items, lambda new: _with_items(value, dict(zip(names, new, strict=True)))


def _shapes_of(name: str, keys: Sequence[Any], shapes: Any) -> list[Any]:
    """The part of `dynamic_shapes` for each child."""
    if shapes is None:
        return [None] * len(keys)
    if isinstance(shapes, Mapping) and shapes.keys() <= set(keys):
        return [shapes.get(key) for key in keys]
    if isinstance(shapes, list | tuple) and len(shapes) == len(keys):
        return list(shapes)
    raise ArgumentError(
        f"export: dynamic_shapes must have an entry for each of {list(keys)}{name}, got {shapes}"
    )


class FlatArguments:
    """The inputs are the tensors, and the ints that `dynamic_shapes` marks."""

    def __init__(
        self,
        model: Callable[..., object],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        dynamic_shapes: Any,
    ) -> None:
        self.names: list[str] = []
        self.examples: list[Any] = []
        self.shapes: list[Any] = []
        try:
            signature = inspect.signature(getattr(model, "forward", model))
        except ValueError:  # A built-in function has none.
            signature = inspect.signature(lambda *args, **kwargs: None)
        positional = signature.bind_partial(*args).arguments
        bound = signature.bind_partial(*args, **kwargs).arguments
        shapes = self._by_argument(signature, bound, dynamic_shapes)
        self._spreads = any(
            signature.parameters[name].kind is inspect.Parameter.VAR_POSITIONAL for name in positional
        )
        self._args = [self._add(name, value, shapes.get(name)) for name, value in positional.items()]
        self._kwargs = {name: self._add(name, value, shapes.get(name)) for name, value in kwargs.items()}

    @staticmethod
    def _by_argument(signature: inspect.Signature, bound: Mapping[str, Any], shapes: Any) -> dict[str, Any]:
        """What `**kwargs` takes may be given under that name, or each by its own."""
        rest = next(
            (name for name in bound if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD), ""
        )
        names = [*bound, *bound.get(rest, ())] if isinstance(shapes, Mapping) else list(bound)
        found = dict(zip(names, _shapes_of("", names, shapes), strict=True))
        if (nested := found.get(rest)) is not None:
            found |= zip(bound[rest], _shapes_of(f" in '{rest}'", list(bound[rest]), nested), strict=True)
        return found

    def _add(self, name: str, value: Any, shapes: Any) -> Rebuild:
        if isinstance(value, torch.Tensor) or (type(value) is int and shapes is not None):
            self.names.append(name)
            # A tensor of its own, since PyTorch takes one that is given twice for one input.
            self.examples.append(value.detach() if isinstance(value, torch.Tensor) else value)
            self.shapes.append(shapes)
            return next
        count = len(self.names)
        if (children := _children(value)) is None:
            if _holds_tensors(value):
                raise ArgumentError(
                    f"export: '{name}' is a {type(value).__name__} that holds tensors, which would become "
                    "constants. Pass them by themselves, or in a list, a mapping or a dataclass."
                )
            return lambda _: value
        steps, items, make = children
        parts = zip(steps.values(), items, _shapes_of(f" in '{name}'", list(steps), shapes), strict=True)
        rebuilds = [self._add(name + step, item, part) for step, item, part in parts]
        if len(self.names) == count:
            return lambda _: value
        return lambda inputs: make([rebuild(inputs) for rebuild in rebuilds])

    def call(self, model: Callable[..., Any], inputs: Sequence[Any]) -> Any:
        """Calls it as it was to be called, with these in place of the examples."""
        remaining = iter(inputs)
        args = [rebuild(remaining) for rebuild in self._args]
        if self._spreads:
            args += args.pop()
        return model(*args, **{name: rebuild(remaining) for name, rebuild in self._kwargs.items()})
