"""Times every built-in operator beside PyTorch's, on large calls drawn from the description of its inputs.

It needs a Python with PyTorch and opyard, and the sampler that `scripts/test` builds.
"""

import argparse
import dataclasses
import math
import re
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import opyard
import torch

SAMPLER = Path(__file__).parents[1] / "build" / "tests" / "fixtures" / "libpython_sampler.so"
# A call is large once a tensor has this many elements, or PyTorch needs this many seconds.
LARGE, SLOW = 500_000, 0.02
REFUSALS = (RuntimeError, IndexError, ValueError, TypeError, opyard.Error)


def for_torch(value: Any) -> Any:
    if isinstance(value, opyard.Tensor):
        return torch.from_dlpack(value).clone()
    if isinstance(value, opyard.Device):
        return torch.device(str(value))
    if isinstance(value, opyard.DType | opyard.MemoryFormat):
        return getattr(torch, value.name)
    return [for_torch(item) for item in value] if isinstance(value, list) else value


def tensors_in(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)
    elif torch.is_tensor(value):
        yield value


def described(value: Any) -> str:
    if torch.is_tensor(value):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    return f"[{', '.join(map(described, value))}]" if isinstance(value, list) else str(value)


def seconds_of(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@dataclasses.dataclass
class Call:
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    text: str
    elements: int
    seconds: float

    def times(self, rounds: int) -> tuple[float, float]:
        """The best of each library, which take turns."""
        pairs = [(seconds_of(self.ours), seconds_of(self.theirs)) for _ in range(rounds)]
        return min(ours for ours, _ in pairs), min(theirs for _, theirs in pairs)


def drawn(name: str, number: int, size: int) -> Call | None:
    """None if there is no such call, or if a library refuses it."""
    base, _, overload = name.removeprefix("aten::").partition(".")
    their_op = getattr(getattr(torch.ops.aten, base), overload or "default")
    our_op = opyard.find_operator(f"aten::{base}.{overload or 'default'}")
    names = [argument.name for argument in their_op._schema.arguments]
    try:
        functional, values, _, _ = opyard.ops.samples.draw(name, number, 0, size)
        if functional != name:
            return None
        ours = dict(zip(names, values, strict=True))
        theirs = dict(zip(names, for_torch(values), strict=True))
        start = time.perf_counter()
        results = their_op(**theirs)
        seconds = time.perf_counter() - start
        our_op(**ours)
    except REFUSALS:
        return None
    elements = max((x.numel() for x in tensors_in([results, *theirs.values()])), default=0)
    text = ", ".join(described(value) for value in theirs.values())
    return Call(lambda: our_op(**ours), lambda: their_op(**theirs), text, elements, seconds)


def grown(name: str, number: int) -> tuple[Call, Call] | None:
    """A large call, after one like it with about a quarter of the elements."""
    smaller, size = drawn(name, number, 4), 8
    smaller_size = 4
    while smaller is not None and (call := drawn(name, number, size)) is not None:
        if call.elements <= smaller.elements or smaller.elements == 0:
            return None
        is_slow = call.seconds > SLOW and seconds_of(call.theirs) > SLOW
        if call.elements >= LARGE or is_slow:
            return smaller, call
        rank = math.log(call.elements / smaller.elements, size / smaller_size)
        smaller, smaller_size = call, size
        size = math.ceil(size * min(2, 4 ** (1 / rank)) ** (2 if rank < 1.5 else 1))
    return None


def first_dtype_numbers(name: str) -> Iterator[int]:
    """The samples in the operator's first dtype, which is float32 if it takes that."""
    first = None
    for number in range(240):
        functional, values, _, _ = opyard.ops.samples.draw(name, number, 0, 4)
        if functional not in (name, None):
            return
        dtypes = [x.dtype for x in tensors_in(for_torch(values or []))]
        if functional is not None and (first is not None or drawn(name, number, 4) is not None):
            first = dtypes[:1] if first is None else first
            if dtypes[:1] == first:
                yield number


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for an operator or its family"
    )
    cli.add_argument("--but", type=Path, help="a file of overloads to leave out, one a line")
    cli.add_argument("--calls", type=int, default=2, help="how many calls of each operator")
    cli.add_argument("--rounds", type=int, default=5)
    cli.add_argument("--threads", type=int, default=1)
    options = cli.parse_args()
    warnings.simplefilter("ignore")
    left_out = (
        {f"aten::{n.removeprefix('aten::')}" for n in options.but.read_text().split()}
        if options.but
        else set()
    )
    opyard.load_plugin(SAMPLER)
    opyard.set_num_threads(options.threads)
    torch.set_num_threads(options.threads)

    ratios, untimed = {}, []
    print(f"{'overload':<40}{'ms':>9}{'PyTorch':>9}{'ratio':>7}{'at 1/4':>7}  arguments")
    for op in opyard.views.listing("aten::*").data["operators"]:
        name = op["name"]
        if name in left_out or not re.search(options.pattern, f"{name[6:]} {op['location']}"):
            continue
        found = []
        for attempt, number in enumerate(first_dtype_numbers(name)):
            if calls := grown(name, number):
                (small, their_small), (large, their_large) = (call.times(options.rounds) for call in calls)
                found.append(their_large / large)
                times = (
                    f"{large * 1e3:9.3f}{their_large * 1e3:9.3f}{found[-1]:7.2f}{their_small / small:7.2f}"
                )
                print(f"{name[6:]:<40}{times}  {calls[1].text}", flush=True)
            if len(found) == options.calls or attempt == 11:
                break
        if found:
            ratios[name] = min(found)
        elif opyard.ops.samples.draw(name, 0, 0, 4)[0] in (name, None):
            untimed.append(name[6:])

    slow = [f"{name[6:]} {ratio:.2f}" for name, ratio in ratios.items() if ratio < 0.7]
    print(f"\nWith no large call: {' '.join(untimed) or 'none'}")
    print(f"Under 0.7x: {', '.join(slow) or 'none'}")
    if ratios:
        mean = statistics.geometric_mean(ratios.values())
        print(f"{len(ratios)} overloads, each by its slowest call: {mean:.2f}x PyTorch by geometric mean")


if __name__ == "__main__":
    main()
