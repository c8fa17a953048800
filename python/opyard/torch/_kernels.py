"""The kernels that PyTorch runs for an offered operator, below its autograd."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch._functorch.pyfunctorch import retrieve_current_functorch_interpreter
from torch.utils._pytree import tree_leaves, tree_map_only

import torch

from .. import _core
from .._errors import ArgumentError
from .._tensor import Tensor
from ._crossing import Crossing
from ._draws import refusing_second_draws, refusing_wrong_randomness
from ._memory import Memory, Theirs, is_lazy_view

Args = Sequence[Any]
Kwargs = Mapping[str, Any]


def tensors_in(values: object) -> list[Theirs]:
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def may_alias(argument: Any) -> bool:
    """Whether an argument or a result in a schema of PyTorch's has an alias mark, at any depth."""
    return argument.alias_info is not None


def given_tensors(their_op: Any, args: Args, kwargs: Kwargs, *, written: bool) -> list[Theirs]:
    """Those of the arguments that have an alias mark, or only of those that are `written`."""
    found = []
    for i, argument in enumerate(their_op._schema.arguments):
        if argument.is_write if written else may_alias(argument):
            found += tensors_in(args[i : i + 1] or kwargs.get(argument.name))
    return found


class CopyingMemory(Memory):
    """Gives PyTorch a copy of each new result, which it may grow and write to whoever holds the original."""

    def adopt(self, ours: Tensor) -> Theirs:
        return super().adopt(ours).clone()


class OfferedCrossing(Crossing):
    """A kernel may hand back an argument, which PyTorch allows only for a result with an alias mark."""

    def __init__(self, memory: Memory, their_op: Any) -> None:
        super().__init__(memory, keeps_identity=True)
        self._their_op = their_op

    def results(self, ours: Any) -> Any:
        declared = self._their_op._schema.returns
        if not any(map(may_alias, declared)):
            return self.theirs(ours, shares=False)
        if len(declared) == 1:
            return self.theirs(ours)
        return tuple(self.theirs(x, shares=may_alias(d)) for x, d in zip(ours, declared, strict=True))

    def count_undeclared_writes(self, args: Args, kwargs: Kwargs) -> None:
        """Many published schemas lack a `!` that their kernel needs."""
        if changed := self.written():
            declared = given_tensors(self._their_op, args, kwargs, written=True)
            torch.autograd.graph.increment_version(
                [x for x in changed if not any(torch._C._is_alias_of(x, other) for other in declared)]
            )


def tracking_views() -> Any:
    """A guard under which a view shares its base's version, also below `count_writes`."""
    return torch._C._SetExcludeDispatchKeyGuard(torch._C.DispatchKey.ADInplaceOrView, False)


def call_again(their_op: Any, guard: Any, args: Args, kwargs: Kwargs) -> Any:
    """Without the keys that `guard` excludes. It stands for a redispatch: a stable kernel is told no keys."""
    with guard(), torch._C.DisableTorchFunction():
        return their_op(*args, **kwargs)


def kernel(op: _core.Operator, their_op: Any, /, *args: object, **kwargs: object) -> Any:
    crossing = OfferedCrossing(CopyingMemory(), their_op)
    try:
        with refusing_second_draws(their_op.name()), tracking_views():
            return crossing.call(op, args, kwargs)
    finally:
        crossing.count_undeclared_writes(args, kwargs)


def count_writes(their_op: Any, /, *args: object, **kwargs: object) -> Any:
    """At the key ADInplaceOrView. It counts first, since a kernel may write and then fail."""
    torch.autograd.graph.increment_version(given_tensors(their_op, args, kwargs, written=True))
    return call_again(their_op, torch._C._AutoDispatchBelowADInplaceOrView, args, kwargs)


def catch_hidden_tensors(their_op: Any, autograd_kernel: Any, /, *args: object, **kwargs: object) -> Any:
    """PyTorch takes no keys from the tensors in a `Tensor[]?`, a nested list, a tuple or a Dict.

    This stands in for the kernels that it has skipped, at ADInplaceOrView, which calls have by default.
    """
    if not torch._C._dispatch_tls_is_dispatch_key_excluded(torch._C.DispatchKey.AutogradFunctionality):
        return autograd_kernel(*args, **kwargs)
    if any(is_lazy_view(x) for x in tensors_in((args, kwargs))):
        return resolve_lazy_views(their_op, *args, **kwargs)
    return count_writes(their_op, *args, **kwargs)


def resolve_lazy_views(their_op: Any, /, *args: object, **kwargs: object) -> Any:
    """At Negative and Conjugate, whose fallbacks assume one result, one write and no None in a list."""
    copies = {id(x): x.resolve_neg().resolve_conj() for x in tensors_in((args, kwargs)) if is_lazy_view(x)}
    written = [x for x in given_tensors(their_op, args, kwargs, written=True) if is_lazy_view(x)]
    if any(may_alias(result) and not result.is_write for result in their_op._schema.returns) and any(
        is_lazy_view(x) for x in given_tensors(their_op, args, kwargs, written=False)
    ):
        raise ArgumentError(
            f"{their_op.name()} cannot give a view of a lazily negated or conjugated tensor. "
            "Use resolve_neg or resolve_conj."
        )
    args, kwargs = tree_map_only(torch.Tensor, lambda x: copies.get(id(x), x), (args, kwargs))
    results = their_op(*args, **kwargs)
    originals = {id(copies[id(x)]): x.copy_(copies[id(x)]) for x in written}
    return tree_map_only(torch.Tensor, lambda x: originals.get(id(x), x), results)


def check_randomness(their_op: Any, /, *args: object, **kwargs: object) -> Any:
    """At the key FuncTorchVmapMode."""
    vmap = retrieve_current_functorch_interpreter()
    levels = map(torch._C._functorch.maybe_get_level, tensors_in((args, kwargs)))
    with (
        refusing_wrong_randomness(their_op.name(), vmap.randomness(), vmap.level() in levels),
        torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(torch._C.DispatchKey.FuncTorchVmapMode)),
    ):
        return their_op(*args, **kwargs)
