"""scripts/check_layout.py, on small trees that each break one rule."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "scripts/check_layout.py"


def check(includes: dict[str, str]) -> tuple[int, str]:
    """The status and the output for a tree in which each of these files includes one other."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for path in ["core/slot.h", "kernels/cpu/gemm.h", "support/npy.h", "graph/program.h", *includes]:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(f"\n#include {includes[path]}\n" if path in includes else "")
        run = subprocess.run([sys.executable, CHECK, root], capture_output=True, text=True, check=False)
    return run.returncode, run.stdout


class LayoutTest(unittest.TestCase):
    def test_earlier_rows_and_peers_may_be_included(self) -> None:
        tree = {
            "layers/a.cpp": '"support/npy.h"',
            "kernels/composite/a.cpp": '"kernels/cpu/gemm.h"',
            "plugins/lazy/a.cpp": '"lazy/a.h"',
            "plugins/lazy/a.h": "<opyard/aten/ops/add.h>",
            "tests/core/a.cpp": '"core/slot.h"',
        }
        self.assertEqual(check(tree), (0, ""))

    def test_each_fault_is_reported_with_its_place(self) -> None:
        for source, header, fault in [
            ("layers/a.cpp", '"graph/program.h"', "needs graph/, which comes after layers/"),
            ("layers/a.cpp", '"../graph/program.h"', "needs graph/"),
            ("layers/a.cpp", "<opyard/aten/ops/add.h>", "needs kernels/api/"),
            ("kernels/cpu/a.cpp", "<opyard/opyard.h>", "declares every operator"),
            ("support/a.h", "<opyard/layers/tracer.h>", "needs layers/"),
            ("include/opyard/a.h", '"support/npy.h"', "needs support/"),
            ("tools/a.cpp", '"core/slot.h"', "is private to core/"),
            ("tests/kernels/a.cpp", '"core/slot.h"', "is private to core/"),
            ("plugins/a.cpp", '"support/npy.h"', "is not a public header"),
            ("examples/a.cu", "<opyard/detail/fail.h>", "is not a public header"),
        ]:
            with self.subTest(source=source, header=header):
                status, output = check({source: header})
                self.assertEqual(status, 1)
                self.assertRegex(output, f"^{source}:2: .* {fault}")

    def test_a_cycle_within_a_row_is_reported(self) -> None:
        status, output = check(
            {"kernels/composite/a.h": '"kernels/cpu/gemm.h"', "kernels/cpu/b.cpp": '"kernels/composite/a.h"'}
        )
        self.assertEqual(status, 1)
        self.assertIn("kernels/cpu/b.cpp:2: kernels/cpu/ includes kernels/composite/", output)
        self.assertIn("kernels/composite/a.h:2: kernels/composite/ includes kernels/cpu/", output)

    def test_a_new_folder_needs_a_row(self) -> None:
        self.assertEqual(check({"kernels/misc/a.cpp": "<vector>"})[0], 1)


if __name__ == "__main__":
    unittest.main()
