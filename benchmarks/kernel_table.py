"""Times the built-in kernels beside PyTorch's, on one and two threads."""

import json
import math
import os
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from formatting import markdown, three_digits, with_unit
from rows import TITLES, System
from sampling import SECONDS_IN, MeasurementError, run

THREADS = (1, 2)
SECONDS_A_SAMPLE = 0.05
# The targets, and the fewest elements of a case that they cover.
MEAN_RATIO, LOWEST_RATIO, LARGE = 1.2, 0.8, 65536


class Case(NamedTuple):
    name: str
    elements: int


Times = dict[Case, dict[tuple[System, int], list[float]]]


def measure(programs: dict[System, Path], pattern: str, rounds: int) -> Times:
    """A process runs one family of cases, and the systems take turns."""
    listed = run(programs["opyard"], "--benchmark_list_tests").split()
    families: defaultdict[str, list[str]] = defaultdict(list)
    for name in listed:
        if re.search(pattern, name):
            families[name.split("/")[0]].append(name)
    if not families:
        known = ", ".join(dict.fromkeys(name.split("/")[0] for name in listed))
        raise MeasurementError(f"no case matches. There are: {known}")

    times: Times = defaultdict(lambda: defaultdict(list))
    checksums: dict[Case, float] = {}
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for names in families.values():
            for threads in THREADS:
                for system, program in programs.items():
                    for case, seconds, checksum in sample(program, names, threads):
                        if not math.isclose(checksum, checksums.setdefault(case, checksum), rel_tol=1e-3):
                            raise MeasurementError(f"{case.name}: {TITLES[system]} gives another result")
                        times[case][system, threads].append(seconds)
    return times


def sample(program: Path, names: list[str], threads: int) -> Iterator[tuple[Case, float, float]]:
    flags = f"--benchmark_filter=^({'|'.join(names)})$", f"--benchmark_min_time={SECONDS_A_SAMPLE}"
    environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
    for report in json.loads(run(program, *flags, "--benchmark_format=json", env=environment))["benchmarks"]:
        case = Case(report["name"].removesuffix("/real_time"), int(report["elements"]))
        yield case, report["real_time"] * SECONDS_IN[report["time_unit"]], report["checksum"]


def verdicts(ratios: dict[str, float]) -> Iterator[str]:
    mean = statistics.geometric_mean(ratios.values())
    short = [name for name, ratio in ratios.items() if ratio < LOWEST_RATIO]
    yield f"\nOver the {len(ratios)} ratios of 64K elements and more:"
    yield f"- Geometric mean {mean:.2f}x, against {MEAN_RATIO}x: {'met' if mean >= MEAN_RATIO else 'SHORT'}"
    yield f"- Lowest {min(ratios.values()):.2f}x, against {LOWEST_RATIO}x: " + (
        f"SHORT in {'; '.join(short)}" if short else "met"
    )


def kernel_table(build: Path, pattern: str, rounds: int, alone: bool) -> str:
    programs: dict[System, Path] = {"opyard": build / "benchmarks" / "opyard_kernel_bench"}
    peer = build / "benchmarks" / "torch_kernel_bench"
    if peer.exists() and not alone:
        programs["torch"] = peer

    body: list[list[str]] = []
    ratios: dict[str, float] = {}
    for case, samples in measure(programs, pattern, rounds).items():
        body.append([case.name])
        for threads in THREADS:
            medians = [statistics.median(samples[system, threads]) for system in programs]
            body[-1] += [with_unit(seconds, "time") for seconds in medians]
            if "torch" in programs:
                body[-1].append(f"{three_digits(medians[1] / medians[0])}x")
                if case.elements >= LARGE:
                    ratios[f"{case.name} on {threads}"] = medians[1] / medians[0]

    beside = [TITLES["torch"], "ratio"] if "torch" in programs else []
    head = ["case", "1 thread", *beside, "2 threads", *beside]
    return "\n".join(
        [markdown(head, "<" + ">" * (len(head) - 1), body), *(verdicts(ratios) if ratios else [])]
    )
