#!/usr/bin/env python3
"""Usage: tidy.py SOURCE..., from the top folder, once scripts/lint has configured build/.

Runs clang-tidy, which sees a header through the sources that include it. Sources that the build compiles as a
batch are checked as one too. Their texts are joined, since some checks pass over whatever is included.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WORK = Path("build/lint").resolve()
TORCH_HEADERS = list(Path("build/torch-venv").resolve().glob("lib/*/site-packages/torch/include"))
# A precompiled header halves the time, and needs the same options for every source.
SHARED_OPTIONS = "-std=c++20 -O2 -DNDEBUG -fPIC -fopenmp -fvisibility=hidden -fvisibility-inlines-hidden"
GCC_ONLY = re.compile(
    r" -fno-(gnu-unique|math-errno)| -Wshadow=local| --param=\S+| -include \S*cmake_pch.hxx"
)

Entry = dict[str, str]


def build_entries() -> list[Entry]:
    """Clang refuses nvcc's options, so it sees a .cu file as the emulator's build does."""
    entries = json.loads(Path("build/compile_commands.json").read_text())
    return [e | {"command": GCC_ONLY.sub("", e["command"])} for e in entries if "nvcc " not in e["command"]]


def sources_of(entry: Entry) -> list[Path]:
    file = Path(entry["file"])
    if file.parent.name != "Unity":
        return [file]
    return [Path(name).resolve() for name in re.findall(r'#include "(.*)"', file.read_text())]


def write_batch(name: str, sources: list[Path]) -> Path:
    """It lies beside a copy of the settings of its sources' top folder."""
    top = Path(sources[0].relative_to(Path.cwd()).parts[0])
    (WORK / top).mkdir(exist_ok=True)
    if (top / ".clang-tidy").exists():
        shutil.copy(top / ".clang-tidy", WORK / top)
    (WORK / top / name).write_text("".join(source.read_text() for source in sources))
    return WORK / top / name


def write_units(wanted: set[Path]) -> dict[Path, list[Path]]:
    """The files to check, each with the sources whose text it has. Their commands go to WORK."""
    units: dict[Path, list[Path]] = {}
    entries, left = [], set(wanted)
    for entry in build_entries():
        sources = [source for source in sources_of(entry) if source in left]
        left.difference_update(sources)
        if sources:
            unit = sources[0] if len(sources) == 1 else write_batch(f"batch_{len(units)}.cpp", sources)
            units[unit] = sources
            folders = "".join(f" -iquote {folder}" for folder in sorted({s.parent for s in sources}))
            command = entry["command"].replace(f"-c {entry['file']}", f"-c {unit}") + folders
            entry = entry | {"file": str(unit), "command": command}
        entries.append(entry)
    (WORK / "compile_commands.json").write_text(json.dumps(entries))

    # For a source that is not built here, clang-tidy borrows the command of a neighbour.
    for source in sorted(left):
        name = str(source.relative_to(Path.cwd()))
        if name.startswith("benchmarks/") or "cuda" in name:
            print(f"Passing over {name}: it needs a peer, CUDA or nvcc.")
        elif source.name == "stable_library.cpp" and not TORCH_HEADERS:
            print(f"Passing over {name}: it needs the PyTorch that scripts/test-torch installs.")
        else:
            units[source] = [source]
    return units


def place_in(sources: list[Path], line: int) -> str:
    """The source and line of a line of their joined text."""
    for source in sources:
        length = source.read_text().count("\n")
        if line <= length:
            break
        line -= length
    return f"{source}:{line}"


def passes(unit: Path, sources: list[Path]) -> bool:
    # Every compiler has __COUNTER__, which the registration macros and Catch2's use.
    options = ["-Wno-c2y-extensions"]
    if unit.suffix != ".c":
        options += [*SHARED_OPTIONS.split(), "-include-pch", str(WORK / "prefix.pch")]
        # omp.h is that of Clang 19, which builds the fuzzers: Debian installs only one version of it.
        options += [f"-idirafter{path}" for path in ("/usr/lib/llvm-19/lib/clang/19/include", *TORCH_HEADERS)]
    command = ["clang-tidy-22", "-p", str(WORK), "--quiet", *(f"--extra-arg={word}" for word in options)]
    if len(sources) > 1:
        command.append("--checks=-readability-duplicate-include")  # clang-format finds those of one source.
    result = subprocess.run([*command, unit], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    report = re.sub(rf"{re.escape(str(unit))}:(\d+)", lambda at: place_in(sources, int(at[1])), result.stdout)
    print(report, end="", flush=True)
    return result.returncode == 0


def main() -> None:
    WORK.mkdir(exist_ok=True)
    precompile = ["-fpch-instantiate-templates", "-x", "c++-header", "cmake/standard_headers.h"]
    subprocess.run(
        ["clang++-22", *SHARED_OPTIONS.split(), *precompile, "-o", WORK / "prefix.pch"], check=True
    )
    units = write_units({Path(name).resolve() for name in sys.argv[1:]})
    longest_first = sorted(units, key=lambda unit: -unit.stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, units[unit]), longest_first))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
