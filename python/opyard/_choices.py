"""Choosing among the kernels of one operator, with no rebuild."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias, cast

from . import _core
from ._errors import ArgumentError, LookupError, type_name
from ._layers import Scope
from ._ops import name_of


class KernelInfo(NamedTuple):
    """One kernel of an operator. `id` names it, and no other kernel of the operator at its key."""

    id: str
    key: str
    name: str
    plugin: str
    location: str
    has_predicate: bool
    serial: int


KernelName: TypeAlias = str | KernelInfo | _core.Plugin


def overload_name(op: str | _core.Operator) -> str:
    """A name with no namespace is in aten, as in call_op."""
    name = name_of(op).removesuffix(".default")
    if "::" in name:
        return name
    if "." in name:  # "a.b" is the overload b of aten::a, or else the operator b of the namespace a.
        try:
            _core.find_operator("aten::" + name)
        except LookupError:
            return name
    return "aten::" + name


def _text_of(kernel: KernelName) -> str:
    if isinstance(kernel, KernelInfo):
        return kernel.id
    if isinstance(kernel, _core.Plugin):
        return kernel.name
    if not isinstance(kernel, str):
        raise ArgumentError(
            f"a kernel is given by a str, a KernelInfo or a Plugin, not a {type_name(kernel)}"
        )
    return kernel


def kernels_of(op: str | _core.Operator) -> list[KernelInfo]:
    """The kernels of one overload: by key, and within a key in the order in which they are tried."""
    return [KernelInfo(*row) for row in _core.kernels_of(overload_name(op))]


def use_kernel(op: str | _core.Operator, kernel: KernelName) -> Scope:
    """Makes this thread's calls of `op` run one kernel, which is given by its id, its name or its plugin."""
    name, text = overload_name(op), _text_of(kernel)
    if isinstance(kernel, KernelInfo):
        return Scope(lambda: _core.use_listed_kernel(name, text, kernel.key, kernel.plugin, kernel.serial))
    return Scope(lambda: _core.use_kernel(name, text))


def order_kernels(op: str | _core.Operator, kernels: KernelName | Iterable[KernelName]) -> None:
    """Puts these kernels first at their keys, for every thread. With none, priorities decide again."""
    is_one = isinstance(kernels, str | KernelInfo) or not isinstance(kernels, Iterable)
    listed = cast("Iterable[KernelName]", [kernels] if is_one else kernels)
    _core.order_kernels(overload_name(op), [_text_of(kernel) for kernel in listed])
