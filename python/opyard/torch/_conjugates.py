"""PyTorch's `conj` is a view, and a graph's a copy. They agree until one side is written."""

from .._errors import DispatchError
from ._memory import Theirs
from ._traced_memory import TracedMemory
from ._uses import key_of


class Conjugates:
    def __init__(self, memory: TracedMemory) -> None:
        self._memory = memory
        # For each storage, a tensor of every storage that PyTorch would have shared with it.
        self._families: dict[int, dict[int, Theirs]] = {}
        self._stale: set[int] = set()

    def add(self, base: Theirs, copy: Theirs) -> None:
        family = self._families.setdefault(key_of(base), {key_of(base): base})
        family[key_of(copy)] = copy
        self._families[key_of(copy)] = family

    def note_write(self, theirs: Theirs) -> None:
        for key, other in self._families.get(key_of(theirs), {}).items():
            if key != key_of(theirs):
                self._stale.add(key)
                if not self._memory.is_new(other):  # It outlives the call.
                    self.check_use(other)

    def check_use(self, theirs: Theirs) -> None:
        if key_of(theirs) in self._stale:
            raise DispatchError(
                "export: the model writes to a tensor or to its conjugate, and needs the other to change "
                "too. In a graph, `conj`, `mH` and `adjoint` copy. Take the conjugate after the write, or "
                "compute out of place."
            )
