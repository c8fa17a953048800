"""Usage: offered_calls.py [PLUGIN]. Times offered operators from PyTorch's Python, beside their peers."""

import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import opyard
import opyard.torch
import torch

TARGET_MICROSECONDS = 5
ROUNDS = 9
# An offered call, the same work as a Python custom_op, and the nearest built-in operator.
CASES = {
    "functional": ("offered.neg(x)", "custom.neg(x)", "aten.neg(x)"),
    "`Tensor!`": ("offered.copy(out, x)", "custom.copy(out, x)", "aten.copy_(out, x)"),
    "two results": ("offered.pair(x)", "custom.pair(x)", "aten.frexp(x)"),
    "two lists and an optional": (
        "offered.lists([x, out], [0, 1], x)",
        "custom.lists([x, out], [0, 1], x)",
        "aten.cat([x, out], 0)",
    ),
    "a float and a string": (
        "offered.options(x, 2.0, 'negated')",
        "custom.options(x, 2.0, 'negated')",
        "aten.leaky_relu(x, 2.0)",
    ),
    "a `Scalar`": ("offered.scalar(x, 2)", "custom.scalar(x, 2)", "aten.mul(x, 2)"),
    "a result of 4 MB": ("offered.neg(large)", "custom.neg(large)", "aten.neg(large)"),
}
MODES = {"default": torch.enable_grad, "no_grad": torch.no_grad, "inference_mode": torch.inference_mode}


def define_custom_ops() -> None:
    def copy(out: torch.Tensor, x: torch.Tensor) -> None:
        out.copy_(x)

    kernels: dict[str, Callable[..., object]] = {
        "neg": lambda x: -x,
        "copy": copy,
        "pair": lambda x: (-x, -x),
        "lists": lambda xs, picks, other: xs[picks[0]] + other,
        "options": lambda x, factor, mode: x * (-factor if mode == "negated" else factor),
        "scalar": lambda x, factor: x * factor,
    }
    for name, kernel in kernels.items():
        schema = str(opyard.find_operator(f"offered::{name}").schema).removeprefix(f"offered::{name}")
        written = ["out"] if kernel is copy else []
        schema = schema.replace("Tensor!", "Tensor(a!)")
        torch.library.custom_op(f"custom::{name}", kernel, mutates_args=written, schema=schema)


def microseconds(statements: list[tuple[str, Any]], names: dict[str, object]) -> list[float]:
    """The median for each statement in its mode. They take turns."""
    samples: list[list[float]] = [[] for _ in statements]
    for _ in range(ROUNDS):
        for (statement, mode), own in zip(statements, samples, strict=True):
            calls = 200 if "large" in statement else 5000
            with mode():
                own.append(timeit.timeit(f"torch.ops.{statement}", number=calls, globals=names) / calls * 1e6)
    return [statistics.median(own) for own in samples]


def main(plugin: str = "build/benchmarks/libopyard_offered.so") -> None:
    torch.set_num_threads(1)
    opyard.set_num_threads(1)
    opyard.load_plugin(plugin)
    opyard.torch.offer("offered")
    define_custom_ops()
    names = {"torch": torch, "x": torch.rand(4), "out": torch.rand(4), "large": torch.rand(1 << 20)}
    print(f"| Case | {' | '.join(MODES)} | custom_op | built-in | Under {TARGET_MICROSECONDS} µs |")
    print("|-" * 7 + "|")
    for case, (offered, custom, built_in) in CASES.items():
        torch.testing.assert_close(*(eval(f"torch.ops.{call}", names) for call in (offered, custom)))
        peers = [(custom, torch.enable_grad), (built_in, torch.enable_grad)]
        figures = microseconds([(offered, mode) for mode in MODES.values()] + peers, names)
        is_met = max(figures[: len(MODES)]) < TARGET_MICROSECONDS
        verdict = "" if "large" in offered else "yes" if is_met else "no"
        print(f"| {case} | {' | '.join(f'{figure:.1f}' for figure in figures)} | {verdict} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
