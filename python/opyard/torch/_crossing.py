"""One call of an opyard operator with PyTorch's values."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from .. import _core
from .._creation import tensor
from .._errors import ArgumentError
from .._tensor import Tensor
from ._memory import THEIR_DTYPES, Memory, Theirs, our_dtype, our_geometry, view_as_other_dtype

OUR_ENUMERATORS = {getattr(torch, ours.name): ours for ours in (*_core.Layout, *_core.MemoryFormat)}
THEIR_ENUMERATORS = {ours: theirs for theirs, ours in OUR_ENUMERATORS.items()} | THEIR_DTYPES


class Crossing:
    """Carries the arguments of one call to opyard, and its results back.

    A result that shares an argument's memory becomes a view of that argument. With `keeps_identity`, one that
    is an argument becomes that very tensor.
    """

    def __init__(self, memory: Memory, *, keeps_identity: bool) -> None:
        self._memory = memory
        self._keeps_identity = keeps_identity
        self.pairs: list[tuple[Theirs, Tensor]] = []
        self._versions: list[int] = []

    def call(self, op: _core.Operator, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        # No other mode or subclass is to see the views that are made on the way.
        with torch._C._DisableTorchDispatch():
            our_args, our_kwargs = self.ours(list(args)), self.ours(dict(kwargs))
        if not self.pairs and args and op.schema.arguments[0].type == "Tensor":
            our_args[0] = tensor(our_args[0])  # PyTorch passes numbers for all tensors of `add(1, 2)`.
        before = [our_geometry(ours) for _, ours in self.pairs]
        self._versions = [_core.storage_version(ours) for _, ours in self.pairs]
        results = self.invoke(op, our_args, our_kwargs)
        with torch._C._DisableTorchDispatch():
            self._memory.write_back()
            for (theirs, ours), geometry in zip(self.pairs, before, strict=True):
                if our_geometry(ours) != geometry:
                    self._memory.follow_resize(theirs, ours)
            return self.results(results)

    def invoke(self, op: _core.Operator, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        """The step of `call` that is on opyard's side."""
        return op(*args, **kwargs)

    def results(self, ours: Any) -> Any:
        """The step of `call` that carries back what the operator returned."""
        return self.theirs(ours)

    def written(self) -> list[Theirs]:
        """The arguments whose memory's version the call has changed, even if it then failed."""
        pairs = zip(self.pairs, self._versions, strict=False)
        return [theirs for (theirs, ours), version in pairs if _core.storage_version(ours) != version]

    def ours(self, value: object) -> Any:
        """Raises ArgumentError for a value that opyard has no type for."""
        if isinstance(value, torch.Tensor):
            known = next((ours for theirs, ours in self.pairs if theirs is value), None)
            if known is None:
                self.pairs.append((value, known := self._memory.lend(value)))
            return known
        if isinstance(value, list | tuple):
            return [self.ours(item) for item in value]
        if isinstance(value, dict):
            return {key: self.ours(item) for key, item in value.items()}
        if value is None or isinstance(value, int | float | complex | str):
            return value
        return self._our_option(value)

    def _our_option(self, value: object) -> object:
        if isinstance(value, torch.dtype):
            return our_dtype(value)
        if isinstance(value, torch.device):
            return self._memory.device(value)
        if isinstance(value, torch.Generator):
            return self._memory.generator(value)
        if isinstance(value, torch.SymInt):
            return self._memory.integer(value)
        if isinstance(value, torch.SymFloat):
            return float(value)
        if isinstance(value, torch.memory_format) or value is torch.strided:
            return OUR_ENUMERATORS[value]
        raise ArgumentError(f"the bridge cannot carry {value!r}")

    def theirs(self, value: object, *, shares: bool = True) -> Any:
        """Unless it `shares`, no tensor is taken for an argument or a view of one."""
        if isinstance(value, Tensor):
            return self._their_tensor(value) if shares else self._memory.adopt(value)
        if isinstance(value, list | tuple):
            return type(value)(self.theirs(item, shares=shares) for item in value)
        if isinstance(value, dict):
            return {key: self.theirs(item, shares=shares) for key, item in value.items()}
        if isinstance(value, _core.Device):
            return torch.device(str(value))
        if isinstance(value, _core.DType | _core.Layout | _core.MemoryFormat):
            return THEIR_ENUMERATORS[value]
        return value

    def _their_tensor(self, result: Tensor) -> Theirs:
        for theirs, ours in self.pairs:
            if self._keeps_identity and ours.is_same(result):
                return theirs
        for theirs, ours in self.pairs:
            if ours.dtype is result.dtype and _core.shares_storage(ours, result):
                return theirs.as_strided(*our_geometry(result))
        for theirs, ours in self.pairs:
            if _core.shares_storage(ours, result):
                return view_as_other_dtype(theirs, result)
        return self._memory.adopt(result)


class CountingCrossing(Crossing):
    """Notes what the operator moves between its device and the CPU."""

    host_copies: Sequence[tuple[str, str, str, int, int]] = ()

    def invoke(self, op: _core.Operator, args: Sequence[object], kwargs: Mapping[str, object]) -> Any:
        results, self.host_copies = _core.counting_host_copies(lambda: op(*args, **kwargs))
        return results
