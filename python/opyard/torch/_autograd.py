"""PyTorch's gradients of offered operators.

A call that needs a gradient runs once, and opyard's autograd records it. So the backward pass has that run's
own random numbers, state and kernels. Both halves are operators, which torch.compile can put in its graphs:

    opyard_recorded::ns__f(bool[] needs, ARGUMENTS) -> (RESULTS, Tensor tape)
    opyard_recorded::backward(Tensor tape, ..., Tensor?[] gradients, ...) -> Tensor[]

A tape holds the number of its recording, which lives as long as the tape's memory.
"""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import Any

from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

import torch

from .. import _core, _gradients
from .._errors import GradientError
from .._layers import enable_grad
from .._tensor import Tensor
from ._crossing import Crossing
from ._draws import refusing_second_draws
from ._fake import call_registered
from ._kernels import (
    Args,
    CopyingMemory,
    Kwargs,
    OfferedCrossing,
    call_again,
    given_tensors,
    may_alias,
    tensors_in,
)
from ._memory import Memory, Theirs
from ._size_checks import inside_effect, with_traced_checks

NAMESPACE = "opyard_recorded"


def _our_tensors(values: object) -> list[Tensor]:
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


def _extent(storage: Any) -> tuple[int, int]:
    return storage.data_ptr(), storage.nbytes()


class Recording(OfferedCrossing):
    """One call, with the graph that opyard's autograd made of it."""

    def __init__(self, their_op: Any, needs: list[bool]) -> None:
        super().__init__(CopyingMemory(), their_op)
        self._needs = needs
        self._inputs: list[Tensor] = []
        self._results: list[Tensor] = []
        self._refusal = ""

    def invoke(self, op: _core.Operator, args: Args, kwargs: Kwargs) -> Any:
        needs = iter(self._needs)

        def as_input(x: Tensor) -> Tensor:
            # A leaf for each use of a tensor, since a gradient is wanted for each.
            return _core.make_alias(x).requires_grad_() if next(needs) else x

        recorded_args, recorded_kwargs = tree_map_only(Tensor, as_input, (args, kwargs))
        self._inputs = _our_tensors((recorded_args, recorded_kwargs))
        try:
            with enable_grad():
                results = op(*recorded_args, **recorded_kwargs)
        except (GradientError, BufferError) as error:
            if self.written():
                raise
            # A kernel that cannot be recorded still serves a program that takes no gradient through it.
            self._refusal = str(error)
            results = op(*args, **kwargs)
        self._results = _our_tensors(results)
        return results

    def finish(self) -> None:
        """Lets go of PyTorch's tensors, whose history may come to include this."""
        storages = (theirs.untyped_storage() for theirs, _ in self.pairs)
        self._lent = [(storage, _extent(storage)) for storage in storages]
        self.pairs.clear()

    def check_repeat(self, other: "Recording") -> None:
        """A checkpoint has given the results of `other` to the calls after this one."""
        with torch._C._DisableTorchDispatch():
            first, second = ([Memory().adopt(x) for x in run._results] for run in (self, other))
            if len(first) == len(second) and all(map(_are_close, first, second)):
                return
        raise GradientError(
            f"{self._their_op.name()} gave other results when a checkpoint ran it again, so the gradients "
            "would be wrong. Call it outside the checkpoint."
        )

    def gradients(self, their_weights: list[Theirs], needs: list[bool]) -> list[Theirs]:
        """Of each input that `needs` one. None stands for zeros."""
        name = self._their_op.name()
        if self._refusal:
            raise GradientError(
                f"{name} has no gradient, since its kernel could not be recorded: {self._refusal}"
            )
        if any(_extent(storage) != extent for storage, extent in self._lent):
            raise GradientError(f"the memory of an argument of {name} was resized before its backward pass")
        with torch._C._DisableTorchDispatch():
            weights = Crossing(Memory(), keeps_identity=False).ours(their_weights)
        leaves = list(itertools.compress(self._inputs, needs))
        used = [
            (y, w) for y, w in zip(self._results, weights, strict=True) if y.requires_grad and w is not None
        ]
        found: list[Tensor | None] = [None] * len(leaves)
        if used:
            ends, weights = zip(*used, strict=True)
            found = _gradients.grad(ends, leaves, weights, retain_graph=True, allow_unused=True)
        with torch._C._DisableTorchDispatch():
            return [None if gradient is None else Memory().adopt(gradient) for gradient in found]


def _are_close(a: Theirs, b: Theirs) -> bool:
    """Sums may round differently from run to run."""
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    tolerance = torch.finfo(a.dtype).eps ** 0.5 if a.is_floating_point() else 0
    return bool(torch.allclose(a, b, tolerance, tolerance, equal_nan=True))


_recordings: weakref.WeakValueDictionary[int, Recording] = weakref.WeakValueDictionary()
# So large that no tape whose value was rounded or cleared names a recording.
_numbers = itertools.count((1 << 62) + 1, 2)


def _with_tape(their_op: Any, results: Any, tape: Theirs) -> tuple[Any, ...]:
    return (results, tape) if len(their_op._schema.returns) == 1 else (*results, tape)


def recording_kernel(
    op: _core.Operator, their_op: Any, needs: list[bool], /, *args: object, **kwargs: object
) -> tuple[Any, ...]:
    recording = Recording(their_op, needs)
    try:
        with refusing_second_draws(their_op.name()):
            results = recording.call(op, args, kwargs)
    finally:
        recording.count_undeclared_writes(args, kwargs)
    recording.finish()
    number = next(_numbers)
    _recordings[number] = recording
    with torch._C._DisableTorchDispatch():
        tape = torch.full([1], number, dtype=torch.int64, device="cpu")
    tape.untyped_storage().opyard_recording = recording
    return _with_tape(their_op, results, tape)


def fake_recording_kernel(
    their_op: Any, _needs: list[bool], /, *args: object, **kwargs: object
) -> tuple[Any, ...]:
    tape = tensors_in((args, kwargs))[0].new_empty([1], dtype=torch.int64)
    with inside_effect():
        return _with_tape(their_op, call_registered(their_op, args, kwargs), tape)


def _fake_backward_kernel(
    _name: str,
    _tape: Theirs,
    _saved_tape: Theirs,
    _weights: list[Theirs],
    inputs: list[Theirs],
    needs: list[bool],
) -> list[Theirs]:
    return [x.new_empty(x.shape) for x in itertools.compress(inputs, needs)]


def _backward_kernel(
    name: str,
    tape: Theirs,
    saved_tape: Theirs,
    weights: list[Theirs],
    inputs: list[Theirs],
    needs: list[bool],
) -> list[Theirs]:
    with torch._C._DisableTorchDispatch():
        recording, repeat = _recordings.get(tape.item()), _recordings.get(saved_tape.item())
    if recording is None:
        raise GradientError(
            f"the recording of {name} is gone, since a compiled graph kept only a copy of its tape. Run it "
            "without hooks that copy saved tensors."
        )
    if repeat is not None and repeat is not recording:
        recording.check_repeat(repeat)
    found = recording.gradients(weights, needs)
    with torch._C._DisableTorchDispatch():
        return [
            x.new_zeros(x.shape) if gradient is None else x.new_empty(x.shape).copy_(gradient)
            for x, gradient in zip(itertools.compress(inputs, needs), found, strict=True)
        ]


class _Node(_SingleLevelFunction):  # type: ignore[misc]
    """A call in PyTorch's graph. It takes and gives flat tensors, since PyTorch looks into no list."""

    @classmethod
    def record(cls, call: Callable[[], object], name: str, inputs: list[Theirs]) -> Any:
        structures: list[object] = []

        def flat_call() -> tuple[object, ...]:
            # Under torch.func, the levels below this one record the call too.
            with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
                values, structure = tree_flatten(_below_autograd(call))
            structures.append(structure)
            return tuple(values)

        with enable_single_level_autograd_function():
            return tree_unflatten(cls.apply(flat_call, name, *inputs), structures[0])


class _RecordedNode(_Node):
    @staticmethod
    def forward(ctx: Any, call: Callable[[], tuple[Any, ...]], name: str, *inputs: Theirs) -> tuple[Any, ...]:
        *results, tape = call()
        # Hooks may put something else in the place of a saved tensor, and a checkpoint that of a second run.
        ctx.tape, ctx.operator = tape.detach(), name
        ctx.are_tensors = [isinstance(result, torch.Tensor) for result in results]
        ctx.save_for_backward(tape, *inputs)
        ctx.set_materialize_grads(False)
        return (*results, tape)

    @staticmethod
    def backward(ctx: Any, *gradients: Theirs) -> tuple[Theirs, ...]:
        saved_tape, *inputs = ctx.saved_tensors
        weights = [
            None if g is None or g._is_zerotensor() else g.resolve_neg()
            for g in itertools.compress(gradients, ctx.are_tensors)
        ]
        needs = list(ctx.needs_input_grad[2:])
        found = iter(_backward_operator()(ctx.operator, ctx.tape, saved_tape, weights, inputs, needs))
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            del ctx.tape
        return None, None, *(next(found) if needed else None for needed in needs)


class _LastNode(_Node):
    @staticmethod
    def forward(ctx: Any, call: Callable[[], tuple[Any, ...]], name: str, *_: Theirs) -> tuple[Any, ...]:
        ctx.operator = name
        return call()

    @staticmethod
    def backward(ctx: Any, *_: Theirs) -> None:
        raise GradientError(f"PyTorch has only the first derivative of {ctx.operator}")


def _below_autograd(call: Callable[[], Any]) -> Any:
    with torch._C._AutoDispatchBelowAutograd():
        return call()


def _needs(name: str, inputs: list[Theirs]) -> list[bool]:
    """Which inputs need a gradient. A tangent would be dropped, so that is an error."""
    if forward_ad._current_level >= 0 and any(forward_ad.unpack_dual(x).tangent is not None for x in inputs):
        raise GradientError(f"{name} has no forward-mode derivative in PyTorch. Use reverse mode, or detach.")
    return [torch.is_grad_enabled() and x.requires_grad for x in inputs]


def _check_recordable(their_op: Any, args: Args, kwargs: Kwargs) -> None:
    """PyTorch would have to give a new history to a tensor that the caller already has."""
    written = given_tensors(their_op, args, kwargs, written=True)
    if any(x.is_floating_point() or x.is_complex() for x in written):
        fault = "writes an argument"
    elif any(map(may_alias, their_op._schema.returns)) and given_tensors(
        their_op, args, kwargs, written=False
    ):
        fault = "returns an argument or a view of one"
    else:
        return
    raise GradientError(
        f"{their_op.name()} {fault}, so PyTorch can have no gradient of it. Use detach or no_grad."
    )


def _record(call: Callable[[], object], their_op: Any, args: Args, kwargs: Kwargs) -> Any:
    # The next call may write a counter again, so saving it would end in an error.
    written = set(map(id, given_tensors(their_op, args, kwargs, written=True)))
    inputs = [x.new_empty(0) if id(x) in written else x for x in tensors_in((args, kwargs))]
    return _RecordedNode.record(call, their_op.name(), inputs)


def autograd_kernel(their_op: Any, recording_op: Any, /, *args: object, **kwargs: object) -> Any:
    """`recording_op` is None for an operator that returns no tensor."""
    run = functools.partial(_call_or_record, their_op, recording_op, args, kwargs)
    return with_traced_checks(their_op, run, args, kwargs)


def _call_or_record(their_op: Any, recording_op: Any, args: Args, kwargs: Kwargs) -> Any:
    needs = _needs(their_op.name(), tensors_in((args, kwargs)))
    if any(needs):
        _check_recordable(their_op, args, kwargs)
    if not any(needs) or recording_op is None:
        return call_again(their_op, torch._C._AutoDispatchBelowAutograd, args, kwargs)
    results = _record(lambda: recording_op(needs, *args, **kwargs), their_op, args, kwargs)[:-1]
    return results[0] if len(results) == 1 else results


def recording_autograd_kernel(
    their_op: Any, recording_op: Any, asked: list[bool], /, *args: object, **kwargs: object
) -> Any:
    """For a traced graph that has the recording operator in it, and for the outer levels of torch.func."""
    needs = _needs(their_op.name(), tensors_in((args, kwargs)))
    either = [a or b for a, b in zip(asked, needs, strict=True)]
    call = functools.partial(
        call_again, recording_op, torch._C._AutoDispatchBelowAutograd, (either, *args), kwargs
    )
    return _record(call, their_op, args, kwargs) if any(needs) else call()


def _backward_autograd_kernel(keys: Any, name: str, /, *args: object) -> Any:
    inputs = tensors_in(args)
    below = keys & torch._C._after_autograd_keyset
    call = functools.partial(_backward_operator().redispatch, below, name, *args)
    return _LastNode.record(call, name, inputs) if any(_needs(name, inputs)) else _below_autograd(call)


def _backward_operator() -> Any:
    return getattr(torch.ops, NAMESPACE).backward.default


# It outlives the offers, so a backward pass may come after its offer has ended.
_library = torch.library.Library(NAMESPACE, "FRAGMENT")
_library.define(
    "backward(str name, Tensor tape, Tensor saved_tape, Tensor?[] gradients, Tensor[] inputs, bool[] needs)"
    " -> Tensor[]"
)
_library.impl("backward", _backward_kernel, "CompositeExplicitAutograd")
_library.impl("backward", _backward_autograd_kernel, "Autograd", with_keyset=True)
torch.library.register_fake(f"{NAMESPACE}::backward", _fake_backward_kernel, lib=_library)
