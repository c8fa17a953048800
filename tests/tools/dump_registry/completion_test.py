"""Usage: completion_test.py DUMP_REGISTRY

Presses Tab in real shells, on a terminal. call_op is beside DUMP_REGISTRY.
"""

import os
import pty
import select
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

# Each loads the scripts, and then replaces the tools with functions that record their words.
START = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        "source <(call_op --completion bash); source <(dump_registry --completion bash)",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "autoload compinit; compinit -u -D; unsetopt auto_menu auto_remove_slash; bindkey -e;"
        " source <(call_op --completion zsh); source <(dump_registry --completion zsh)",
    ),
    "fish": (
        ["fish", "--no-config", "--private", "-i", "--init-command", "set fish_autosuggestion_enabled 0"],
        "call_op --completion fish | source; dump_registry --completion fish | source",
    ),
}
START_OF_LINE, END_OF_LINE, LEFT = "\x01", "\x05", "\x02"


class Shell:
    def __init__(self, name: str, folder: Path) -> None:
        command, setup = START[name]
        self.terminal, own_end = pty.openpty()
        environment = os.environ | {"HOME": str(folder), "TERM": "xterm", "INPUTRC": "/dev/null"}
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=own_end,
            stdout=own_end,
            stderr=own_end,
            cwd=folder,
            env=environment,
        )
        os.close(own_end)
        self.folder = folder
        self.run(setup)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)

    def run(self, keys: str) -> None:
        os.write(self.terminal, f"{keys}; printf '%s%s\\n' FINI SHED\n".encode())
        shown = b""
        while b"FINISHED" not in shown:
            if not select.select([self.terminal], [], [], 60)[0]:
                raise TimeoutError(shown)
            shown += os.read(self.terminal, 1 << 16)

    def words_after(self, keys: str) -> list[str]:
        """The words that the tool would get, once these keys are typed."""
        self.run(f"{keys}{START_OF_LINE}printf '%s\\n' {END_OF_LINE} > words")
        return (self.folder / "words").read_text().splitlines()[1:]


class CompletionTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        (self.folder / "my data").mkdir()
        (self.folder / "kernel.cpp").write_text("#error compiled\n")
        (self.folder / "odd$(touch ran);'.npy").touch()
        save = ["call_op", "max", "[[1]]", "1", "--out", "my data/best.npz"]
        subprocess.run(save, cwd=self.folder, check=True, capture_output=True)

    def offered(self, tool: str, *words: str) -> list[str]:
        command = [tool, "--complete", "fish", str(len(words) - 1), *words]
        environment = os.environ | {"HOME": str(self.folder), "XDG_CACHE_HOME": str(self.folder / "cache")}
        return subprocess.check_output(command, cwd=self.folder, env=environment, text=True).splitlines()

    def check_shell(self, name: str) -> None:
        if not shutil.which(name):
            self.skipTest(f"there is no {name}")
        shell = Shell(name, self.folder)
        self.addCleanup(shell.close)
        best = "my data/best.npz"
        cases = {
            "dump_registry expl\t--for\tjs\t": ["explain", "--format", "json"],
            "dump_registry --format=ht\tx": ["--format=html", "x"],
            "dump_registry explain relu --keys CPU,Trac\t": ["explain", "relu", "--keys", "CPU,Tracer"],
            "call_op aten::add.Te\talp\t2": ["aten::add.Tensor", "alpha=2"],
            "call_op torch.ops.ate\tadd.Te\t": ["torch.ops.aten.add.Tensor"],
            "call_op --plugin demo dem\tax\t": ["--plugin", "demo", "demo::axpy"],
            "call_op ones dtype=bfl\t": ["ones", "dtype=bfloat16"],
            "call_op relu my\tb\t": ["relu", best],
            "call_op relu self=my\\ data/best.npz:val\t": ["relu", f"self={best}:values"],
            "call_op relu 'my data/b\t": ["relu", best],
            "call_op relu ~/my\tb\t": ["relu", f"{self.folder}/{best}"],
            "call_op relu odd\t": ["relu", "odd$(touch ran);'.npy"],
            "call_op --plugin '$(touch ran)' aten::add.Te\t": [
                "--plugin",
                "$(touch ran)",
                "aten::add.Tensor",
            ],
        }
        if name != "fish":  # It shows a script nothing past the cursor.
            cases[f"call_op demo::ax --plugin demo{LEFT * 14}\t"] = ["demo::axpy", "--plugin", "demo"]
        for keys, expected in cases.items():
            with self.subTest(keys):
                self.assertEqual(shell.words_after(keys), expected)
        self.assertFalse((self.folder / "ran").exists())

    def test_bash(self) -> None:
        self.check_shell("bash")

    def test_zsh(self) -> None:
        self.check_shell("zsh")

    def test_fish(self) -> None:
        self.check_shell("fish")

    def test_a_command_offers_only_its_own_options(self) -> None:
        self.assertEqual(self.offered("dump_registry", "explain", "--k"), ["--keys"])
        self.assertEqual(self.offered("dump_registry", "table", "--k"), ["--key"])
        self.assertEqual(self.offered("dump_registry", "help", "c"), ["check", "coverage"])
        self.assertEqual(self.offered("dump_registry", "keys", ""), [])

    def test_values_come_from_the_plugins_on_the_line(self) -> None:
        self.assertEqual(self.offered("call_op", "--device", "s"), [])
        self.assertEqual(self.offered("call_op", "--plugin=sim", "--device", "s"), ["sim"])
        self.assertEqual(self.offered("dump_registry", "--plugin", "sim", "what-if", "Si"), ["Sim"])
        self.assertIn("pointwise", self.offered("dump_registry", "--tag", "pointw"))
        self.assertEqual(self.offered("call_op", "--plugin", "satu"), ["saturating_add"])
        kernels = self.offered("call_op", "--plugin", "saturating_add", "add", "--kernel", "s")
        self.assertEqual(kernels, ["saturating_add"])
        kernels = self.offered("call_op", "relu", "--kernel", "")
        self.assertIn("builtin", kernels)
        self.assertEqual([kernel for kernel in kernels if "libopyard" in kernel], [])
        self.assertEqual(self.offered("call_op", "linear.default", "--grad", ""), ["bias", "input", "weight"])

    def test_names_come_from_the_snapshot_on_the_line(self) -> None:
        snapshot = subprocess.check_output(["dump_registry", "--plugin", "demo", "axpy", "--format", "json"])
        (self.folder / "old.json").write_bytes(snapshot)
        self.assertEqual(self.offered("dump_registry", "--snapshot", "old.json", "table", ""), ["demo::"])

    def test_a_source_is_offered_but_never_compiled(self) -> None:
        self.assertEqual(self.offered("call_op", "--plugin", "ker"), ["kernel.cpp"])
        before = sorted(self.folder.rglob("*"))
        self.assertEqual(self.offered("call_op", "--plugin", "kernel.cpp", "add.Te"), ["add.Tensor"])
        self.assertEqual(sorted(self.folder.rglob("*")), before)


if __name__ == "__main__":
    os.environ["PATH"] = f"{Path(sys.argv[1]).resolve().parent}:{os.environ['PATH']}"
    unittest.main(argv=sys.argv[:1])
