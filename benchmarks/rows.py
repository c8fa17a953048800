"""The rows of the benchmark's table, and the targets that opyard is held to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

System = Literal["opyard", "torch", "tvm_ffi"]
Quantity = Literal["time", "memory", "rate"]  # In seconds, bytes and calls a second.

TITLES: dict[System, str] = {"opyard": "opyard", "torch": "PyTorch", "tvm_ffi": "tvm-ffi"}


class Figure(NamedTuple):
    """One measured number."""

    case: str
    system: System = "opyard"
    quantity: Quantity = "time"


@dataclass(frozen=True)
class Target:
    """A bound on a figure, on its ratio to another, or on what it adds to another."""

    text: str
    figure: Figure
    per: Figure | None = None
    beyond: Figure | None = None
    at_least: float = 0
    at_most: float = float("inf")

    def value(self, medians: Mapping[Figure, float]) -> float | None:
        """None when a figure is missing, as for a peer that is not installed."""
        value = medians.get(self.figure)
        divisor = medians.get(self.per) if self.per else 1
        base = medians.get(self.beyond) if self.beyond else 0
        return None if value is None or divisor is None or base is None else (value - base) / divisor

    def is_met_by(self, value: float) -> bool:
        return self.at_least <= value <= self.at_most


@dataclass(frozen=True)
class Row:
    case: str
    title: str
    targets: tuple[Target, ...] = ()
    quantity: Quantity = "time"

    def cases(self) -> list[str]:
        """Its own case, and those that its targets compare it with."""
        figures = (
            one for target in self.targets for one in (target.figure, target.per, target.beyond) if one
        )
        return [self.case, *(figure.case for figure in figures)]


def faster(case: str, times: float, peer: System = "torch", peer_case: str | None = None) -> Target:
    text = f"{times:g}x faster than {TITLES[peer]}" if times > 1 else f"as fast as {TITLES[peer]}"
    return Target(text, Figure(peer_case or case, peer), per=Figure(case), at_least=times)


def within(case: str, times: float, other: str) -> Target:
    return Target(f"within {times:g}x of {other}", Figure(case), per=Figure(other), at_most=times)


def under(case: str, text: str, limit: float, quantity: Quantity = "time") -> Target:
    return Target(f"under {text}", Figure(case, quantity=quantity), at_most=limit)


def choosing(case: str, plain: str) -> Target:
    return Target(f"under 15 ns more than {plain}", Figure(case), beyond=Figure(plain), at_most=15e-9)


def scales(case: str, times: float, one_thread: str) -> Target:
    rate, single = (Figure(name, quantity="rate") for name in (case, one_thread))
    return Target(f"{times:g}x {one_thread}", rate, per=single, at_least=times)


QUANTIZED = Target(
    "1.5x faster than float_linear", Figure("float_linear"), per=Figure("quantized_linear"), at_least=1.5
)
FUSION = Target("2x faster than eager_chain", Figure("eager_chain"), per=Figure("lazy_chain"), at_least=2)

ROWS = (
    Row("indirect", "bare indirect call"),
    Row("unboxed", "unboxed call", (faster("unboxed", 7.5), within("unboxed", 2.5, "indirect"))),
    Row("function", "the same, kernel given as a pointer"),
    Row("indirect_twice", "one indirect call within another"),
    Row("redispatch", "through one redispatching layer", (faster("redispatch", 4.5),)),
    Row("boxed", "boxed call, packing included", (faster("boxed", 7), faster("boxed", 1.3, "tvm_ffi"))),
    Row("c_plugin", "the same, into a C plugin", (within("c_plugin", 1.5, "boxed"),)),
    Row("stable", "the same, into a library on PyTorch's stable ABI", (faster("stable", 2),)),
    Row("stable_typed", "that kernel through a typed handle", (faster("stable_typed", 2),)),
    Row("lookup", "look-up by name, then boxed", (faster("lookup", 5),)),
    Row("fallback", "unboxed through a boxed fallback", (faster("fallback", 4),)),
    Row("next", "unboxed through a predicate and Next", (within("next", 3.5, "unboxed"),)),
    Row("picked", "unboxed call of a kernel that a scope picks", (choosing("picked", "unboxed"),)),
    Row("chosen", "the same, by saved choices, over 64 shapes", (choosing("chosen", "unboxed"),)),
    Row("chosen_boxed", "the same, boxed", (choosing("chosen_boxed", "boxed"),)),
    Row("profiled", "unboxed under the profiler", (under("profiled", "100 ns", 100e-9),)),
    Row("add", "add of one element", (faster("add", 14),)),
    Row("add_default", "the same, outside inference mode", (faster("add", 14, peer_case="add_default"),)),
    Row("view", "view", (faster("view", 5),)),
    Row("view_default", "the same, outside inference mode", (faster("view", 5, peer_case="view_default"),)),
    Row("chain", "forward and backward, 100 small operators", (faster("chain", 6),)),
    Row("chain_one_thread", "such chains from one thread, with a plugin loaded", quantity="rate"),
    Row(
        "chain_two_threads",
        "the same from two threads",
        (scales("chain_two_threads", 1.8, "chain_one_thread"),),
        "rate",
    ),
    Row("training", "a training step of the example's network", (faster("training", 1),)),
    Row("python_add", "add of one element, from Python", (faster("python_add", 5),)),
    Row("python_handle", "the same, through a kept handle", (faster("python_handle", 5),)),
    Row("sparse_mm", "sparse by dense mm, 1% dense", (faster("sparse_mm", 1),)),
    Row("float_linear", "linear in float32"),
    Row("quantized_linear", "the same in 8 bits", (QUANTIZED,)),
    Row("eager_chain", "eight element-wise operators on 16M elements"),
    Row("lazy_chain", "the same, on Lazy", (FUSION,)),
    Row("one_thread", "calls from one thread", quantity="rate"),
    Row("two_threads", "calls from two threads", (scales("two_threads", 1.9, "one_thread"),), "rate"),
    Row("bare_one_thread", "indirect calls from one thread", quantity="rate"),
    Row("bare_two_threads", "indirect calls from two threads", quantity="rate"),
    Row("registration", "define, register, remove", (faster("registration", 5),)),
    Row("operators_10k", "register 10,000 operators"),
    Row("operators_10k", "their resident memory", quantity="memory"),
    Row(
        "operators_100k",
        "register 100,000 operators",
        (under("operators_100k", "2 s", 2), within("operators_100k", 10, "operators_10k")),
    ),
    Row(
        "operators_100k",
        "their resident memory",
        (under("operators_100k", "200 MB", 200e6, "memory"),),
        "memory",
    ),
    Row("load", "load a one-operator plugin", (under("load", "1 ms", 1e-3),)),
    Row("backend", "add a backend to 4,000 operators", (under("backend", "20 ms", 20e-3),)),
    Row("start_up", "a process that calls add once", (faster("start_up", 20),)),
    Row("start_up", "its peak resident memory", (under("start_up", "25 MB", 25e6, "memory"),), "memory"),
    Row("nms", "call_op of torchvision's nms", (under("nms", "50 ms", 50e-3),)),
    Row("nms", "its peak resident memory", (under("nms", "40 MB", 40e6, "memory"),), "memory"),
    Row("compile", "compile a one-operator plugin", (faster("compile", 4),)),
    Row("size", "libopyard, stripped", (under("size", "1 MB", 1e6, "memory"),), "memory"),
)
