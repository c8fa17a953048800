"""Which bytes of a storage go into a pickle or a deep copy.

A pickler asks for one tensor at a time, and never says that it has finished. So each tensor takes a block of
just the bytes that it spans, unless an earlier block has them. A block that overlaps earlier ones absorbs
them, and on loading their tensors move into it. So a slice does not drag its storage along, and tensors that
overlap share their memory again, in whichever order they come.

Stored pickles name this module and `memory_v1`, so both keep their names.
"""

from __future__ import annotations

import copy
import pickle
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, SupportsIndex, TypeAlias
from weakref import ReferenceType, WeakValueDictionary, ref

from . import _core
from ._core import Device, DType, TensorBase
from ._errors import ArgumentError
from ._ops import aten

Ints: TypeAlias = Sequence[int]

# A storage of up to so many bytes goes whole, and a span of up to so many with its gaps.
SMALL = 1024
# A tensor that fills less of its span than one part in so many goes without the gaps.
SPARSEST = 4
# The largest element's size. A block that starts at a multiple suits every dtype.
ALIGNMENT = 16


class Memory:
    """A block that has been loaded, and the tensors that were made of it."""

    def __init__(self, content: TensorBase, start: int, packed: bool, absorbed: Sequence[Memory]) -> None:
        self.content, self.start, self.packed = content, start, packed
        self.members: list[tuple[TensorBase, Ints, int]] = []
        self.version: int = _core.storage_version(content)
        for memory in absorbed:
            was_written = _core.storage_version(memory.content) != memory.version
            for tensor, strides, start_byte in memory.members:
                self._take_over(tensor, strides, start_byte, was_written)
            if was_written:
                self.version = -1  # Its bytes differ from the pickle's too.

    def view(self, dtype: DType, shape: Ints, strides: Ints, start: int) -> TensorBase:
        offset, rest = divmod(start - self.start, _core.element_size(dtype))
        if rest != 0:
            raise ArgumentError(f"its first byte is not aligned for {dtype.name}")
        # The core refuses a view that leaves its storage.
        return _core.view_as(self.content, dtype, shape, None if self.packed else tuple(strides), offset)

    def _take_over(self, tensor: TensorBase, strides: Ints, start: int, was_written: bool) -> None:
        moved = self.view(tensor.dtype, tensor.shape, strides, start)
        if was_written:  # Between two loads of one Unpickler.
            _core.copy_into(moved, tensor)
        if _core.foreign_keys(tensor):
            aten.rename_(moved, aten.names(tensor))
        set_gradient_state(moved, _core.requires_grad(tensor), _core.grad_of(tensor))
        owner = _gradient_owners.get(id(tensor))
        if owner is not None and (gradient := _core.grad_of(owner)) is not None and gradient.is_same(tensor):
            set_gradient_state(owner, _core.requires_grad(owner), moved)
        _core.rebind(tensor, moved)
        self.members.append((tensor, strides, start))


def set_gradient_state(tensor: TensorBase, requires_grad: bool, gradient: TensorBase | None) -> None:
    if gradient is not None:  # A frozen tensor may still have one.
        _core.set_requires_grad(tensor, True)
        _core.set_grad(tensor, gradient)
    _core.set_requires_grad(tensor, requires_grad)


# By the `id` of a gradient's deep copy, which may have gone to another object since.
_gradient_owners: WeakValueDictionary[int, TensorBase] = WeakValueDictionary()


def follow_gradient(owner: TensorBase, gradient: TensorBase) -> None:
    """The core holds a gradient itself, and so would keep the old one if a later block took it over."""
    _gradient_owners[id(gradient)] = owner


def memory_v1(
    data: Any, device: str, start: int = 0, packed: bool = False, absorbed: Sequence[Memory] = ()
) -> Memory:
    """`data` is little-endian, and was at byte `start` of its storage. For Meta it is the number of bytes."""
    if device == "meta":
        return Memory(_core.meta_bytes(data), start, packed, absorbed)
    return Memory(_core.tensor_from_buffer(data, Device(device)), start, packed, absorbed)


class Block:
    """The bytes from `start` to `end` of the storage of `source`, or if `packed` just its elements."""

    def __init__(self, source: TensorBase, start: int, end: int, table: _Table) -> None:
        self.source, self.start, self.end = source, start, end
        self.packed = False
        self.absorbed: Sequence[Block] = ()
        self.table = table  # Only its blocks keep a table alive.

    def content(self) -> TensorBase:
        """A vector of uint8."""
        if not self.packed:
            return _core.view_as(self.source, DType.uint8, [self.end - self.start], [1], self.start)
        elements = _core.contiguous_copy(self.source, self.source.device)
        return _core.view_as(elements, DType.uint8, [_core.extent(elements)[1]], [1], 0)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        content = self.content()
        data: object = content.numel()
        if content.device != "meta":
            buffer = _core.buffer_of(content)
            data = pickle.PickleBuffer(buffer) if int(protocol) >= 5 else bytes(buffer)
        return memory_v1, (data, str(content.device), self.start, self.packed, self.absorbed)

    def __deepcopy__(self, memo: dict[int, Any]) -> Memory:
        content = self.content() if self.packed else _core.contiguous_copy(self.content(), self.source.device)
        absorbed: Any = copy.deepcopy(self.absorbed, memo)
        return Memory(content, self.start, self.packed, absorbed)


class _Table:
    """The blocks of one storage, sorted and non-overlapping. Each lives as long as the memo that has it."""

    def __init__(self) -> None:
        self.entries: list[tuple[int, int, ReferenceType[Block]]] = []

    def overlapping(self, start: int, end: int) -> tuple[slice, list[Block]]:
        places = slice(
            bisect_right(self.entries, start, key=itemgetter(1)),
            bisect_left(self.entries, end, key=itemgetter(0)),
        )
        return places, [block for _, _, weak in self.entries[places] if (block := weak()) is not None]

    def add(self, source: TensorBase, start: int, end: int, storage_bytes: int) -> Block:
        places, absorbed = self.overlapping(start, end)
        if absorbed:
            # With room on both sides, or a run of sliding windows would take quadratic time.
            room = max(block.end - block.start for block in absorbed) // 2
            start = max(0, min(start, absorbed[0].start) - room)
            end = min(storage_bytes, max(end, absorbed[-1].end) + room)
        while absorbed:
            start = min(start, absorbed[0].start) // ALIGNMENT * ALIGNMENT
            end = max(end, absorbed[-1].end)
            places, absorbed = self.overlapping(start, end)
            if start <= absorbed[0].start and absorbed[-1].end <= end:
                break
        block = Block(source, start, end, self)
        block.absorbed = absorbed
        self.entries[places] = [(start, end, ref(block))]
        return block


_tables: WeakValueDictionary[tuple[int, int, int], _Table] = WeakValueDictionary()


def block_for(tensor: TensorBase) -> tuple[Block, int]:
    """The block with the elements of a strided tensor, and the byte of the storage at which they start."""
    storage, storage_bytes, start, end = _core.extent(tensor)
    if start == end:
        return Block(tensor, 0, 0, _Table()), 0
    # After a write, a pickler that is still open has old bytes in its blocks.
    key = threading.get_ident(), storage, _core.storage_version(tensor)
    table = _tables.get(key)
    if table is None:
        table = _tables[key] = _Table()
    size = _core.element_size(tensor.dtype)
    for block in table.overlapping(start, end)[1][:1]:
        if block.start <= start and end <= block.end and block.start % size == 0 and not block.packed:
            return block, start
    block = table.add(
        tensor, *((0, storage_bytes) if storage_bytes <= SMALL else (start, end)), storage_bytes
    )
    is_spread = end - start > max(SMALL, SPARSEST * size * tensor.numel())
    block.packed = is_spread and not block.absorbed and tensor.device != "meta"
    return block, start
