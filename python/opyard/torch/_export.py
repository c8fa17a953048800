"""A PyTorch model as an opyard graph."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import Any

from torch.utils._pytree import keystr, tree_flatten_with_path

import torch

from .. import _core
from .._errors import ArgumentError, DispatchError
from .._tensor import Tensor
from .._tracing import Trace
from ._memory import Theirs
from ._mode import Args, Kwargs
from ._model_state import ModelState, refuse_state
from ._read_guard import ReadGuard
from ._recording import Recording
from ._traced_memory import OtherThreads, TracedMemory, has_storage
from ._uses import Uses, key_of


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


def _tensors_in(arguments: Kwargs) -> Iterator[tuple[str, Theirs]]:
    for root, value in arguments.items():
        for path, leaf in tree_flatten_with_path(value)[0]:
            name = root + keystr(path)
            if isinstance(leaf, torch.Tensor):
                yield name, leaf
            elif isinstance(leaf, Mapping):
                yield from _tensors_in({f"{name}[{key!r}]": item for key, item in leaf.items()})
            elif dataclasses.is_dataclass(leaf) and not isinstance(leaf, type):
                fields = (field.name for field in dataclasses.fields(leaf))
                yield from _tensors_in({f"{name}.{field}": getattr(leaf, field, None) for field in fields})
            elif _holds_tensors(leaf):
                raise ArgumentError(
                    f"export: '{name}' is a {type(leaf).__name__} that holds tensors, which would become "
                    "constants. Pass them by themselves, or in a list, a mapping or a dataclass."
                )


def _by_name(model: Callable[..., object], args: Args, kwargs: Kwargs) -> Kwargs:
    try:
        signature = inspect.signature(getattr(model, "forward", model))
    except ValueError:  # A built-in function has none.
        return {"args": args, **kwargs}
    return {**signature.bind_partial(*args).arguments, **kwargs}


def _outputs(results: object) -> Iterator[Theirs]:
    for path, leaf in tree_flatten_with_path(results)[0]:
        if isinstance(leaf, torch.Tensor):
            yield leaf
        elif leaf is not None:
            raise ArgumentError(
                f"export: the result{keystr(path)} is a {type(leaf).__name__}, and a graph gives only "
                "tensors. Wrap the model in one that returns those that you need."
            )


@dataclasses.dataclass
class _Run:
    graph: _core.Graph
    outputs: list[Theirs]
    numbers: list[object]
    is_random: bool
    uses: Uses
    stored: dict[str, Theirs]
    """The tensors that the model has kept and that vary, by attribute."""


class _LeakError(Exception):
    """Another thread has used a tensor that varies."""


def _record(
    model: Callable[..., Any], args: Args, kwargs: Kwargs, state: ModelState, *, watches_threads: bool = False
) -> _Run:
    given = dict(_tensors_in(_by_name(model, args, kwargs)))
    named = [*model.named_parameters(), *model.named_buffers()] if isinstance(model, torch.nn.Module) else []
    with closing(TracedMemory(watches_threads=watches_threads)) as memory:

        def lent(name: str, theirs: Theirs) -> Tensor:
            try:
                with torch._C._DisableTorchDispatch():
                    return memory.lend(theirs)
            except ArgumentError as error:
                raise ArgumentError(f"export: '{name}': {error}") from None

        inputs = {name: lent(name, theirs) for name, theirs in given.items()}
        constants = {name: lent(name, theirs) for name, theirs in named}
        for name, theirs in given.items():
            state.add_input(theirs)
            memory.bind(theirs, inputs[name])

        recording = Recording(memory, state)
        with Trace(inputs, constants) as trace:
            # Below autograd, calls such as attention come whole. Unlike inference_mode, this leaves ordinary
            # tensors in the model's caches.
            try:
                with torch.no_grad(), torch._C._AutoDispatchBelowAutograd(), recording, ReadGuard(recording):
                    results = model(*args, **kwargs)
            finally:
                if memory.has_leaked():
                    raise _LeakError
            outputs = list(_outputs(results))
            for theirs in outputs:
                recording.conjugates.check_use(theirs)
                recording.uses.add_output(theirs)
            stored = state.check(memory, recording.uses)
            graph = trace.finish([lent("result", theirs) for theirs in outputs])
    copies = [theirs.detach().clone() for theirs in outputs] if state.changes() else []
    return _Run(graph, copies, recording.numbers, recording.is_random, recording.uses, stored)


def _is_repeated(first: _Run, second: _Run, *, has_caches: bool) -> bool:
    """A model that has filled a cache makes other calls the second time, but gives the same outputs."""
    if not has_caches and (str(first.graph), first.numbers) != (str(second.graph), second.numbers):
        return False
    return first.is_random or all(
        (a.shape, a.dtype) == (b.shape, b.dtype) and torch.allclose(a, b, 0, 0, equal_nan=True)
        for a, b in zip(first.outputs, second.outputs, strict=False)
    )


def _check_state(
    model: Callable[..., Any], args: Args, kwargs: Kwargs, state: ModelState, first: _Run
) -> None:
    """Only another call can tell state from a note that the model never reads, as of its last attention."""
    if not (changes := state.changes()):
        return
    caches = {
        name: value for name, value in changes.items() if has_storage(value) and name not in first.stored
    }
    state.restore_inputs()
    second = _record(model, args, kwargs, state)
    for name, theirs in first.stored.items():
        if key_of(theirs) in second.uses and not state.is_input(theirs):
            refuse_state(f"'{name}'")
    later = state.changes()
    for name, theirs in caches.items():
        is_replaced = has_storage(now := later.get(name)) and not torch.equal(now, theirs)
        if is_replaced and key_of(theirs) in second.uses:
            refuse_state(f"'{name}'")
    for storage in first.uses.scratch - second.uses.scratch:
        if storage in second.uses and (owner := state.name_of_written(storage)):
            refuse_state(owner)
    if not _is_repeated(first, second, has_caches=bool(caches)):
        numbers = (name for name, value in changes.items() if isinstance(value, int | float))
        refuse_state(repr([*numbers, *first.stored, *changes][0]))


def _check_threads(
    model: Callable[..., Any],
    args: Args,
    kwargs: Kwargs,
    state: ModelState,
    first: _Run,
    *,
    has_started: bool,
) -> None:
    state.restore()
    try:
        is_safe = str(_record(model, args, kwargs, state, watches_threads=True).graph) == str(first.graph)
        is_safe |= not has_started
    except _LeakError:
        raise DispatchError(
            "export: another thread used an input or a computed tensor, where a graph cannot follow, so "
            "every replay would use this run's values. Make those calls on the thread that exports."
        ) from None
    except Exception:  # The first run had none, so it comes from the class of the watched tensors.
        is_safe = not has_started
    if not is_safe:
        raise DispatchError(
            "export: the model starts another thread, and takes another path when its tensors are watched, "
            "as it does if it tests their exact type. Make its calls on the thread that exports."
        )


def export(
    model: Callable[..., Any], args: tuple[object, ...], kwargs: Mapping[str, object] | None = None
) -> _core.Graph:
    """Runs `model(*args, **kwargs)` on opyard's kernels, without gradients, and gives the graph of that.

    Its inputs are the tensors among the arguments, in their order, and its outputs those in the result. The
    parameters and buffers of a Module are constants under their own names, and tied ones under the first.
    The model is left as it was. One that keeps state between its calls is an ArgumentError.
    """
    if not isinstance(args, tuple):
        raise ArgumentError(f"export: `args` is a tuple, such as (x,), not a {type(args).__name__}")
    kwargs = dict(kwargs or {})
    with ModelState(model) as state:
        with OtherThreads() as threads:
            first = _record(model, args, kwargs, state)
        _check_state(model, args, kwargs, state, first)
        if threads.existed or threads.started:
            _check_threads(model, args, kwargs, state, first, has_started=threads.started)
        return first.graph
