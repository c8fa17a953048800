"""Usage: torch_snapshot_test.py DUMP_REGISTRY

Holds a snapshot of PyTorch against that PyTorch's own dumps. OPYARD_TEST_TORCH may name a Python that has it.
"""

import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
DUMP_REGISTRY = Path(sys.argv[1]).absolute()

EXTENSION = """
import os
import torch
print("This must not reach the snapshot.")
os.write(1, b"Nor must what a C++ library prints.")
library = torch.library.Library("extension", "DEF")
library.define("f(Tensor x, str text=' :: [ boxed ]') -> Tensor")
library.impl("f", torch.neg, "CompositeImplicitAutograd")
library.impl("f", torch.neg, "SparseCPU")
library.impl("f", torch.library.fallthrough_kernel, "AutocastCPU")
library.impl("ff", torch.neg, "CPU")
"""


class SnapshotTest(unittest.TestCase):
    snapshot: str

    @classmethod
    def setUpClass(cls) -> None:
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        Path(folder, "extension.py").write_text(EXTENSION)
        command = [sys.executable, str(DUMP_REGISTRY.with_name("opyard_torch_snapshot.py")), "extension"]
        cls.snapshot = subprocess.check_output(command, cwd=folder, text=True)
        sys.path.append(os.path.realpath(folder))
        importlib.import_module("extension")

    def view(self, *words: str) -> str:
        command = [str(DUMP_REGISTRY), "--snapshot", "-", *words]
        return subprocess.run(command, input=self.snapshot, stdout=subprocess.PIPE, text=True).stdout

    def test_registrations_and_tables_are_those_of_pytorch(self) -> None:
        c = importlib.import_module("torch")._C
        names = sorted(c._dispatch_get_all_op_names())
        dumps = {
            "list": "".join(f"{c._dispatch_dump(name)}\n" for name in names),
            "table": "".join(f"name: {name}\n{c._dispatch_dump_table(name)}\n" for name in names),
        }
        for command, dump in dumps.items():
            # An operator at a time, which keeps the report of a failure short.
            ours = self.view(command, "--format", "torch")
            for got, expected in zip(ours.split("\n\n"), dump.split("\n\n"), strict=True):
                self.assertEqual(got, expected)

    def test_check_sees_the_faults_of_an_imported_module(self) -> None:
        findings = self.view("check", "extension::*")
        self.assertIn("error[no-schema] extension::ff", findings)
        self.assertIn("warning[ambiguous] extension::f", findings)

    def test_example_arguments_have_the_keys_that_pytorch_gives_them(self) -> None:
        torch = importlib.import_module("torch")
        c = torch._C
        keys = (c._dispatch_keys(torch.ones(1)) | c._dispatch_tls_local_include_set()) - (
            c._dispatch_tls_local_exclude_set()
        )
        answer = json.loads(self.view("explain", "add", "[1.0]", "[2.0]", "--format", "json"))
        self.assertEqual(answer["name"], "aten::add.Tensor")
        self.assertEqual(
            f"DispatchKeySet({', '.join(s['key'] for s in reversed(answer['steps']))})", str(keys)
        )

    def test_autograd_stands_for_the_key_that_a_tensor_of_that_layout_has(self) -> None:
        torch = importlib.import_module("torch")
        dense = torch.ones(2)
        for layout, tensor in {"SparseCPU": dense.to_sparse(), "MkldnnCPU": dense.to_mkldnn()}.items():
            answer = self.view("explain", "relu", "--keys", f"Autograd,{layout}", "--format", "json")
            self.assertIn(json.loads(answer)["key"], str(torch._C._dispatch_keys(tensor)))


if __name__ == "__main__":
    if python := os.environ.pop("OPYARD_TEST_TORCH", ""):
        os.execv(python, [python, "-B", *sys.argv])
    if importlib.util.find_spec("torch") is None:
        print("Skipped: this Python has no PyTorch.")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
