"""The mode under which PyTorch's calls run on opyard's kernels."""

import functools
import math
import os
import threading
from typing import Any, Self

from torch.nn.parameter import UninitializedTensorMixin
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import torch

from .. import _core, _errors
from .._creation import tensor
from . import _autograd, _onednn
from ._crossing import CountingCrossing, Crossing
from ._device_memory import DeviceMemory, Mirrors
from ._draws import refusing_second_draws
from ._memory import ResizableMemory, Theirs, capacity, is_lazy_view, their_geometry
from ._offer import offered
from ._report import Report

COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
# These manage PyTorch's own objects, or ask about what the bridge does not carry, and compute nothing.
BOOKKEEPING = {
    f"aten::{name}"
    for name in (
        *("lift_fresh", "set_", "set_data", "data", "is_set_to", "is_same_size", "_has_same_storage_numel"),
        *("is_pinned", "pin_memory", "_pin_memory", "is_leaf", "output_nr", "_version"),
    )
}
RESIZES = {"aten::resize_", "aten::resize_as_"}
# PyTorch only notes these beside the memory of a tensor, where opyard computes a copy.
LAZY_VIEWS = {f"aten::{name}" for name in ("_conj", "_neg_view", "conj", "mH", "matrix_H", "adjoint")}
# An argument that has this value says that the call draws no random number.
NOT_RANDOM = {"train": False, "training": False, "dropout_p": 0.0}
# All threads share opyard's default generator, so none may seed it between another's seeding and its call.
_seeding = threading.RLock()
# The thread that holds it may not exist in a forked child.
os.register_at_fork(after_in_child=lambda: globals().update(_seeding=threading.RLock()))

Args = tuple[Any, ...]
Kwargs = dict[str, Any]


@functools.cache
def _is_composite(name: str) -> bool:
    return name.startswith("aten::") and torch._C._dispatch_has_kernel_for_dispatch_key(name, COMPOSITE)


def find_operator(name: str, overload: str) -> _core.Operator | None:
    try:
        return _core.find_operator(f"{name}.{overload or 'default'}")
    except _errors.LookupError:
        return None


def _find_view(func: Any) -> _core.Operator | None:
    """The view that an operator makes in place. Overload names differ: `transpose_` is `transpose.int`."""
    try:
        overloads = _core.find_operator(func._schema.name.removesuffix("_")).overloads
    except _errors.LookupError:
        return None
    signature = [
        (argument.name, str(argument.type).startswith("List")) for argument in func._schema.arguments
    ]
    for op in overloads:
        if [(argument.name, argument.type.endswith("]")) for argument in op.schema.arguments] == signature:
            return op
    return None


def _views_lazily(name: str, theirs: Theirs) -> bool:
    """Whether a view is left to PyTorch, since it is or becomes lazily conjugated or negated."""
    return name in LAZY_VIEWS or (isinstance(theirs, torch.Tensor) and is_lazy_view(theirs))


def _seeded(func: Any, args: Args, kwargs: Kwargs) -> tuple[Args, Kwargs]:
    """Lets PyTorch's generator decide opyard's next numbers. Gives the arguments without a generator."""
    declared = func._schema.arguments
    values = {argument.name: argument.default_value for argument in declared}
    values |= {argument.name: value for argument, value in zip(declared, args, strict=False)} | kwargs
    generator = values.get("generator")
    if not any(values.get(name) == value for name, value in NOT_RANDOM.items()):
        with torch._C._DisableTorchDispatch():
            _core.manual_seed(int(torch.randint(1 << 62, (), generator=generator, device="cpu")))
    return (
        tuple(None if value is generator else value for value in args),
        {name: None if value is generator else value for name, value in kwargs.items()},
    )


def _copies_of_written(func: Any, args: Args, kwargs: Kwargs) -> list[tuple[Theirs, Theirs]]:
    if not func._schema.is_mutable:
        return []
    declared = enumerate(func._schema.arguments)
    written = [args[i : i + 1] or kwargs.get(argument.name) for i, argument in declared if argument.is_write]
    with torch._C._DisableTorchDispatch():
        return [(theirs, theirs.clone()) for theirs in tree_leaves(written) if theirs is not None]


def _bytes_of(theirs: Theirs) -> Theirs:
    """PyTorch cannot compare the elements of every dtype."""
    return theirs.clone(memory_format=torch.contiguous_format).view(-1).view(torch.uint8)


def _are_unchanged(copies: list[tuple[Theirs, Theirs]]) -> bool:
    with torch._C._DisableTorchDispatch():
        return all(torch.equal(_bytes_of(theirs), _bytes_of(copy)) for theirs, copy in copies)


def _check_default_dtype(arguments: object, results: object) -> None:
    """Where no argument has a floating-point dtype, opyard's results are float32 or complex64."""
    if torch.get_default_dtype() == torch.float32:
        return
    dtypes = (getattr(value, "dtype", value) for value in tree_leaves(arguments))
    if not any(
        isinstance(dtype, torch.dtype) and (dtype.is_floating_point or dtype.is_complex) for dtype in dtypes
    ) and any(getattr(x, "dtype", None) in (torch.float32, torch.complex64) for x in tree_leaves(results)):
        raise _errors.ArgumentError(f"opyard's default dtype is float32, not {torch.get_default_dtype()}")


def _running_statistics(op: _core.Operator, args: Args, kwargs: Kwargs) -> list[Theirs]:
    """The arguments that a call may write though its schema does not say so."""
    if "updates_running_stats" not in op.tags:
        return []
    named = {argument.name: value for argument, value in zip(op.schema.arguments, args, strict=False)}
    return [value for name, value in (named | kwargs).items() if name.startswith("running_")]


def _with_device(op: _core.Operator, args: Args, kwargs: Kwargs) -> Kwargs:
    """A factory that names no device would make its tensor on the CPU."""
    unfilled = op.schema.arguments[len(args) :]
    if kwargs.get("device") is None and any(x.name == "device" and x.type == "Device?" for x in unfilled):
        return kwargs | {"device": torch.device("cpu")}
    return kwargs


def _resolved(device: object) -> _core.Device | None:
    """With its index. None for the CPU, whose kernels work on PyTorch's own memory."""
    ours = _core.Device("cpu" if device is None else str(device))
    if ours.type == "meta":
        raise _errors.ArgumentError("a model cannot run on meta, whose tensors have no elements")
    return None if ours.type == "cpu" else _core.copy_to(tensor(0), ours).device


class Mode(TorchDispatchMode):  # type: ignore[misc]
    """In its `with` block, this thread's PyTorch calls run on the opyard operators of the same names.

    A call that opyard lacks or refuses runs on PyTorch, or with `strict` is an error. `report` counts both.
    With `device`, such as "sim", the calls run on that backend. PyTorch's tensors stay on the CPU, and the
    mode keeps a copy of each on the device for as long as both live.
    """

    def __init__(self, *, strict: bool = False, device: str | _core.Device | None = None) -> None:
        super().__init__()
        self.strict = strict
        self.device = _resolved(device)
        self.report = Report(device=None if self.device is None else str(self.device))
        self._mirrors = None if self.device is None else Mirrors(self.device)

    def __enter__(self) -> Self:
        super().__enter__()
        _onednn.suspend()
        return self

    def __exit__(self, *exception: object) -> None:
        _onednn.resume()
        super().__exit__(*exception)

    def __torch_dispatch__(
        self, func: Any, types: Args, args: Args = (), kwargs: Kwargs | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = func._schema.name
        if any(hasattr(kind, "_mode_key") for kind in types):
            return self._fall_back(func, args, kwargs, "its tensors are those of another mode, such as fakes")
        if any(kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for kind in types):
            return NotImplemented  # The subclass goes first, and its calls on plain tensors come back here.
        if name in BOOKKEEPING or func.namespace in ("prim", "profiler"):
            return func(*args, **kwargs)
        if any(isinstance(value, UninitializedTensorMixin) for value in args):
            return func(*args, **kwargs)  # A lazy module's placeholder has no elements yet.
        if name == "aten::from_file" and (args[1] if len(args) > 1 else kwargs.get("shared")):
            return self._fall_back(func, args, kwargs, "writes to the mode's copy would not reach the file")
        if name in RESIZES:
            self._make_room(args[0], args[1].shape if name == "aten::resize_as_" else args[1])
            return func(*args, **kwargs)
        if func.namespace == _autograd.NAMESPACE:
            self.report.opyard[offered.get(func.name(), func.name())] += 1
            return func(*args, **kwargs)

        restrides = torch.Tag.inplace_view in func.tags
        if (restrides or func.is_view) and _views_lazily(name, args[0]):
            return (
                self._run_missing(func, args, kwargs) if _is_composite(func.name()) else func(*args, **kwargs)
            )
        op = _find_view(func) if restrides else find_operator(name, func._schema.overload_name)
        if op is None:
            return self._run_missing(func, args, kwargs)
        try:
            results = (
                self._restride(func, op, args, kwargs) if restrides else self._run(func, op, args, kwargs)
            )
        except (_errors.ArgumentError, _errors.DispatchError) as error:
            reason = str(error)
            is_missing = reason.startswith(f"{op.name.removesuffix('.default')} has no kernel")
            # A composite that is cut short on a device has written nothing that PyTorch sees.
            is_missing |= self.device is not None and " has no kernel for " in reason.partition("\n")[0]
            if isinstance(error, _errors.DispatchError) and not is_missing:
                raise  # A kernel has run, and is at fault.
        else:
            self.report.opyard[func.name()] += 1
            if name.startswith("aten::_foreach_") and name.endswith("_"):
                # PyTorch counts these writes in its kernel, which has not run.
                torch.autograd.graph.increment_version(args[0])
            return results
        return self._fall_back(func, args, kwargs, reason)

    def _run(self, func: Any, op: _core.Operator, args: Args, kwargs: Kwargs) -> Any:
        if func.name() in offered:
            with refusing_second_draws(func.name()):
                return self._cross(func, op, args, kwargs)
        if torch.Tag.nondeterministic_seeded not in func.tags:
            return self._cross(func, op, args, kwargs)
        with _seeding:
            return self._cross(func, op, *_seeded(func, args, kwargs))

    def _cross(self, func: Any, op: _core.Operator, args: Args, kwargs: Kwargs) -> Any:
        # Autograd, above this mode, insists on a new tensor from any other operator.
        keeps_identity = func._schema.is_mutable or _is_composite(func.name())
        if self._mirrors is not None:
            return self._cross_to_device(self._mirrors, func, op, args, kwargs, keeps_identity=keeps_identity)
        crossing = Crossing(ResizableMemory(), keeps_identity=keeps_identity)
        # The dispatcher counts a declared write before the kernel runs, so there only the elements can tell.
        saved = [] if self.strict else _copies_of_written(func, args, kwargs)
        try:
            results = crossing.call(op, args, kwargs)
        except _errors.ArgumentError as error:
            if self.strict or not crossing.written() or (saved and _are_unchanged(saved)):
                raise
            # PyTorch would write a second time.
            raise _errors.DispatchError(
                f"{func.name()} wrote to an argument, then failed: {error}"
            ) from error
        _check_default_dtype((args, kwargs), results)
        return results

    def _cross_to_device(
        self,
        mirrors: Mirrors,
        func: Any,
        op: _core.Operator,
        args: Args,
        kwargs: Kwargs,
        *,
        keeps_identity: bool,
    ) -> Any:
        statistics = _running_statistics(op, args, kwargs)
        memory = DeviceMemory(mirrors, self.report, statistics, reads_storages="addresses_storage" in op.tags)
        crossing = CountingCrossing(memory, keeps_identity=keeps_identity)
        try:
            results = crossing.call(op, args, _with_device(op, args, kwargs))
        except BaseException:
            memory.discard()
            raise
        _check_default_dtype((args, kwargs), results)
        self.report.add_device_call(func.name(), crossing.host_copies)
        return results

    def _restride(self, func: Any, view_op: _core.Operator, args: Args, kwargs: Kwargs) -> Theirs:
        """`x.t_()` makes `x` what `x.t()` is."""
        if self._mirrors is not None:
            view = self._cross_to_device(self._mirrors, func, view_op, args, kwargs, keeps_identity=False)
        else:
            view = Crossing(ResizableMemory(), keeps_identity=False).call(view_op, args, kwargs)
        with torch._C._DisableTorchDispatch():
            args[0].as_strided_(*their_geometry(view))
        return args[0]

    def _make_room(self, theirs: Theirs, sizes: list[int]) -> None:
        """PyTorch cannot grow memory that came through DLPack, so the tensor moves to a larger one."""
        needed = theirs.storage_offset() + math.prod(sizes)
        if (
            theirs.layout != torch.strided
            or needed <= capacity(theirs)
            or theirs.untyped_storage().resizable()
        ):
            return
        with self:
            larger = torch.empty(needed, dtype=theirs.dtype, device=theirs.device)
            larger[: capacity(theirs)].copy_(theirs.as_strided([capacity(theirs)], [1], 0))
        theirs.set_(larger.untyped_storage(), theirs.storage_offset(), theirs.shape, theirs.stride())

    def _run_missing(self, func: Any, args: Args, kwargs: Kwargs) -> Any:
        # Autograd takes composite operators apart, so they come here only when it is off.
        if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), COMPOSITE):
            self.report.decomposed[func.name()] += 1
            with self:
                return func._op_dk(COMPOSITE, *args, **kwargs)
        reason = f"opyard has no such operator\n  A plugin or an opyard.Library can define it: {func._schema}"
        return self._fall_back(func, args, kwargs, reason)

    def _fall_back(self, func: Any, args: Args, kwargs: Kwargs, reason: str) -> Any:
        if self.strict:
            # Never an ArgumentError: that is a TypeError, which PyTorch's `x + y` swallows.
            raise _errors.DispatchError(f"PyTorch's call of {func.name()} cannot run on opyard: {reason}")
        results = func(*args, **kwargs)
        self.report.pytorch[func.name()] += 1
        self.report.reasons[func.name()] = reason.partition("\n")[0]
        return results
