"""Scopes, which act on the calls of a `with` block. Each of these is a decorator too."""

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypeVar, cast, overload

from . import _core
from ._errors import ArgumentError, type_name

Function = TypeVar("Function", bound=Callable[..., Any])


class Scope:
    """It may be entered any number of times, by any threads."""

    def __init__(self, open_scope: Callable[[], _core.Scope | _core.KernelPick]) -> None:
        self._open = open_scope
        self._entered: list[tuple[int, _core.Scope | _core.KernelPick]] = []

    def __enter__(self) -> None:
        self._entered.append((threading.get_ident(), self._open()))

    def __exit__(self, *exception: object) -> None:
        entered = self._entered.copy()
        # A generator may end on another thread than it began on.
        last = ([entry for entry in entered if entry[0] == threading.get_ident()] or entered)[-1]
        self._entered.remove(last)
        last[1].close()

    def __call__(self, function: Function) -> Function:
        if not callable(function):
            raise ArgumentError(f"a scope decorates a function, not a {type_name(function)}")
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise ArgumentError("a scope belongs to a thread, so it cannot decorate an async function")

        def plain(*args: object, **kwargs: object) -> Any:
            with closing(self._open()):
                return function(*args, **kwargs)

        def stepwise(*args: object, **kwargs: object) -> Generator[Any, Any, Any]:
            """The scope is open while the generator runs, and closed while its caller does."""
            generator = function(*args, **kwargs)
            resume, value = generator.send, None
            while True:
                try:
                    with closing(self._open()):
                        item = resume(value)
                except StopIteration as end:
                    return end.value
                try:
                    resume, value = generator.send, (yield item)
                except BaseException as error:
                    resume, value = generator.throw, error

        wrapper = stepwise if inspect.isgeneratorfunction(function) else plain
        return cast("Function", functools.wraps(function)(wrapper))


def include_keys(*keys: str) -> Scope:
    """Adds keys to the calls that this thread makes."""
    return Scope(lambda: _core.include_keys(keys))


def exclude_keys(*keys: str) -> Scope:
    """Hides layers from the calls that this thread makes."""
    return Scope(lambda: _core.exclude_keys(keys))


@overload
def no_grad() -> Scope: ...
@overload
def no_grad(function: Function, /) -> Function: ...
def no_grad(function: Function | None = None, /) -> Scope | Function:
    """Turns off this thread's recording of calls. Results require no gradient, and a leaf may be written."""
    scope = Scope(lambda: _core.grad_mode(False))
    return scope if function is None else scope(function)


@overload
def enable_grad() -> Scope: ...
@overload
def enable_grad(function: Function, /) -> Function: ...
def enable_grad(function: Function | None = None, /) -> Scope | Function:
    """Turns it on again."""
    scope = Scope(lambda: _core.grad_mode(True))
    return scope if function is None else scope(function)


def check_contracts() -> Scope:
    """Makes it a DispatchError for a kernel to write, alias or shape other than as it is declared to."""
    return Scope(_core.check_contracts)
