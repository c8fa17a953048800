"""A PyTorch model as an opyard graph."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from torch.overrides import TorchFunctionMode
from torch.utils._pytree import keystr, tree_flatten_with_path, tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

import torch

from .. import _core
from .._errors import ArgumentError, DispatchError
from .._ops import aten
from .._tensor import Tensor
from .._tracing import Trace
from ._memory import Memory, Theirs, check_plain, our_dtype, their_geometry
from ._mode import Args, Kwargs, Mode

# PyTorch makes no call for the elements that these read: those of a tensor, or of the tensors in a list.
READERS = {"tolist", "numpy", "__array__", "__dlpack__"}
BUILDERS = {"tensor", "as_tensor", "asarray", "new_tensor", "new"}


def _place_of(theirs: Theirs) -> object:
    return theirs.untyped_storage()._cdata, their_geometry(theirs)


class TracedMemory(Memory):
    """Pairs tensors for a whole trace, which knows each of ours by its identity."""

    def __init__(self) -> None:
        super().__init__()
        self._tensors = WeakIdKeyDictionary()
        self._variable_storages = WeakIdKeyDictionary()  # Those of inputs and results, each with a tensor.

    def lend(self, theirs: Theirs) -> Tensor:
        check_plain(theirs)
        ours: Tensor
        ours, place = self._tensors.get(theirs, (None, None))
        if place != _place_of(theirs):
            sibling = self._variable_storages.get(theirs.untyped_storage())
            if sibling is not None and sibling.dtype is our_dtype(theirs.dtype):
                # PyTorch has made this view without a call, so the graph must make it.
                ours = aten.as_strided(sibling, *their_geometry(theirs))
            else:
                ours = super().lend(theirs)
            self._tensors[theirs] = ours, _place_of(theirs)
        return ours

    def bind(self, theirs: Theirs, ours: Tensor) -> None:
        self._tensors[theirs] = ours, _place_of(theirs)
        self._variable_storages[theirs.untyped_storage()] = ours

    def varies(self, value: Any) -> bool:
        """Whether it is a tensor over the memory of an input or a result."""
        has_memory = isinstance(value, torch.Tensor) and torch._C._has_storage(value)
        return has_memory and value.untyped_storage() in self._variable_storages


def _read_without_a_call(name: str, args: Args, kwargs: Kwargs) -> object:
    if name in READERS:
        return args
    if name in BUILDERS:
        return [value for value in (*args, *kwargs.values()) if isinstance(value, list | tuple)]
    if name in ("__getitem__", "__setitem__") and isinstance(args[1], tuple):
        return [item for item in args[1] if isinstance(item, list | tuple)]
    # `torch.Tensor([...])` is itself unseen, and hides from dispatch modes while it asks for each number.
    is_hidden = torch._C._dispatch_tls_is_dispatch_key_excluded(torch._C.DispatchKey.Python)
    return args if is_hidden and name in ("__float__", "__int__", "__index__", "__bool__") else ()


class ReadGuard(TorchFunctionMode):  # type: ignore[misc]
    """Refuses the reads that a trace cannot see, whose values it would keep as constants."""

    def __init__(self, memory: TracedMemory) -> None:
        super().__init__()
        self._memory = memory

    def __torch_function__(
        self, func: Any, types: Args, args: Args = (), kwargs: Kwargs | None = None
    ) -> Any:
        name, kwargs = getattr(func, "__name__", ""), kwargs or {}
        if any(map(self._memory.varies, tree_leaves(_read_without_a_call(name, args, kwargs)))):
            raise DispatchError(
                f"export: `{name}` reads an input or a computed tensor where a graph cannot follow, so every "
                "replay would use this run's values. Keep them in tensors: use torch.stack to join several."
            )
        return func(*args, **kwargs)


class Recording(Mode):
    def __init__(self, memory: TracedMemory) -> None:
        super().__init__(strict=True)
        self._traced = memory

    def _memory(self) -> Memory:
        return self._traced

    def _can_grow(self, theirs: Theirs) -> bool:
        return False  # The trace would not see it.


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


def export(
    model: Callable[..., Any], args: tuple[object, ...], kwargs: Mapping[str, object] | None = None
) -> _core.Graph:
    """Runs `model(*args, **kwargs)` on opyard's kernels, without gradients, and gives the graph of that.

    Its inputs are the tensors among the arguments, in their order, and its outputs those in the result. The
    parameters and buffers of a Module are constants under their own names, and tied ones under the first.
    """
    if not isinstance(args, tuple):
        raise ArgumentError(f"export: `args` is a tuple, such as (x,), not a {type(args).__name__}")
    kwargs = dict(kwargs or {})
    memory = TracedMemory()

    def lent(name: str, theirs: Theirs) -> Tensor:
        try:
            with torch._C._DisableTorchDispatch():
                return memory.lend(theirs)
        except ArgumentError as error:
            raise ArgumentError(f"export: '{name}': {error}") from None

    given = dict(_tensors_in(_by_name(model, args, kwargs)))
    inputs = {name: lent(name, theirs) for name, theirs in given.items()}
    state = [*model.named_parameters(), *model.named_buffers()] if isinstance(model, torch.nn.Module) else []
    constants = {name: lent(name, theirs) for name, theirs in state}
    for name, theirs in given.items():
        memory.bind(theirs, inputs[name])

    with Trace(inputs, constants) as trace:
        # Below autograd, calls such as attention come whole. Unlike inference_mode, this leaves ordinary
        # tensors in the model's caches.
        with torch.no_grad(), torch._C._AutoDispatchBelowAutograd(), Recording(memory), ReadGuard(memory):
            results = model(*args, **kwargs)
        return trace.finish([lent("result", theirs) for theirs in _outputs(results)])
