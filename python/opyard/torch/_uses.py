"""What one run of a model does with each storage."""

from typing import Any

from torch.utils._pytree import tree_leaves

from ._memory import Theirs, capacity
from ._mode import Args, Kwargs
from ._traced_memory import has_storage

OVERWRITES = {"aten::copy_", "aten::fill_", "aten::zero_"}
CONVERSIONS = {"aten::to", "aten::_to_copy"}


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

    def add_call(self, name: str, args: Args, kwargs: Kwargs, results: Any) -> None:
        first, *others = [*filter(has_storage, tree_leaves((args, kwargs)))] or [None]
        if first is None:
            return
        for theirs in others:
            self.add(theirs)
        is_whole = name in OVERWRITES and first.is_contiguous() and first.numel() == capacity(first)
        if is_whole and key_of(first) not in self:
            self.scratch.add(key_of(first))
        self.add(first, results.dtype if name in CONVERSIONS else None)

    def was_only_converted(self, theirs: Theirs, dtype: object) -> bool:
        return self._kinds.get(key_of(theirs)) == {dtype}
