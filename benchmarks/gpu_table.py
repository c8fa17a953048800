"""Times the CUDA kernels beside PyTorch's, and prints one table. docs/cuda.md gives the method."""

import argparse
import json
import math
import statistics
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from formatting import markdown, three_digits, with_unit
from sampling import MeasurementError, run

# Each group's least ratio: to the bandwidth of a copy for the first, and to PyTorch's speed for the others.
AIMS = {"streaming": 0.85, "library": 0.95, "launch": 2.0}


@dataclass
class Case:
    group: str
    name: str
    traffic: float
    checksum: float
    samples: defaultdict[Path, list[float]] = field(default_factory=lambda: defaultdict(list))

    def seconds(self, program: Path) -> float:
        return statistics.median(self.samples[program])


def measure(programs: list[Path], device: str, pattern: str, rounds: int) -> list[Case]:
    cases: dict[tuple[str, str], Case] = {}
    for program in programs * rounds:
        for report in map(json.loads, run(program, device, pattern).splitlines()):
            group, name, checksum = report["group"], report["name"], report["checksum"]
            case = cases.setdefault((group, name), Case(group, name, report["bytes"], checksum))
            if not math.isclose(checksum, case.checksum, rel_tol=0.02, abs_tol=1e-4):
                raise MeasurementError(f"{name}: {program.name} gives {checksum}, and not {case.checksum}")
            case.samples[program].append(report["seconds"])
    if not cases:
        raise MeasurementError("no case matches")
    return list(cases.values())


def table(cases: list[Case], programs: list[Path]) -> str:
    own, *peers = programs
    copies = [
        case.traffic / case.seconds(each) for case in cases if case.group == "copy" for each in programs
    ]
    body = []
    for case in cases:
        seconds = case.seconds(own)
        speed = case.seconds(peers[0]) / seconds if peers else None
        share = case.traffic / seconds / max(copies) if case.traffic and copies else None
        aim, reached = AIMS.get(case.group), share if case.group == "streaming" else speed
        body.append(
            [
                f"{case.group}/{case.name}",
                with_unit(seconds, "time"),
                with_unit(case.seconds(peers[0]), "time") if peers else "",
                f"{three_digits(speed)}x" if speed else "",
                f"{share:.0%}" if share else "",
                "" if not aim else "not measured" if not reached else "met" if reached >= aim else "SHORT",
            ]
        )
    lines = [markdown(["case", "opyard", "PyTorch", "ratio", "of a copy", "aim"], "<>>>><", body)]
    if copies:
        lines.append(f"\nThe fastest copy moves {max(copies) / 1e9:.0f} GB/s, read and written.")
    return "\n".join(lines)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("programs", nargs="+", type=Path, help="opyard's, and then PyTorch's if there is one")
    cli.add_argument("--device", default="cuda")
    cli.add_argument("--filter", default="", help="a regular expression: only the cases that it finds")
    cli.add_argument("--rounds", type=int, default=3)
    options = cli.parse_args()
    try:
        print(
            table(measure(options.programs, options.device, options.filter, options.rounds), options.programs)
        )
    except MeasurementError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
