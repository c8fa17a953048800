"""The answers of `dump_registry`. Each is about the live registry, unless it is given a snapshot."""

import json
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, get_args

from . import _core
from ._core import Snapshot, load_snapshot, take_snapshot
from ._errors import ArgumentError

__all__ = [
    "HostCopies",
    "Snapshot",
    "View",
    "check",
    "coverage",
    "diff",
    "explain",
    "explain_call",
    "host_copies",
    "listing",
    "load_snapshot",
    "table",
    "take_snapshot",
    "what_if",
]

_Format = Literal["text", "torch", "json", "html"]  # In the order of ViewFormat in C++.


class View:
    """An answer. It prints as `dump_registry` would print it."""

    def __init__(self, answer: _core.Answer | _core.CheckResults) -> None:
        self._answer = answer

    def render(self, format: _Format = "text") -> str:
        formats = get_args(_Format)
        if format not in formats:
            raise ArgumentError(f"there is no format {format!r}. There are {', '.join(formats)}.")
        return self._answer.render(formats.index(format))

    @property
    def data(self) -> Any:
        """The JSON form, parsed."""
        return json.loads(self.render("json"))

    def __repr__(self) -> str:
        return self.render().removesuffix("\n")


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def listing(*patterns: str, tags: Iterable[str] = (), snapshot: Snapshot | None = None) -> View:
    """What is registered, per key. A pattern is a glob, and may leave out the namespace and the overload.

    With `tags`, it has only the operators that have them all.
    """
    return View(_core.select(snapshot or take_snapshot(), patterns, _names(tags), False))


def table(*patterns: str, tags: Iterable[str] = (), snapshot: Snapshot | None = None) -> View:
    """What each runtime key resolves to, and by which rule."""
    return View(_core.select(snapshot or take_snapshot(), patterns, _names(tags), True))


def explain(op: str, keys: Iterable[str], *, snapshot: Snapshot | None = None) -> View:
    """Which kernel a call with these keys runs, and why the others lose."""
    return View(_core.explain(snapshot or take_snapshot(), op, _names(keys)))


def explain_call(op: str | _core.Operator, /, *args: object, **kwargs: object) -> View:
    """Likewise for `opyard.call(op, *args, **kwargs)` here and now. It runs predicates, but no kernel."""
    return View(_core.explain_call(op if isinstance(op, str) else op.name, args, kwargs))


def check(*, snapshot: Snapshot | None = None) -> View:
    """The faults in a registry, errors first."""
    return View(_core.check(snapshot or take_snapshot()))


def coverage(key: str, ops: Iterable[str] | None = None, *, snapshot: Snapshot | None = None) -> View:
    """How `key` serves these operators, or all of them, and what the composite ones among them need."""
    registry = snapshot or take_snapshot()
    return View(
        _core.coverage(registry, key) if ops is None else _core.coverage_of(registry, key, _names(ops))
    )


class HostCopies(NamedTuple):
    """The trips to the CPU that have one device, reason and operator."""

    device: str
    reason: str
    op: str
    calls: int
    bytes: int


def host_copies() -> list[HostCopies]:
    """What opyard has moved between backends and the CPU since the process began, and why."""
    return [HostCopies(*row) for row in _core.host_copies()]


def diff(before: Snapshot, after: Snapshot | None = None) -> View:
    """What has changed since `before`."""
    return View(_core.diff(before, after or take_snapshot()))


def what_if(*keys: str, snapshot: Snapshot | None = None) -> View:
    """The table of an operator with kernels at just these keys."""
    return table(snapshot=_core.what_if(snapshot or take_snapshot(), keys))
