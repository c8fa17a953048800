#!/usr/bin/env python3
"""Runs PyTorch's own operator tests on the kernels in build/, where their driver lies beside the project.

It needs the Python that scripts/test-torch installs. --write puts the results in docs/pytorch_tests.md.
"""

import argparse
import os
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DRIVER = ROOT.parent / "shared" / "conformance" / "opinfo.py"
PAGE = ROOT / "docs" / "pytorch_tests.md"
MARK = "<!-- The rest is written by .ci/opinfo.py --write. -->\n"
# Leaves out the entries whose extreme values PyTorch gets wrong, as the page explains.
COMPARABLE = r"^(?!fmod|remainder|__rmod__|special\.zeta|polygamma\.polygamma_n_1)"
RUNS = {
    "float32, with gradients": ["--gradients", "--at-least=88"],
    "float32, extreme values": ["--hard", "--seed=1", "--at-least=90", COMPARABLE],
    "float32": ["--at-least=90"],
    "bfloat16": ["--dtype=bfloat16", "--at-least=90"],
    "int64": ["--dtype=int64", "--at-least=90"],
    "complex64": ["--dtype=complex64", "--at-least=75"],
}


def run(options: list[str]) -> subprocess.CompletedProcess[str]:
    python = os.environ.get("OPYARD_TEST_TORCH") or ROOT / "build" / "torch-venv" / "bin" / "python"
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "build" / "python"),
        "PYTHONPYCACHEPREFIX": str(ROOT / "build" / "pycache"),
        "PYTHONDONTWRITEBYTECODE": "",
        "OMP_NUM_THREADS": "1",
    }
    return subprocess.run(
        [python, DRIVER, *options], env=environment, stdout=subprocess.PIPE, text=True, check=False
    )


def paragraph(names: set[str]) -> str:
    return textwrap.fill(
        ", ".join(f"`{name}`" for name in sorted(names)) or "None.", 125, break_on_hyphens=False
    )


def page_of(outputs: dict[str, str]) -> str:
    lines = ["", "| Inputs | Entries | Pass | Lack an operator | Are refused | Are wrong |", "|-|-|-|-|-|-|"]
    for title, output in sorted(outputs.items()):
        passed, total, _, missing, refused, wrong = re.findall(
            r"\d+", output.splitlines()[-1].partition(":")[2]
        )
        share = 100 * int(passed) // int(total)  # Rounded down, so that 100% means all.
        lines.append(f"| {title} | {total} | {passed} ({share}%) | {missing} | {refused} | {wrong} |")
    absent = set(re.findall(r"(?m)^missing .*: (?:aten::)?(\S+)$", "".join(outputs.values())))
    lines += [
        "",
        "## What is absent",
        "",
        "The first operator that each of those entries lacks:",
        "",
        paragraph(absent),
    ]
    for title, output in sorted(outputs.items()):
        if entries := set(re.findall(r"(?m)^refused +(\S+):", output)):
            lines += ["", f"Entries with a call that is refused ({title}):", "", paragraph(entries)]
    return "\n".join(lines) + "\n"


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--write", action="store_true")
    writes = cli.parse_args().write
    if not DRIVER.exists():
        print(f"There is no {DRIVER}: nothing to run.")
        return int(writes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = dict(zip(RUNS, pool.map(run, RUNS.values()), strict=True))
    for title, result in results.items():
        shown = result.stdout if result.returncode else result.stdout.splitlines()[-1]
        print(f"{title}: {'FAILED' if result.returncode else 'passed'}\n{textwrap.indent(shown, '  ')}")
    if any(result.returncode for result in results.values()):
        return 1
    if writes:
        introduction = PAGE.read_text().partition(MARK)[0]
        PAGE.write_text(introduction + MARK + page_of({title: r.stdout for title, r in results.items()}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
