"""The dispatch mode of an export."""

from contextlib import closing, suppress
from typing import Any

from torch.utils._pytree import tree_leaves

import torch

from .. import _core
from .._errors import ArgumentError, DispatchError
from ._conjugates import Conjugates
from ._memory import Memory, Theirs
from ._mode import LAZY_VIEWS, RESIZES, Args, Kwargs, Mode
from ._model_state import ModelState, is_just_seeded
from ._traced_memory import TracedMemory, has_storage
from ._uses import Uses, key_of

# PyTorch takes these composite operators apart by dtypes and numbers of dimensions alone, as it does those
# that it tags as pointwise. Any other may read the sizes of its arguments.
SIZE_BLIND = {
    *("absolute", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2", "arctanh", "clip", "fix"),
    *("divide", "true_divide", "multiply", "subtract", "negative"),
    *("greater", "greater_equal", "less", "less_equal", "not_equal", "isclose", "isreal"),
    *("conj", "real", "to", "result_type", "where", "argsort", "msort"),
    *("adjoint", "mH", "mT", "matrix_H", "swapaxes", "swapdims", "row_stack", "std", "var", "l1_loss"),
    *("conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"),
    *("dropout", "log_sigmoid", "prelu", "relu6"),
}


def _clamps_in_place(func: Any) -> bool:
    bounds = {argument.name for argument in func._schema.arguments[1:]}
    return (
        torch.Tag.pointwise in func.tags
        and func._schema.is_mutable
        and bool(bounds)
        and bounds <= {"min", "max"}
    )


def _may_be_written(func: Any, args: Args, kwargs: Kwargs) -> list[Any]:
    """The schemas of norms do not mark the running statistics."""
    return [
        args[i : i + 1] or kwargs.get(argument.name)
        for i, argument in enumerate(func._schema.arguments)
        if argument.is_write or argument.name.startswith("running_")
    ]


class Recording(Mode):
    def __init__(self, memory: TracedMemory, state: ModelState) -> None:
        super().__init__(strict=True)
        self.memory = memory
        self.state = state
        self.uses = Uses()
        self.conjugates = Conjugates(memory)
        self.numbers: list[object] = []  # Those that the model has given to calls, and made tensors of.
        self.is_random = False
        self._reads_sizes = False  # The calls come from a composite operator that may.

    def __torch_dispatch__(
        self, func: Any, types: Args, args: Args = (), kwargs: Kwargs | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = func._schema.name
        # The guard is the model's. What the bridge itself reads is no part of the graph.
        with torch._C.DisableTorchFunction(), closing(_core.ignore_access()):
            leaves = tree_leaves((args, kwargs))
            for theirs in filter(has_storage, leaves):
                self.conjugates.check_use(theirs)
            if _clamps_in_place(func) and self._changes_nothing(func, args, kwargs):
                self.uses.add(args[0])
                return args[0]
            self.numbers += (repr(leaf) for leaf in leaves if isinstance(leaf, int | float | complex))
            for theirs in filter(has_storage, tree_leaves(_may_be_written(func, args, kwargs))):
                self.keep(theirs)
                if torch.Tag.inplace_view not in func.tags:
                    self.conjugates.note_write(theirs)
            if name == "aten::type_as":
                # As an argument, `other` would make the converted constant vary with the inputs.
                with self:
                    return args[0].to(args[1].device, args[1].dtype)
            if name in RESIZES:
                self.memory.fix_sizes(args)
            # The memory of `from_numpy`, which cannot be resized, may be older than this run.
            if name == "aten::lift_fresh" and args[0].untyped_storage().resizable():
                self.numbers.append(repr(args[0].flatten()[:16].tolist()))
                with suppress(ArgumentError):  # The call that takes it says what is wrong.
                    self.memory.add_new_constant(args[0])
            results = super().__torch_dispatch__(func, types, args, kwargs)
            self.uses.add_call(func, args, kwargs, results)
            if name in LAZY_VIEWS:
                self.conjugates.add(args[0], results)
            if self._reads_sizes and torch.Tag.dynamic_output_shape in func.tags:
                self.memory.fix_sizes(results)
            return results

    def _changes_nothing(self, func: Any, args: Args, kwargs: Kwargs) -> bool:
        """Whether a clamp by numbers finds a constant within its bounds, as it then would in every run."""
        theirs = args[0]
        if not has_storage(theirs) or any(map(has_storage, (*args[1:], *kwargs.values()))):
            return False
        if (
            self.memory.is_new(theirs)
            or self.memory.varies(theirs)
            or self.memory.was_written(key_of(theirs))
        ):
            return False
        return bool(torch.equal(func(theirs.clone(), *args[1:], **kwargs), theirs))

    def keep(self, theirs: Theirs) -> None:
        """Before a write to it."""
        if not self.memory.is_new(theirs):
            self.state.keep(theirs)

    def _memory(self) -> Memory:
        return self.memory

    def _views_lazily(self, name: str, theirs: Theirs) -> bool:
        return False  # The trace must see the conjugation.

    def _can_grow(self, theirs: Theirs) -> bool:
        return False  # The trace would not see it.

    def _seed(self, generator: Any) -> None:
        self.is_random = True
        if is_just_seeded(generator or torch.default_generator):
            raise DispatchError(
                "export: the model draws from a generator that it has seeded, and a graph draws new numbers "
                "in every run. Draw them once, and keep them in a buffer."
            )

    def _run_missing(self, func: Any, args: Args, kwargs: Kwargs) -> Any:
        name = func._schema.name.removeprefix("aten::").removesuffix("_")
        is_blind = torch.Tag.pointwise in func.tags or name in SIZE_BLIND or name.startswith("is_")
        if not is_blind:
            self.memory.fix_sizes((args, kwargs))
        outer, self._reads_sizes = self._reads_sizes, self._reads_sizes or not is_blind
        try:
            return super()._run_missing(func, args, kwargs)
        finally:
            self._reads_sizes = outer
