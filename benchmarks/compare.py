"""Times opyard beside PyTorch and tvm-ffi, and prints one table. docs/performance.md gives the method."""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from compile_table import compile_table
from formatting import markdown, three_digits, with_unit
from kernel_table import kernel_table
from rows import ROWS, TITLES, Figure, Row, System, Target
from sampling import MeasurementError, measure

BUILD = Path(__file__).resolve().parent.parent / "build"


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
    head = ["case", "", *(TITLES[system] for system in systems), "target", "ratio", ""]
    alignments = "<<" + ">" * len(systems) + "<><"
    body = [line for row in rows for line in row_lines(row, systems, medians)]
    return markdown(head, alignments, body)


def dispatch_table(pattern: str, rounds: int, alone: bool) -> str:
    cases = {case for row in ROWS if re.search(pattern, row.case) for case in row.cases()}
    if not cases:
        known = ", ".join(dict.fromkeys(row.case for row in ROWS))
        raise MeasurementError(f"no case matches. There are: {known}")
    rows = [row for row in ROWS if row.case in cases]
    medians = measure(
        BUILD,
        systems=["opyard"] if alone else TITLES,
        cases=list(dict.fromkeys(row.case for row in rows)),
        rounds=rounds,
    )
    measured = {figure.system for figure in medians}
    return table(rows, [system for system in TITLES if system in measured], medians)


def main() -> None:
    cli = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    cli.add_argument(
        "filter", nargs="?", default="", help="a regular expression: only the cases that it finds"
    )
    cli.add_argument("--kernels", action="store_true", help="time the built-in kernels, not the dispatcher")
    cli.add_argument("--choices", action="store_true", help="hold saved choices against the better kernel")
    cli.add_argument("--compile", action="store_true", help="time load_inline, not the dispatcher")
    cli.add_argument("--rounds", type=int, help="samples of each figure (9, or 5 of a part of the cases)")
    cli.add_argument("--alone", action="store_true", help="leave out the peers")
    options = cli.parse_args()

    rounds = options.rounds or (5 if options.filter or options.kernels or options.compile else 9)
    try:
        if options.kernels:
            print(kernel_table(BUILD, options.filter, rounds, options.alone))
        elif options.choices:
            subprocess.run([BUILD / "benchmarks/opyard_choice_bench"], check=True)
        elif options.compile:
            print(compile_table(BUILD, rounds, options.alone))
        else:
            print(dispatch_table(options.filter, rounds, options.alone))
    except re.error as error:
        cli.error(f"the filter is no regular expression: {error}")
    except MeasurementError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
