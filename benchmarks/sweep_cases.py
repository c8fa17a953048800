"""The cases of the sweep: large calls of an operator in each dtype, layout, shape and form."""

import dataclasses
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import opyard
import torch

# A call is large once a tensor has this many elements, or either library needs this many seconds.
LARGE, SLOW = 131_072, 0.01
DTYPES = ["float32", "bfloat16", "float16", "float64", "int64", "int32", "int8", "bool", "complex64"]
REFUSALS = (RuntimeError, IndexError, ValueError, TypeError, opyard.Error)


def converted(value: Any, tensor: Callable[[Any], Any]) -> Any:
    """The value with `tensor` of each of its tensors."""
    if isinstance(value, list | tuple):
        return [converted(item, tensor) for item in value]
    return tensor(value) if isinstance(value, opyard.Tensor) or torch.is_tensor(value) else value


def tensors_in(value: Any) -> list[Any]:
    found: list[Any] = []
    converted(value, found.append)
    return found


def for_torch(value: Any) -> Any:
    """Tensors share their memory."""
    if isinstance(value, opyard.Device):
        return torch.device(str(value))
    if isinstance(value, opyard.DType | opyard.MemoryFormat):
        return getattr(torch, value.name)
    return converted(value, torch.from_dlpack)


def described(value: Any) -> str:
    if torch.is_tensor(value):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return f"[{', '.join(map(described, value))}]" if isinstance(value, list) else str(value)


class Overload:
    """One overload in both libraries."""

    def __init__(self, name: str) -> None:
        base, _, overload = name.removeprefix("aten::").partition(".")
        self.name = name
        self.ours = opyard.find_operator(f"aten::{base}.{overload or 'default'}")
        self.theirs = getattr(getattr(torch.ops.aten, base), overload or "default")
        arguments = self.theirs._schema.arguments
        self.outs = [argument.name for argument in arguments if argument.is_out]
        self.inputs = [argument.name for argument in arguments if not argument.is_out]
        self.written = [argument.name for argument in arguments if argument.is_write and not argument.is_out]


class Call:
    """The same call in both libraries. Making it runs each once, and raises what a refusal does."""

    def __init__(self, op: Overload, values: list[Any], outs: list[Any] | None = None) -> None:
        self.op, self.values = op, values
        self.ours = dict(zip(op.inputs + op.outs, values + (outs or []), strict=True))
        self.theirs = {name: for_torch(value) for name, value in self.ours.items()}
        self.written = [(x, x.clone()) for name in op.written for x in tensors_in(self.theirs[name])]
        their_seconds, self.results = self.timed(op.theirs, self.theirs)
        self.seconds = max(their_seconds, self.timed(op.ours, self.ours)[0])
        self.elements = max((x.numel() for x in tensors_in([self.results, *self.theirs.values()])), default=0)

    def timed(self, op: Any, arguments: dict[str, Any]) -> tuple[float, Any]:
        start = time.perf_counter()
        results = op(**arguments)
        seconds = time.perf_counter() - start
        for tensor, original in self.written:
            tensor.copy_(original)
        return seconds, results

    def times(self, rounds: int) -> tuple[float, float]:
        """The best of each library, which take turns."""
        sides = (self.op.ours, self.ours), (self.op.theirs, self.theirs)
        ours, theirs = zip(*([self.timed(*side)[0] for side in sides] for _ in range(rounds)), strict=True)
        return min(ours), min(theirs)

    def is_slow(self) -> bool:
        return self.seconds > SLOW and max(self.times(1)) > SLOW

    def __str__(self) -> str:
        return ", ".join(described(self.theirs[name]) for name in self.op.inputs)


def accepted(make: Callable[..., Call], *arguments: Any) -> Call | None:
    try:
        return make(*arguments)
    except REFUSALS:
        return None


def transposed(x: Any) -> Any:
    """Channels-last for images, and otherwise with the last two dimensions exchanged in memory."""
    if x.dim() == 4:
        return x.contiguous(memory_format=torch.channels_last)
    return x.mT.contiguous().mT if x.dim() > 1 else x


def sliced(x: Any) -> Any:
    """Every second element of a wider tensor."""
    return torch.stack([x, x], -1)[..., 0]


@dataclasses.dataclass(frozen=True)
class Sample:
    """A numbered draw from a description. Its large sizes are `size`, but for those in `small`."""

    op: Overload
    number: int
    dtype: str
    size: int = 4
    small: tuple[int, ...] = ()

    def draw(self) -> Any:
        dtype = getattr(opyard, self.dtype)
        return opyard.ops.samples.draw_large(self.op.name, self.number, dtype, self.size, list(self.small))

    def call(self) -> Call | None:
        name, values, *_ = self.draw()
        return accepted(Call, self.op, values) if name == self.op.name else None

    def laid_out(self, layout: Callable[[Any], Any]) -> Call | None:
        """With that layout for each tensor whose description allows it. None if that changes no strides."""
        _, values, _, strided, dense = self.draw()
        if layout is transposed:
            strided += dense
        free = {torch.from_dlpack(x).data_ptr() for x in strided}

        def moved(x: Any) -> Any:
            shared = torch.from_dlpack(x)
            return opyard.from_dlpack(layout(shared)) if shared.data_ptr() in free else x

        values = converted(values, moved)
        if all(x.is_contiguous() for x in tensors_in(values)):
            return None
        return accepted(Call, self.op, values)

    def grown(self) -> "tuple[Sample, Call] | None":
        """At the first size that gives a large call."""
        smaller, call = self, self.call()
        sample = dataclasses.replace(self, size=2 * self.size)
        while call is not None and (larger := sample.call()) is not None:
            if not 0 < call.elements < larger.elements:
                return None
            if larger.elements >= LARGE or larger.is_slow():
                return sample, larger
            # A step multiplies the elements by 8 at most, since the time may grow with their square.
            rank = math.log(larger.elements / call.elements, sample.size / smaller.size)
            growth = min(2, min(8, 1.05 * LARGE / larger.elements) ** (1 / rank))
            smaller, call = sample, larger
            sample = dataclasses.replace(sample, size=math.ceil(sample.size * growth))
        return None


def base_calls(op: Overload, count: int, seed: int) -> list[tuple[Sample, Call]]:
    """Large calls in the first dtype that has any."""
    for dtype in DTYPES:
        found = []
        samples = (Sample(op, number, dtype) for number in range(60 * seed, 60 * (seed + 1)))
        for attempt, sample in enumerate(s for s in samples if s.call() is not None):
            if large := sample.grown():
                found.append(large)
            # One at least has several sizes, if any has, for the layouts and the skinny shapes.
            if (len(found) >= count and large and sample.draw()[2] > 1) or attempt == 11:
                break
        if found:
            return sorted(found, key=lambda large: large[0].draw()[2] < 2)[:count]
    return []


def skinny(sample: Sample, position: int, size: int, dtype: str) -> Call | None:
    """With one of its large sizes small, and the others grown to make up for it."""
    large = dataclasses.replace(sample, dtype=dtype, size=8, small=(-1,) * position + (size,)).grown()
    return large and large[1]


def in_form(form: Overload, call: Call) -> Call:
    fresh = converted(
        call.results, lambda x: opyard.from_dlpack(x.clone(memory_format=torch.preserve_format))
    )
    outs = fresh if len(form.outs) > 1 else [fresh][: len(form.outs)]
    return Call(form, call.values, outs)


def cases_of(op: Overload, forms: list[Overload], count: int, seed: int) -> Iterator[tuple[str, Call | None]]:
    """Each with the name of its kind. A case that does not exist, or that a library refuses, is None."""
    bases = base_calls(op, count, seed)
    yield from (("plain", call) for _, call in bases)
    if not bases:
        return
    sample, call = bases[0]
    for dtype in DTYPES:
        if dtype != sample.dtype:
            other = dataclasses.replace(sample, dtype=dtype).call()
            # An operator with no tensor of the drawn dtype would only repeat its plain case.
            yield dtype, other if str(other) != str(call) else None
    yield "transposed", sample.laid_out(transposed)
    yield "sliced", sample.laid_out(sliced)
    if (sizes := sample.draw()[2]) > 1:
        yield "narrow", skinny(sample, sizes - 1, 3, sample.dtype)
        yield "short", skinny(sample, 0, 2, sample.dtype)
        yield "one row", skinny(sample, 0, 1, "bfloat16")
    for form in forms:
        yield "out=" if form.outs else "in place", accepted(in_form, form, call)
