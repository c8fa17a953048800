"""Running a graph on inputs as Python has them: flat, by name, or nested as the model took them."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._creation import tensor
from ._errors import ArgumentError
from ._tensor import Tensor
from ._values import listed, tensor_list

_run_graph = _core.Graph.run
_run_state = _core.GraphState.run
_ROLE = "the inputs"


def refuse_lost_writes(copies: list[_core.TensorBase]) -> None:
    # Each is new, and so has the version 0 until an operator writes to it.
    if any(map(_core.storage_version, copies)):
        raise ArgumentError(
            "the graph writes to an input, but that array is read-only, reversed or misaligned, so only a "
            "copy of it was written. Pass a writable copy."
        )


def _leaves(name: str, value: Any, known: Mapping[str, object]) -> Iterator[tuple[str, Any]]:
    """By the names that a graph gives them."""
    children: list[tuple[str, Any]]
    if name in known or hasattr(value, "__dlpack__"):
        yield name, value
        return
    if isinstance(value, Mapping):
        children = [(f"[{key!r}]", item) for key, item in value.items()]
    elif dataclasses.is_dataclass(value):
        children = [(f".{field.name}", getattr(value, field.name)) for field in dataclasses.fields(value)]
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        children = [(f".{field}", item) for field, item in zip(value._fields, value, strict=True)]
    elif isinstance(value, list | tuple):
        children = [(f"[{i}]", item) for i, item in enumerate(value)]
    else:
        if value is not None:
            yield name, value
        return
    for step, item in children:
        yield from _leaves(name + step, item, known)


def _arguments(graph: _core.Graph, items: list[Any]) -> dict[str, Any]:
    """Names for values that go by position. Those that the export fixed may be left out."""
    names = list(graph.inputs)
    free = list(names)
    for position, name, _ in _core.fixed_inputs(graph):
        names.insert(position, name)
    is_nested = any(isinstance(item, Mapping | list | tuple) for item in items)
    for listing in names, free:
        roots = list(dict.fromkeys(re.split(r"[\[.]", name, maxsplit=1)[0] for name in listing))
        for candidates in (roots, listing) if is_nested else (listing, roots):
            if len(candidates) == len(items):
                return dict(zip(candidates, items, strict=True))
    raise ArgumentError(f"the graph takes {', '.join(free) or 'no inputs'}, got {len(items)} values")


def _by_name(graph: _core.Graph, arguments: Mapping[str, Any]) -> list[Any]:
    inputs = graph.inputs
    fixed = {name: value for _, name, value in _core.fixed_inputs(graph)}
    known = inputs | fixed
    given: dict[str, Any] = {}
    for name, value in (leaf for item in arguments.items() for leaf in _leaves(*item, known)):
        if name not in known:
            raise ArgumentError(f"the graph has no input '{name}'. It takes {', '.join(inputs) or 'none'}.")
        if name in given:
            raise ArgumentError(f"input '{name}' of the graph is given twice")
        if name in fixed and repr(value) != repr(fixed[name]):
            raise ArgumentError(
                f"input '{name}' is {value!r}, but the graph was exported for {fixed[name]!r}"
            )
        is_size = type(value) is int and name in inputs and not inputs[name].shape
        given[name] = tensor(value) if is_size else value
    if missing := [name for name in inputs if name not in given]:
        raise ArgumentError(f"input '{missing[0]}' of the graph is missing")
    return [given[name] for name in inputs]


def _flat(graph: _core.Graph, inputs: object, copies: list[_core.TensorBase]) -> list[Any]:
    if type(inputs) is list:  # The usual case, which is kept short.
        for item in inputs:
            if not isinstance(item, _core.TensorBase):
                break
        else:
            return inputs
    if isinstance(inputs, Mapping):
        return tensor_list(_by_name(graph, inputs), _ROLE, copies)
    items = listed(inputs)
    if not all(hasattr(item, "__dlpack__") for item in items):
        items = _by_name(graph, _arguments(graph, items))
    return tensor_list(items, _ROLE, copies)


def _run(self: _core.Graph, inputs: object, device: _core.Device | str | None = None) -> list[Tensor]:
    """Makes the calls again, and gives the outputs. The inputs are a list, or a mapping from their names."""
    copies: list[_core.TensorBase] = []
    outputs = _run_graph(self, _flat(self, inputs, copies), device)
    if copies:
        refuse_lost_writes(copies)
    return outputs


def _run_in_state(self: _core.GraphState, inputs: object) -> list[Tensor]:
    """As `Graph.run`, on the device of this state."""
    copies: list[_core.TensorBase] = []
    outputs = _run_state(self, _flat(self.graph, inputs, copies))
    refuse_lost_writes(copies)
    return outputs


# By these names `pickle` finds it, as for `pool.map(graph.run, inputs)`.
_run.__module__, _run.__qualname__, _run.__name__ = "opyard", "Graph.run", "run"
_core.Graph.run = _run  # type: ignore[assignment, method-assign]
_core.GraphState.run = _run_in_state  # type: ignore[method-assign]
