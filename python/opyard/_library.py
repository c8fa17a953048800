"""Operators, kernels, fallbacks and layers that are defined in Python."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable, Iterable
from typing import Any, Final, Self, TypeAlias, TypeVar

from . import _core
from ._errors import ArgumentError, RegistrationError, type_name
from ._gradients import Formula
from ._ops import name_of


class Fallthrough(enum.Enum):
    """The type of `opyard.fallthrough`, the kernel that makes calls pass over its key."""

    FALLTHROUGH = enum.auto()


fallthrough: Final = Fallthrough.FALLTHROUGH

Kernel: TypeAlias = Callable[..., object] | Fallthrough
Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_KEY = "CompositeImplicitAutograd"


def _callers_line() -> tuple[str, int]:
    """Where the user's code called into this file, for dumps and errors."""
    frame = sys._getframe()
    while frame.f_code.co_filename == __file__ and frame.f_back is not None:
        frame = frame.f_back
    return frame.f_code.co_filename.encode(errors="backslashreplace").decode(), frame.f_lineno


def _check_callable(function: object, role: str) -> None:
    if not callable(function):
        raise ArgumentError(f"{role} must be callable, and a {type(function).__name__} is not")


class Registration:
    """Names one registration. Dropping this handle leaves the registration in place."""

    def __init__(self, owner: _core.Registrations, number: int) -> None:
        self._owner = owner
        self._number = number

    def remove(self) -> None:
        """Undoes it, if that has not happened yet. Calls that are running it finish."""
        self._owner.remove(self._number)


class Library:
    """Registers definitions, kernels and layers, and owns them.

    They are undone by `close`, at the end of its `with` block, or when the last reference to it goes. Names
    without a namespace go in `namespace`. With "_" there is none, and they must bring their own.
    """

    __module__ = "opyard"

    def __init__(self, namespace: str) -> None:
        self._owned = _core.Registrations(namespace)

    def define(
        self, schema: str, *, mixes_devices: bool = False, tags: Iterable[str] = (), inputs: str = ""
    ) -> Registration:
        """Defines an operator: "axpy(Tensor x, Tensor y, *, float a=1.0) -> Tensor".

        `tags` are facts about it, such as "pointwise". One str stands for a list of it. `inputs` describes
        the calls that `check_op` should draw: "x = [M, K]; y = [K, N]".
        """
        if not isinstance(inputs, str):
            raise ArgumentError(f"'inputs' is a str, such as 'x = [M, N]', and a {type_name(inputs)} is none")
        names = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
        for name in names:
            if not isinstance(name, str):
                raise ArgumentError(f"a tag is a str, such as 'pointwise', and a {type_name(name)} is none")
        number = self._owned.define(schema, mixes_devices, names, inputs, *_callers_line())
        return Registration(self._owned, number)

    def impl(
        self,
        name: str | _core.Operator,
        kernel: Kernel,
        key: str = DEFAULT_KEY,
        *,
        boxed: bool = False,
        priority: int = 0,
        when: Callable[..., object] | None = None,
    ) -> Registration:
        """Registers a kernel, which takes the schema's arguments, or with `boxed` one `Call`.

        At one key the highest priority is tried first, and then the newest. A call for whose arguments `when`
        is false goes to the next kernel down.
        """
        if not name:
            raise RegistrationError("a kernel needs an operator's name, such as add.Tensor")
        return self._add(name_of(name).removesuffix(".default"), kernel, key, boxed, priority, when)

    def kernel(
        self,
        name: str | _core.Operator,
        key: str = DEFAULT_KEY,
        *,
        boxed: bool = False,
        priority: int = 0,
        when: Callable[..., object] | None = None,
    ) -> Callable[[Function], Function]:
        """`impl` as a decorator."""

        def register(function: Function) -> Function:
            self.impl(name, function, key, boxed=boxed, priority=priority, when=when)
            return function

        return register

    def fallback(
        self, kernel: Callable[[_core.Call], object] | Fallthrough, key: str, *, priority: int = 0
    ) -> Registration:
        """Registers a kernel for every operator that has none of its own at `key`."""
        return self._add("", kernel, key, True, priority, None)

    def derivative(self, name: str | _core.Operator, *formulas: Formula) -> Registration:
        """Registers a kernel at the key Autograd, which records each call with these formulas."""
        for formula in formulas:
            if not isinstance(formula, Formula):
                raise ArgumentError(
                    f"a derivative is made of Formulas, and a {type(formula).__name__} is none"
                )
            if formula.compute is not None:
                _check_callable(formula.compute, "a formula's `compute`")
        of, reads = [formula.of for formula in formulas], [formula.reads for formula in formulas]
        functions = [formula.compute for formula in formulas]
        number = _core.add_derivative(
            self._owned, name_of(name).removesuffix(".default"), of, reads, functions, *_callers_line()
        )
        return Registration(self._owned, number)

    def layer(self, name: str, *, above: str | None = None, below: str | None = None) -> Registration:
        """Adds a key on one side of another. A call that carries it needs a kernel or a fallback there."""
        neighbour = above or below
        if neighbour is None or (above and below):
            raise ArgumentError(f"the layer {name} goes either above or below a key, as in above='Autograd'")
        return Registration(
            self._owned, self._owned.add_layer(name, neighbour, bool(above), *_callers_line())
        )

    def close(self) -> None:
        """Undoes all that it registered. Calls that are running its kernels finish."""
        self._owned.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_owned"):
            self._owned.close()

    def _add(
        self,
        name: str,
        kernel: Kernel,
        key: str,
        boxed: bool,
        priority: int,
        when: Callable[..., object] | None,
    ) -> Registration:
        function = None if isinstance(kernel, Fallthrough) else kernel
        if kernel is not fallthrough:
            _check_callable(kernel, "a kernel")
        if when is not None:
            _check_callable(when, "`when`")
        number = self._owned.add_kernel(name, key, function, boxed, priority, when, *_callers_line())
        return Registration(self._owned, number)
