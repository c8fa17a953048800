"""scripts/install-packages, with stand-ins for apt on a system that does not offer Chromium."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/install-packages"
PROGRAMS = {
    "sudo": 'exec "$@"',
    "dpkg-query": '[ "$3" != chromium ] && echo "$STATUS"',
    "apt-cache": '[ "$2" = chromium ] && echo "  Candidate: (none)" || echo "  Candidate: 1:2.0"',
    "apt-get": 'echo "$@" >>"$(dirname "$0")/calls"',
}


def install(group: str, status: str = "absent") -> tuple[subprocess.CompletedProcess[str], list[str]]:
    """The run, and the arguments of its last call of apt-get."""
    with tempfile.TemporaryDirectory() as folder:
        calls = Path(folder, "calls")
        calls.write_text("\n")
        for name, text in PROGRAMS.items():
            Path(folder, name).write_text(f"#!/bin/sh\n{text}\n")
            Path(folder, name).chmod(0o755)
        environment = {"PATH": f"{folder}:{os.environ['PATH']}", "STATUS": status}
        run = subprocess.run([SCRIPT, group], env=environment, capture_output=True, text=True, check=False)
        return run, calls.read_text().splitlines()[-1].split()


class InstallPackagesTest(unittest.TestCase):
    def test_a_package_that_the_release_lacks_does_not_stop_the_others(self) -> None:
        run, arguments = install("test")
        self.assertEqual(run.returncode, 0)
        self.assertIn("without chromium,", run.stderr)
        self.assertLessEqual({"install", "catch2", "clang-19"}, set(arguments))
        self.assertNotIn("chromium", arguments)

    def test_a_second_run_does_not_ask_for_it_again(self) -> None:
        run, arguments = install("test", status="installed")
        self.assertEqual((run.returncode, run.stderr, arguments), (0, "", []))

    def test_an_unknown_group_installs_nothing(self) -> None:
        run, arguments = install("tset")
        self.assertEqual((run.returncode, arguments), (2, []))


if __name__ == "__main__":
    unittest.main()
