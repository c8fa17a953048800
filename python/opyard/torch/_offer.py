"""opyard's operators as `torch.ops`."""

import functools
from typing import Any, Self

from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

import torch

from .. import _core, _errors, _gradients
from .._layers import enable_grad
from .._ops import aten
from .._tensor import Tensor
from ._crossing import Crossing
from ._memory import THEIR_DTYPES, Memory, Theirs, our_dtype, our_geometry, reach, their_geometry

# A backward is an operator too, so that PyTorch can trace it with tensors that have no elements.
BACKWARD_NAMESPACE = "opyard_backward"


class FakeMemory(Memory):
    """Pairs PyTorch's fake and meta tensors with Meta tensors."""

    def __init__(self) -> None:
        super().__init__()
        self._device = torch.device("cpu")

    def device(self, device: Any) -> _core.Device:
        self._device = device
        return _core.Device("meta")

    def lend(self, theirs: Theirs) -> Tensor:
        geometry = their_geometry(theirs)
        whole = aten.empty(
            [reach(*geometry)], dtype=our_dtype(theirs.dtype), device=self.device(theirs.device)
        )
        return _core.make_view(whole, *geometry)

    def adopt(self, ours: Tensor) -> Theirs:
        return torch.empty_strided(
            *our_geometry(ours)[:2], dtype=THEIR_DTYPES[ours.dtype], device=self._device
        )


def _tensors(values: object) -> list[Theirs]:
    return [value for value in tree_leaves(values) if isinstance(value, torch.Tensor)]


def _is_functional(op: _core.Operator) -> bool:
    return not any(argument.alias for argument in op.schema.arguments)


def _kernel(op: _core.Operator, /, *args: object, **kwargs: object) -> Any:
    crossing = Crossing(Memory(), keeps_identity=True)
    results = crossing.call(op, args, kwargs)
    for i, argument in enumerate(op.schema.arguments):
        if argument.writes:
            torch.autograd.graph.increment_version(_tensors(args[i : i + 1] or kwargs.get(argument.name)))
    if not _is_functional(op):
        return results

    # A composite kernel may hand back an argument, which PyTorch allows only if the schema says so.
    def unshared(result: Theirs) -> Theirs:
        is_shared = any(torch._C._is_alias_of(result, theirs) for theirs, _ in crossing.pairs)
        return result.clone() if is_shared else result

    return tree_map_only(torch.Tensor, unshared, results)


def _fake_kernel(op: _core.Operator, /, *args: object, **kwargs: object) -> Any:
    crossing = Crossing(FakeMemory(), keeps_identity=True)
    results = op(*crossing.ours(args), **crossing.ours(kwargs))
    if _is_functional(op):
        crossing.pairs.clear()
    return crossing.theirs(results)


def _backward_kernel(
    op: _core.Operator, gradients: list[Theirs], needs: list[bool], /, *args: object, **kwargs: object
) -> list[Theirs]:
    """Runs the operator again, now recorded, and gives the gradient of each tensor that `needs` one."""
    crossing = Crossing(Memory(), keeps_identity=False)
    # With a tensor each, since one may be given twice, and a gradient is wanted for each use.
    with torch._C._DisableTorchDispatch():
        our_args = tree_map_only(Tensor, _core.make_alias, crossing.ours(args))
        our_kwargs, weights = crossing.ours(kwargs), crossing.ours(gradients)
    tensors = (value for value in tree_leaves(our_args) if isinstance(value, Tensor))
    leaves = [value.requires_grad_() for value, needed in zip(tensors, needs, strict=True) if needed]
    with enable_grad():
        results = [value for value in tree_leaves(op(*our_args, **our_kwargs)) if isinstance(value, Tensor)]
    used = [i for i, result in enumerate(results) if result.requires_grad and weights[i] is not None]
    found: list[Tensor | None] = [None] * len(leaves)
    if used:
        found = _gradients.grad(
            [results[i] for i in used], leaves, [weights[i] for i in used], allow_unused=True
        )
    contiguous = _core.MemoryFormat.contiguous_format
    with torch._C._DisableTorchDispatch():
        return [
            crossing.theirs(
                aten.zeros(leaf.shape, dtype=leaf.dtype)
                if gradient is None
                else aten.clone(gradient, memory_format=contiguous)
            )
            for leaf, gradient in zip(leaves, found, strict=True)
        ]


def _fake_backward(_: list[Theirs], needs: list[bool], /, *args: object, **_options: object) -> list[Theirs]:
    return [x.new_empty(x.shape) for x, needed in zip(_tensors(args), needs, strict=True) if needed]


def _save(ctx: Any, inputs: tuple[object, ...], output: object, keyword_only_inputs: object = None) -> None:
    values, ctx.structure = tree_flatten(inputs)
    ctx.save_for_backward(*(value if isinstance(value, torch.Tensor) else None for value in values))
    ctx.others = [None if isinstance(value, torch.Tensor) else value for value in values]
    ctx.options = keyword_only_inputs or {}
    ctx.are_tensors = [isinstance(value, torch.Tensor) for value in tree_leaves(output)]


def _backward(backward_op: Any, ctx: Any, *gradients: object) -> tuple[object, ...]:
    saved = ctx.saved_tensors
    args = tree_unflatten(
        [o if x is None else x for x, o in zip(saved, ctx.others, strict=True)], ctx.structure
    )
    weights = [g for g, is_tensor in zip(tree_leaves(gradients), ctx.are_tensors, strict=True) if is_tensor]
    needs = [x.requires_grad for x in saved if x is not None]
    found = iter(backward_op(weights, needs, *args, **ctx.options))
    shaped = tree_unflatten(
        [next(found) if x is not None and x.requires_grad else None for x in saved], ctx.structure
    )
    return tuple(part if _tensors(arg) else None for part, arg in zip(shaped, args, strict=True))


def _without_gradients(their_op: Any, why: str, /, *args: object, **kwargs: object) -> Any:
    if torch.is_grad_enabled() and any(x.requires_grad for x in _tensors((args, kwargs))):
        raise _errors.GradientError(f"{why}, so PyTorch can have no gradient of it. Use detach or no_grad.")
    with torch._C._AutoDispatchBelowAutograd():
        return their_op(*args, **kwargs)


def _their_operator(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    base, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")


class Offer:
    """Operators that PyTorch has been given, until `close` or the end of its `with` block."""

    operators: list[str]
    _libraries: list[Any]

    def __init__(self) -> None:
        raise TypeError("an Offer comes from opyard.torch.offer")

    def close(self) -> None:
        """Takes them out of `torch.ops`, if that has not happened yet."""
        while self._libraries:
            self._libraries.pop()._destroy()
        _open_offers.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _define(self, name: str, signature: str, kernel: Any, fake_kernel: Any) -> Any:
        namespace, _, own_name = name.partition("::")
        library = torch.library.Library(namespace, "FRAGMENT")
        self._libraries.append(library)
        library.define(own_name + signature)
        library.impl(own_name, kernel, "CompositeExplicitAutograd")
        torch.library.register_fake(name, fake_kernel, lib=library)
        return library

    def _add(self, name: str) -> None:
        op = _core.find_operator(name if "." in name else f"{name}.default")
        signature = str(op.schema).removeprefix(name)
        library = self._define(
            name, signature, functools.partial(_kernel, op), functools.partial(_fake_kernel, op)
        )
        self.operators.append(name)
        their_op = _their_operator(name)
        takes_tensors = [argument for argument in op.schema.arguments if "Tensor" in argument.type]
        if not _is_functional(op) or any(argument.keyword_only for argument in takes_tensors):
            why = f"{name} writes an argument, returns a view, or has a tensor that is keyword-only"
            library.impl(their_op, functools.partial(_without_gradients, their_op, why), "Autograd")
        elif takes_tensors:
            backward_op = self._add_backward(name, op, str(their_op._schema).removeprefix(name))
            backward = functools.partial(_backward, backward_op)
            torch.library.register_autograd(name, backward, setup_context=_save, lib=library)

    def _add_backward(self, forward_name: str, op: _core.Operator, signature: str) -> Any:
        name = f"{BACKWARD_NAMESPACE}::{forward_name.replace('::', '__')}"
        arguments = signature[1:].rpartition(") -> ")[0]
        library = self._define(
            name,
            f"(Tensor?[] opyard_gradients, bool[] opyard_needs, {arguments}) -> Tensor[]",
            functools.partial(_backward_kernel, op),
            _fake_backward,
        )

        def refuse(*_: object) -> None:
            raise _errors.GradientError(f"PyTorch has only the first derivative of {forward_name}")

        torch.library.register_autograd(name, refuse, lib=library)
        return _their_operator(name)


# Dropping an offer leaves it in place.
_open_offers: set[Offer] = set()


def _operators_named(name: str, known: list[str]) -> list[str]:
    found = [op for op in known if name in (op.partition("::")[0], op.partition(".")[0], op, f"{op}.default")]
    if not found:
        raise _errors.LookupError(
            f"offer: opyard has no namespace or operator {name!r}. Load its plugin first, and name it as in "
            "'demo' or 'demo::axpy'."
        )
    return found


def offer(*names: str) -> Offer:
    """Defines in PyTorch, under their own names, the operators of these namespaces or of these names.

    Each has its Meta kernel as its fake kernel, and its derivative as its backward. It is all or nothing.
    """
    known = _core.take_snapshot().operators
    chosen = dict.fromkeys(op for name in names for op in _operators_named(name, known))
    made = Offer.__new__(Offer)
    made.operators, made._libraries = [], []
    for name in chosen:
        try:
            made._add(name)
        except BaseException as error:
            made.close()
            if isinstance(error, RuntimeError | ValueError):
                raise _errors.RegistrationError(f"offer: PyTorch refuses {name}: {error}") from error
            raise
    _open_offers.add(made)
    return made
