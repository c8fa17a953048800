"""Takes the measurements: each sample in a fresh process, the systems in turn."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from rows import Figure, Quantity, System

Sample = dict[Quantity, float]

SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
SECONDS_A_SAMPLE = 0.1
# These take seconds a sample, over which noise averages out.
SLOW_CASES = {"compile", "operators_100k"}
SLOW_ROUNDS = 3
TORCHVISION = "wheels/torchvision/_C_stable.so"
PYTHON_CASES = ["python_add", "python_handle"]


class MeasurementError(Exception):
    pass


@dataclass(frozen=True)
class Probe:
    case: str
    system: System
    sample: Callable[[], Sample]


def run(*command: str | Path, cwd: str | None = None, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise MeasurementError(
            f"{shlex.join(map(str, command))} ended with {done.returncode}:\n{done.stderr}"
        )
    return done.stdout


def run_case(program: Path, case: str) -> Sample:
    flags = f"--benchmark_filter=^{case}(/|$)", f"--benchmark_min_time={SECONDS_A_SAMPLE}"
    [report] = json.loads(run(program, *flags, "--benchmark_format=json"))["benchmarks"]
    if report.get("error_occurred"):
        raise MeasurementError(f"{program.name} {case}: {report['error_message']}")
    sample: Sample = {"time": report["real_time"] * SECONDS_IN[report["time_unit"]]}
    counters: tuple[Quantity, ...] = "memory", "rate"
    return sample | {counter: report[counter] for counter in counters if counter in report}


def compile_plugin(build: Path, system: System) -> Sample:
    """Runs the build's own command, which the compilation database records without ccache."""
    database = json.loads((build / "compile_commands.json").read_text())
    [entry] = (entry for entry in database if f"/{system}_one_operator.dir/" in entry["command"])
    command = shlex.split(entry["command"])
    with tempfile.NamedTemporaryFile() as output:
        command[command.index("-o") + 1] = output.name
        start = time.perf_counter()
        run(*command, cwd=entry["directory"])
        return {"time": time.perf_counter() - start}


def start_up(program: Path) -> Sample:
    start = time.perf_counter()
    status = run(program)
    seconds = time.perf_counter() - start
    [peak] = (line.split()[1] for line in status.splitlines() if line.startswith("VmHWM:"))
    return {"time": seconds, "memory": int(peak) * 1024}


def hosted_nms(build: Path) -> Sample:
    """Of 1,000 random boxes, in .npy files."""
    call_op = build / "bin" / "call_op"
    with tempfile.TemporaryDirectory() as folder:
        run(call_op, "rand", "[1000, 4]", "--out", "boxes.npy", cwd=folder)
        run(call_op, "add", "boxes.npy", "[0, 0, 1, 1]", "--out", "boxes.npy", cwd=folder)
        run(call_op, "rand", "[1000]", "--out", "scores.npy", cwd=folder)
        call = "--plugin", build / TORCHVISION, "torchvision::nms", "boxes.npy", "scores.npy", "0.5"
        start = time.perf_counter()
        peak = run(
            "time", "--format=%M", "--output=/dev/stdout", "--append", call_op, *call, cwd=folder
        ).split()[-1]
        return {"time": time.perf_counter() - start, "memory": int(peak) * 1024}


def stripped_size(library: Path) -> Sample:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, library.name)
        run("strip", "-o", copy, library)
        return {"memory": copy.stat().st_size}


def call_from_python(build: Path, interpreter: str, system: System, case: str) -> Sample:
    # -P: benchmarks/torch/ and benchmarks/opyard/ are no packages.
    command = interpreter, "-B", "-P", Path(__file__).with_name("python_calls.py"), system, case
    return {"time": float(run(*command, env=os.environ | {"PYTHONPATH": str(build / "python")}))}


def python_probes_of(build: Path, system: System) -> list[Probe]:
    interpreter = json.loads((build / "benchmarks" / "pythons.json").read_text()).get(system)
    cases = PYTHON_CASES if interpreter else []
    return [
        Probe(case, system, partial(call_from_python, build, interpreter, system, case)) for case in cases
    ]


def probes_of(build: Path, system: System) -> list[Probe]:
    """Whatever can be measured of a system: nothing, if its program was not built."""
    program = build / "benchmarks" / f"{system}_bench"
    if not program.exists():
        return []
    cases = (name.split("/")[0] for name in run(program, "--benchmark_list_tests").split())
    probes = [Probe(case, system, partial(run_case, program, case)) for case in cases]
    probes.append(Probe("compile", system, partial(compile_plugin, build, system)))
    if system != "tvm_ffi":
        probes.append(Probe("start_up", system, partial(start_up, program.with_name(f"{system}_start_up"))))
    if system == "opyard":
        probes.append(Probe("size", system, partial(stripped_size, build / "lib" / "libopyard.so")))
        probes.append(Probe("nms", system, partial(hosted_nms, build)))
    return probes


def measure(build: Path, systems: Iterable[System], cases: list[str], rounds: int) -> dict[Figure, float]:
    """The median of each figure. The samples that a ratio compares are taken one after the other."""
    available = [
        probe for system in systems for probe in probes_of(build, system) + python_probes_of(build, system)
    ]
    probes = [probe for case in cases for probe in available if probe.case == case]
    samples: defaultdict[Figure, list[float]] = defaultdict(list)
    for number in range(rounds):
        print(f"round {number + 1} of {rounds}", file=sys.stderr)
        for probe in probes:
            if probe.case in SLOW_CASES and number >= SLOW_ROUNDS:
                continue
            for quantity, value in probe.sample().items():
                samples[Figure(probe.case, probe.system, quantity)].append(value)
    return {figure: statistics.median(values) for figure, values in samples.items()}
