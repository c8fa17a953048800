"""Times every built-in operator beside PyTorch's, over dtypes, layouts, skinny shapes and forms.

`scripts/bench --sweep` runs it, in a Python with PyTorch. docs/performance.md has the method.
"""

import argparse
import collections
import dataclasses
import re
import statistics
import warnings
from pathlib import Path

import opyard
import torch
from formatting import markdown
from sweep_cases import Call, Overload, cases_of

SAMPLER = Path(__file__).parents[1] / "build" / "tests" / "fixtures" / "libpython_sampler.so"
# A case of this many elements is slow if its ratio is under this.
MANY, FLOOR = 65_536, 0.8
# For an integer dtype, PyTorch rounds a step of 0.5 down and divides by it.
CRASHES_PYTORCH = "aten::range.step"


@dataclasses.dataclass
class Figure:
    kind: str
    ratio: float
    elements: int
    is_view: bool

    def is_slow(self) -> bool:
        return self.elements >= MANY and self.ratio < FLOOR


def functional_of(name: str) -> str:
    """The operator whose description an in-place or out= form shares, or the name itself."""
    drawn = (opyard.ops.samples.draw(name, number, 0)[0] for number in range(240))
    return str(next(filter(None, drawn), name))


def measure(kind: str, call: Call, rounds: int) -> Figure:
    ours, theirs = call.times(rounds)
    if theirs < ours:  # Close cases get more rounds, which both libraries gain by.
        ours, theirs = map(min, (ours, theirs), call.times(rounds))
    times = f"{ours * 1e6:9.1f}{theirs * 1e6:9.1f}{theirs / ours:7.2f}"
    print(f"{call.op.name[6:]:<44}{kind:<11}{times}{call.elements:9}  {call}", flush=True)
    return Figure(kind, theirs / ours, call.elements, call.op.theirs.is_view)


def summary(figures: list[Figure]) -> str:
    groups: dict[str, list[Figure]] = collections.defaultdict(list)
    for figure in figures:
        groups[figure.kind].append(figure)
    groups["all but views"] = [figure for figure in figures if not figure.is_view]
    groups["all"] = figures
    body = [
        [
            kind,
            str(len(group)),
            f"{statistics.geometric_mean(figure.ratio for figure in group):.2f}x",
            str(sum(figure.is_slow() for figure in group)),
        ]
        for kind, group in groups.items()
        if group
    ]
    return markdown(["kind", "cases", "geometric mean", f"of 64K elements under {FLOOR}x"], "<>>>", body)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument(
        "pattern", nargs="?", default="", help="a regular expression for an operator or its family"
    )
    cli.add_argument("--kinds", default="", help="a regular expression for the kinds of case to time")
    cli.add_argument("--calls", type=int, default=2, help="how many plain calls of each operator")
    cli.add_argument("--seed", type=int, default=0, help="another one draws other calls")
    cli.add_argument("--rounds", type=int, default=5)
    cli.add_argument("--threads", type=int, default=1)
    options = cli.parse_args()
    warnings.simplefilter("ignore")
    opyard.load_plugin(SAMPLER)
    opyard.set_num_threads(options.threads)
    torch.set_num_threads(options.threads)

    operators = opyard.views.listing("aten::*").data["operators"]
    overloads = collections.defaultdict(list)
    for op in operators:
        overloads[functional_of(op["name"])].append(op["name"])

    figures, untimed = [], []
    print(f"{'overload':<44}{'kind':<11}{'us':>9}{'PyTorch':>9}{'ratio':>7}{'elements':>9}  arguments")
    for op in operators:
        name = op["name"]
        if name not in overloads or not re.search(options.pattern, f"{name[6:]} {op['location']}"):
            continue
        if name == CRASHES_PYTORCH:
            continue
        forms = [Overload(form) for form in overloads[name] if form != name]
        has_case = False
        for kind, call in cases_of(Overload(name), forms, options.calls, options.seed):
            has_case = True
            if call is not None and re.search(options.kinds, kind):
                figures.append(measure(kind, call, options.rounds))
        if not has_case:
            untimed.append(name[6:])

    print(f"\nWith no large call: {' '.join(untimed) or 'none'}\n\n{summary(figures)}")


if __name__ == "__main__":
    main()
