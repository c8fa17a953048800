#!/usr/bin/env python3
"""Usage: check_layout.py [ROOT]

Holds the #include lines of a source tree against the table of folders in docs/architecture.md.
Prints each that breaks a rule, and exits with 1 if there is one.
"""

import graphlib
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include those in earlier rows, and those in its own row as long as that makes no cycle.
ROWS = [
    ["include"],
    ["core"],
    ["support"],
    ["kernels/toolkit"],
    ["layers"],
    ["kernels/plans"],
    ["kernels/api", "kernels/composite", "kernels/derivatives", "kernels/cpu", "kernels/cuda"],
    ["graph"],
    ["inspect"],
    ["plugins", "examples"],
    ["tools", "python"],
]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
ON_PUBLIC_HEADERS = ("plugins", "examples")
CORE_AND_ITS_TESTS = ("core/", "tests/core/", "tests/fuzz/")

# A public header needs the folder that defines what it declares. Those not listed need only core/.
DEFINED_IN = {
    "kernels/toolkit": ("opyard/kernel.h", "opyard/kernel/", "opyard/ops/resources.h"),
    "layers": ("opyard/layers/", "opyard/choices.h", "opyard/ops/random.h", "opyard/safetensors.h"),
    "kernels/api": (
        "opyard/opyard.h",
        "opyard/aten/",
        "opyard/ops/arithmetic.h",
        "opyard/ops/literal.h",
        "opyard/cuda.h",
    ),
    "inspect": ("opyard/check_op.h", "opyard/views.h", "opyard/views/"),
}

# These change with every operator. kernels/api/ has the members of Tensor, and so needs them.
UMBRELLAS = ("include/opyard/opyard.h", "include/opyard/aten/functions.h")
MAY_USE_UMBRELLAS = ("include", "kernels/api", "examples")

SUFFIXES = {".h", ".inc", ".c", ".cpp", ".cu", ".in"}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')


def folder_of(path: str) -> str | None:
    return next((folder for folder in ROW_OF if path.startswith(folder + "/")), None)


def sources(root: Path) -> Iterator[str]:
    for top in sorted({folder.split("/")[0] for folder in ROW_OF} | {"benchmarks", "tests"}):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in SUFFIXES and path.is_file():
                yield path.relative_to(root).as_posix()


def resolve(root: Path, source: str, name: str) -> str | None:
    """The file of the tree that `source` means, which for a generated header does not exist."""
    if name.startswith("opyard/"):
        return "include/" + name
    for base in (Path(source).parent, source.split("/")[0], ""):
        path = os.path.normpath(Path(base, name))
        if (root / path).is_file():
            return path
    return None


def fault_of(source: str, header: str) -> str | None:
    if header.startswith("core/") and not source.startswith(CORE_AND_ITS_TESTS):
        return "is private to core/"
    user = folder_of(source)
    if user is None:
        return None
    needed = folder_of(header)
    if needed is None:
        return "is in no folder of the table"
    if user in ON_PUBLIC_HEADERS and (needed not in (user, "include") or "/opyard/detail/" in header):
        return "is not a public header"
    if header in UMBRELLAS and user not in MAY_USE_UMBRELLAS:
        return "declares every operator. Include <opyard/aten/ops/NAME.h> for each that is called"
    if needed == "include" and user != "include":
        name = header.removeprefix("include/")
        needed = next((folder for folder, names in DEFINED_IN.items() if name.startswith(names)), "include")
    if ROW_OF[needed] > ROW_OF[user]:
        return f"needs {needed}/, which comes after {user}/"
    return None


def faults(root: Path) -> Iterator[str]:
    # For each folder, the others of its row that it includes, each with the first place where it does.
    peers: dict[str, dict[str, str]] = {}
    for source in sources(root):
        user = folder_of(source)
        if user is None and not source.startswith(("benchmarks/", "tests/")):
            yield f"{source}: it is in no folder of the table"
        for number, line in enumerate((root / source).read_text(errors="replace").splitlines(), 1):
            match = INCLUDE.match(line)
            header = resolve(root, source, match[1]) if match else None
            if header is None:
                continue
            if fault := fault_of(source, header):
                yield f"{source}:{number}: {header} {fault}"
            needed = folder_of(header)
            if user and needed and user != needed and ROW_OF[user] == ROW_OF[needed]:
                peers.setdefault(user, {}).setdefault(needed, f"{source}:{number}")
    try:
        graphlib.TopologicalSorter(peers).prepare()
    except graphlib.CycleError as error:
        cycle = error.args[1]
        for needed, user in itertools.pairwise(cycle):
            yield f"{peers[user][needed]}: {user}/ includes {needed}/, which is part of a cycle"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    if not (root / "core").is_dir():
        print(f"{root} is not opyard's source tree.\n{__doc__}", file=sys.stderr)
        return 2
    found = list(faults(root))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
