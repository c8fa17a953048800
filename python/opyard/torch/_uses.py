"""What one run of a model does with each storage."""

from typing import Any

from torch.utils._pytree import tree_leaves

from ._memory import Theirs, capacity
from ._mode import Args, Kwargs, find_operator
from ._traced_memory import has_storage

CONVERSIONS = {"aten::to", "aten::_to_copy"}


def _overwrites_first(func: Any) -> bool:
    """Whether it sets every element of its first argument, and reads none."""
    if not func._schema.arguments[0].is_write:
        return False
    ours = find_operator(func._schema.name, func._schema.overload_name)
    return ours is not None and "pointwise_copy" in ours.tags


def key_of(theirs: Theirs) -> int:
    return int(theirs.untyped_storage()._cdata)


class Uses:
    def __init__(self) -> None:
        # For each storage, the dtypes that it was converted to, and None for any other use.
        self._kinds: dict[int, set[object]] = {}
        self.scratch: set[int] = set()
        """The storages whose first use replaced all their elements, and that are no output's."""

    def __contains__(self, storage: int) -> bool:
        return storage in self._kinds

    def add(self, theirs: Theirs, kind: object = None) -> None:
        self._kinds.setdefault(key_of(theirs), set()).add(kind)

    def add_output(self, theirs: Theirs) -> None:
        self.add(theirs)
        self.scratch.discard(key_of(theirs))

    def add_call(self, func: Any, args: Args, kwargs: Kwargs, results: Any) -> None:
        first, *others = [*filter(has_storage, tree_leaves((args, kwargs)))] or [None]
        if first is None:
            return
        for theirs in others:
            self.add(theirs)
        is_whole = _overwrites_first(func) and first.is_contiguous() and first.numel() == capacity(first)
        if is_whole and key_of(first) not in self:
            self.scratch.add(key_of(first))
        self.add(first, results.dtype if func._schema.name in CONVERSIONS else None)

    def was_only_converted(self, theirs: Theirs, dtype: object) -> bool:
        return self._kinds.get(key_of(theirs)) == {dtype}
