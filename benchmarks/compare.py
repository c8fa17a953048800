"""Times opyard beside PyTorch and tvm-ffi, and prints one table. docs/performance.md gives the method."""

import argparse
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from rows import ROWS, TITLES, Figure, Quantity, Row, System, Target
from sampling import MeasurementError, measure

BUILD = Path(__file__).resolve().parent.parent / "build"
UNITS: dict[Quantity, dict[str, float]] = {
    "time": {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9},
    "memory": {"MB": 1e6, "kB": 1e3},
    "rate": {"M/s": 1e6},
}


def three_digits(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def with_unit(value: float, quantity: Quantity) -> str:
    units = UNITS[quantity]
    unit = next((unit for unit, size in units.items() if value >= size), list(units)[-1])
    return f"{three_digits(value / units[unit])} {unit}"


def target_cells(target: Target, medians: Mapping[Figure, float]) -> list[str]:
    value = target.value(medians)
    if value is None:
        return [target.text, "", "not measured"]
    ratio = f"{three_digits(value)}x" if target.per else ""
    return [target.text, ratio, "met" if target.is_met_by(value) else "SHORT"]


def row_lines(row: Row, systems: list[System], medians: Mapping[Figure, float]) -> Iterator[list[str]]:
    """One line for each target. The first also has the figures."""
    values = (medians.get(Figure(row.case, system, row.quantity)) for system in systems)
    cells = [
        row.case,
        row.title,
        *("" if value is None else with_unit(value, row.quantity) for value in values),
    ]
    for verdict in [target_cells(target, medians) for target in row.targets] or [["", "", ""]]:
        yield cells + verdict
        cells = [""] * len(cells)


def table(rows: list[Row], systems: list[System], medians: Mapping[Figure, float]) -> str:
    """Markdown, aligned so that it also reads in a terminal."""
    head = ["case", "", *(TITLES[system] for system in systems), "target", "ratio", ""]
    alignments = ["<", "<", *(">" for _ in systems), "<", ">", "<"]
    body = [line for row in rows for line in row_lines(row, systems, medians)]
    widths = [max(3, *map(len, column)) for column in zip(head, *body, strict=True)]
    columns = list(zip(alignments, widths, strict=True))
    rule = ["-" * (width - 1) + (":" if alignment == ">" else "-") for alignment, width in columns]
    template = "| " + " | ".join(f"{{:{alignment}{width}}}" for alignment, width in columns) + " |"
    return "\n".join(template.format(*line) for line in [head, rule, *body])


def main() -> None:
    cli = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    cli.add_argument("filter", nargs="?", help="a regular expression: only the cases that it finds")
    cli.add_argument("--rounds", type=int, help="samples of each figure (9, or 5 with a filter)")
    cli.add_argument("--alone", action="store_true", help="leave out the peers")
    options = cli.parse_args()

    try:
        rows = [row for row in ROWS if re.search(options.filter or "", row.case)]
    except re.error as error:
        cli.error(f"the filter is no regular expression: {error}")
    if not rows:
        cli.error(f"no case matches. There are: {', '.join(dict.fromkeys(row.case for row in ROWS))}")
    cases = {case for row in rows for case in row.cases()}
    rows = [row for row in ROWS if row.case in cases]

    try:
        medians = measure(
            BUILD,
            systems=["opyard"] if options.alone else TITLES,
            cases=list(dict.fromkeys(row.case for row in rows)),
            rounds=options.rounds or (5 if options.filter else 9),
        )
    except MeasurementError as error:
        sys.exit(str(error))
    measured = {figure.system for figure in medians}
    print(table(rows, [system for system in TITLES if system in measured], medians))


if __name__ == "__main__":
    main()
