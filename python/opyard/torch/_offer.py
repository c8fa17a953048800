"""opyard's operators as `torch.ops`."""

import contextlib
import re
from functools import partial
from typing import Any, Self

from torch._library.effects import EffectType

import torch

from .. import _core, _errors
from . import _autograd, _fake, _kernels, _native, _size_checks

# PyTorch takes a call's keys from the arguments of these types.
DISPATCHED_TYPES = {"Tensor", "Optional[Tensor]", "List[Tensor]", "List[Optional[Tensor]]"}
# The names that the open offers have defined in PyTorch, each with that of the opyard operator that it calls.
offered: dict[str, str] = {}


class Offer:
    """Operators that PyTorch has been given, until `close` or the end of its `with` block."""

    operators: list[str]
    _libraries: list[Any]
    _their_ops: list[Any]

    def __init__(self) -> None:
        raise TypeError("an Offer comes from opyard.torch.offer")

    def close(self) -> None:
        """Takes them out of `torch.ops`, if that has not happened yet."""
        while self._their_ops:
            del offered[self._their_ops[-1].name()]
            _redirect(self._their_ops.pop())
        while self._libraries:
            self._libraries.pop()._destroy()
        _open_offers.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _define(self, name: str, signature: str, source: str) -> Any:
        namespace, _, own_name = name.partition("::")
        self._libraries.append(torch.library.Library(namespace, "FRAGMENT"))
        # Any kernel may be random. Without the tag, torch.compile would merge equal calls or fold them.
        tags = [torch.Tag.nondeterministic_seeded]
        # With this one it takes an operator that writes its first argument, and returns that.
        with contextlib.suppress(ValueError):
            torch.library._validate_inplace_schema(own_name + signature)
            tags.append(torch.Tag.inplace)
        self._libraries[-1].define(own_name + signature, tags=tags)
        base, _, overload = own_name.partition(".")
        their_op = getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")
        self._their_ops.append(their_op)
        offered[name] = source
        return their_op

    def _run(self, name: str, kernel: Any, /, *args: object, **kwargs: object) -> Any:
        results = kernel(*args, **kwargs)
        if not self._their_ops:  # PyTorch would go on to read the schema that it has freed.
            raise _errors.DispatchError(f"the offer of {name} was closed during a call")
        return results

    def _implement(self, their_op: Any, kernel: Any, fake_kernel: Any, autograd_kernel: Any) -> None:
        library, schema = torch.library.Library(their_op.namespace, "FRAGMENT"), their_op._schema
        self._libraries.append(library)
        kernels = {_native.BACKEND_KEY: kernel, "Autograd": autograd_kernel}
        if any(
            _may_hold_tensors(kind := str(x.type)) and kind not in DISPATCHED_TYPES for x in schema.arguments
        ):
            kernels["ADInplaceOrView"] = partial(_kernels.catch_hidden_tensors, their_op, autograd_kernel)
        elif schema.is_mutable:
            kernels["ADInplaceOrView"] = partial(_kernels.count_writes, their_op)
        for key, function in kernels.items():
            in_python = partial(self._run, their_op.name(), function)
            if their_op.namespace == _autograd.NAMESPACE:
                library.impl(their_op, in_python, key)
            else:
                _native.implement(library, their_op, key, in_python)
        torch.library.register_fake(their_op, fake_kernel, lib=library)
        for key in "Negative", "Conjugate":
            library.impl(their_op, partial(_kernels.resolve_lazy_views, their_op), key)
        library.impl(their_op, partial(_kernels.check_randomness, their_op), "FuncTorchVmapMode")
        # torch.compile would drop a call with no result, and in a checkpoint repeat a recorded one.
        has_effect = not schema.returns or their_op.namespace == _autograd.NAMESPACE
        if has_effect and not any(map(_kernels.may_alias, schema.arguments)):
            library._register_effectful_op(their_op.name(), EffectType.ORDERED)

    def _add(self, name: str) -> None:
        op = _core.find_operator(name if "." in name else f"{name}.default")
        schema = op.schema
        signature = str(schema).removeprefix(name)
        their_op, recording_op = self._define(name, signature, name), None
        _check_writes(schema, their_op._schema)
        if all(any(_may_hold_tensors(x.type) for x in side) for side in (schema.arguments, schema.returns)):
            arguments = signature[1:].rpartition(") -> ")[0]
            results = ", ".join(result.type for result in schema.returns)
            recording_op = self._define(
                f"{_autograd.NAMESPACE}::{name.replace('::', '__')}",
                f"(bool[] opyard_needs, {arguments}) -> ({results}, Tensor)",
                name,
            )
            self._implement(
                recording_op,
                partial(_autograd.recording_kernel, op, their_op),
                partial(_autograd.fake_recording_kernel, their_op),
                partial(_autograd.recording_autograd_kernel, their_op, recording_op),
            )
        self._implement(
            their_op,
            partial(_kernels.kernel, op, their_op),
            partial(_fake.fake_kernel, op, their_op),
            partial(_autograd.autograd_kernel, their_op, recording_op),
        )
        _size_checks.check_in_exports(their_op)
        self.operators.append(name)


def _redirect(their_op: Any) -> None:
    """Has its `torch.ops` objects, which callers may keep, go by name: what they point to is to be freed."""
    namespace, packet = getattr(torch.ops, their_op.namespace), their_op.overloadpacket

    def call_by_name(overload: str | None, /, *args: object, **kwargs: object) -> Any:
        found = getattr(namespace, packet.__name__, None)
        if (found := getattr(found, overload, None) if overload else found) is None:
            raise _errors.DispatchError(f"the offer of {their_op.name()} has been closed")
        return found(*args, **kwargs)

    # PyTorch makes a new packet whenever one of its overloads goes.
    for one in packet, vars(namespace).get(packet.__name__, packet):
        one._op = partial(call_by_name, None)
        overload = vars(one).get(their_op._overloadname, their_op)
        overload._op = partial(call_by_name, their_op._overloadname)


def _may_hold_tensors(type_name: str) -> bool:
    return re.search(r"\b(Tensor\b|Any|t([0-9A-Z]|\b))", type_name) is not None


def _check_writes(ours: _core.Schema, theirs: Any) -> None:
    for own, their in zip(ours.arguments, theirs.arguments, strict=True):
        if own.writes and not their.is_write:
            raise ValueError(f"it would not know that '{own.name}' is written. Use a Tensor(a!)[].")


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
    made.operators, made._libraries, made._their_ops = [], [], []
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
