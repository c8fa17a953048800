"""The tables of `scripts/bench --compile`: load_inline beside its peers', and a hundred edits."""

import json
import os
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any

from formatting import markdown, three_digits, with_unit
from rows import TITLES, System
from sampling import run

EDITS = 100
TARGETS = {"cold": 2.0, "cached": 0.02}


def pythons(build: Path, alone: bool) -> dict[System, Path]:
    """The interpreter of each system that is installed."""
    found: dict[System, Path] = {
        system: Path(path)
        for system, path in json.loads((build / "benchmarks/pythons.json").read_text()).items()
    }
    named = re.search(
        r"^OPYARD_BENCH_TVM_FFI:\w+=(.+)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE
    )
    if named:
        found["tvm_ffi"] = Path(named[1], "bin/python")
    return {"opyard": found["opyard"]} if alone else found


def load_in_process(build: Path, system: System, python: Path, *arguments: str) -> dict[str, Any]:
    # The peers build with the ninja of their own environment.
    paths = {"PYTHONPATH": str(build / "python"), "PATH": f"{python.parent}:{os.environ['PATH']}"}
    # -P keeps the folders torch/ and tvm_ffi/ beside the script from being imported.
    script = Path(__file__).with_name("inline_loads.py")
    environment = os.environ | paths | {"CCACHE_DISABLE": "1"}
    answer = run(python, "-B", "-P", script, system, *arguments, env=environment).splitlines()[-1]
    return dict(json.loads(answer))


def load_times(build: Path, systems: dict[System, Path], rounds: int) -> str:
    """Each load is the first of a new process."""
    times: dict[tuple[str, System], list[float]] = {}
    for _ in range(rounds):
        for system, python in systems.items():
            with tempfile.TemporaryDirectory() as cache:
                for case in TARGETS:
                    times.setdefault((case, system), []).append(
                        load_in_process(build, system, python, cache)["time"]
                    )
    body = []
    for case, target in TARGETS.items():
        ours, *peers = (statistics.median(times[case, system]) for system in systems)
        cells = [f"{with_unit(time, 'time')} ({three_digits(time / ours)}x)" for time in peers]
        verdict = "met" if ours < target else "SHORT"
        body.append([case, with_unit(ours, "time"), *cells, f"under {with_unit(target, 'time')}", verdict])
    head = ["`load_inline`", *(TITLES[system] for system in systems), "target", ""]
    return markdown(head, "<" + ">" * len(systems) + "<<", body)


def growth(build: Path, python: Path) -> str:
    with tempfile.TemporaryDirectory() as cache:
        held = load_in_process(build, "opyard", python, cache, str(EDITS))
    body = [
        [when, f"{figures['memory'] // 1000:,} kB", str(figures["descriptors"]), str(figures["mappings"])]
        for when, figures in held.items()
    ]
    return markdown([f"{EDITS} edits", "resident memory", "descriptors", "mappings"], "<>>>", body)


def compile_table(build: Path, rounds: int, alone: bool) -> str:
    systems = pythons(build, alone)
    return f"{load_times(build, systems, rounds)}\n\n{growth(build, systems['opyard'])}"
