"""Seeded random arguments for PyTorch's operators."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import torch

FLOATS = [torch.float32, torch.float32, torch.float64, torch.float64, torch.float16, torch.bfloat16]
DTYPES = [*FLOATS, torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]


@dataclass
class Row:
    """How to call some operators, in every overload and form.

    It gives arguments by name, of which an overload takes those that it has. The rest are drawn by type.
    """

    names: str
    arguments: Callable = lambda d: {}
    ranks: tuple = (0, 1, 2, 3, 4, 4)
    dtypes: tuple = tuple(DTYPES)
    is_repeatable: bool = True  # Otherwise the elements are random or not set, and only layouts are compared.


def floats(names, arguments, *ranks):
    return Row(names, arguments, ranks or Row.ranks, tuple(FLOATS))


class Draw(random.Random):
    """The source of one call. Its `shape`, `dtype` and `dim` are those that arguments have by default."""

    def __init__(self, seed, overload, ranks, dtypes):
        super().__init__(seed)
        self.overload = overload
        self.dtype = self.choice(dtypes)
        self.shape = self.sizes(self.choice(ranks))
        if self.shape and self.random() < 0.04:
            self.shape[self.randrange(len(self.shape))] = 0
        self.dim = self.any_dim()

    def sizes(self, count):
        return self.choices([1, 2, 3, 4, 5, 9], k=count)

    def ints(self, count, low, high):
        return [self.randint(low, high) for _ in range(count)]

    def flag(self):
        return self.random() < 0.5

    def maybe(self, value):
        return value if self.flag() else None

    def any_dim(self):
        rank = max(len(self.shape), 1)
        return self.randrange(-rank, rank)

    def dims(self):
        return self.sample(range(len(self.shape)), self.randint(0, len(self.shape)))

    def extent(self):
        return self.shape[self.dim] if self.shape else 1

    def resized(self, size):
        """The shape, with this size along `dim`."""
        return [size if i == self.dim % len(self.shape) else n for i, n in enumerate(self.shape)]

    def number(self):
        return self.choice([-2, 0, 1, 2, 3, -1.5, 0.5, 2.25])

    def tensor(self, shape=None, dtype=None, low=-4, high=4):
        """Its numbers lie on a grid that every floating-point dtype holds, so that ties and zeros occur."""
        shape, dtype = self.shape if shape is None else shape, dtype or self.dtype
        steps = 8 if dtype.is_floating_point else 1
        low = max(low, 0) if dtype in (torch.bool, torch.uint8) else low
        high = min(high, 1) if dtype == torch.bool else high
        numbers = self.ints(math.prod(shape), int(low * steps), int(max(low, high) * steps))
        return self.arranged((torch.tensor(numbers) / steps).to(dtype).view(shape))

    def index(self, shape, size):
        if size == 0:
            raise IndexError("an empty dimension has no index")
        return self.tensor(shape, torch.int64, 0, size - 1)

    def distinct(self, shape, size, dim):
        """Indices below `size`, of which none repeats along `dim`."""
        generator = torch.Generator().manual_seed(self.getrandbits(32))
        if not shape:
            return torch.tensor(0)
        whole = [size if i == dim % len(shape) else n for i, n in enumerate(shape)]
        return self.arranged(torch.rand(whole, generator=generator).argsort(dim).narrow(dim, 0, shape[dim]))

    def broadcast(self, dtype=None):
        """A tensor that broadcasts to the shape, and often has it. Now and then its dtype is another."""
        dtype = dtype or (self.dtype if self.random() < 0.75 else self.choice(DTYPES))
        if self.random() < 0.6:
            return self.tensor(dtype=dtype)
        last = self.shape[self.randint(0, len(self.shape)) :]
        return self.tensor([self.choice([1, size, size]) for size in last], dtype)

    def arranged(self, values):
        """A copy that is contiguous, permuted, channels-last, or sliced from one of those."""
        rank = values.dim()
        order = list(range(rank))
        order = self.choice([order, order, self.sample(order, rank), order[:1] + order[2:] + order[1:2]])
        gaps = self.ints(rank, 1, 2) if self.random() < 0.25 else [1] * rank
        whole = torch.empty_permuted(
            [n * gap for n, gap in zip(values.shape, gaps, strict=True)], order, dtype=values.dtype
        )
        part = whole.zero_()[tuple(slice(gap - 1, None, gap) for gap in gaps)]
        return part.copy_(values)

    def packed(self, tensor):
        is_channels_last = tensor.dim() == 4 and self.flag()
        return tensor.clone(
            memory_format=torch.channels_last if is_channels_last else torch.contiguous_format
        )

    def expanded(self):
        return self.tensor([self.choice([1, size]) for size in self.shape]).expand(self.shape)

    def arguments_of(self, op, given):
        """Every argument but `out`, by name."""
        return {
            argument.name: given[argument.name] if argument.name in given else self.by_type(argument, i == 0)
            for i, argument in enumerate(op._schema.arguments)
            if argument.name != "out" or not argument.is_write
        }

    def by_type(self, argument, is_first):
        """A value for an argument that an operator's row leaves open."""
        kind, name = str(argument.real_type), argument.name
        if kind == "Tensor" and is_first:
            return self.expanded() if self.random() < 0.08 and not argument.is_write else self.tensor()
        if name in ("dim", "dims", "dim0", "dim1", "dim2", "start_dim", "end_dim") and "List" not in kind:
            return self.dim if name == "dim" else self.any_dim()
        if name == "memory_format":
            formats = [torch.contiguous_format, torch.preserve_format, torch.channels_last]
            return self.choice(formats) if self.flag() or "Optional" not in kind else None
        if argument.has_default_value() and self.flag():
            return torch.int64 if name == "dtype" and argument.default_value else argument.default_value
        choices = {
            "Tensor": self.broadcast,
            "number": self.number,
            "bool": lambda: name != "pin_memory" and self.flag(),
            "ScalarType": lambda: self.choice(DTYPES),
            "List[int]": self.dims,
        }
        draw = choices.get(kind.removeprefix("Optional[").removesuffix("]") if "Optional" in kind else kind)
        return draw() if draw else argument.default_value
