"""Usage: command_line_test.py BIN FIXTURES [TEST...]"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BIN, FIXTURES = (Path(sys.argv.pop(1)) for _ in range(2))
MISTAKEN, RIGHT, RIVAL = (str(FIXTURES / f"lib{name}_kernels.so") for name in ("mistaken", "right", "rival"))

KINDS = {
    "values": """ignores_strides ignores_offset wrong_tail wrong_among_threads wrong_in_tiles constant
        overflows_exp overflows_squares max_from_zero sums_in_int32 sums_in_half through_float through_half
        cancels_in_variance cancels_near_zero drops_nan drops_long_rows rounds_ties_away ignores_argument
        alone_ignores_strides alone_constant alone_wrong_tail""",
    "unwritten": "skips_tail alone_skips_tail alone_skips_out",
    "bounds": "runs_over",
    "contract": "changes_input returns_input cos.out",
    "shape": "wrong_shape wrong_meta",
    "state": "keeps_answer reuses_result keeps_first_size alone_keeps_answer alone_keeps_by_address",
    "crash": "crashes exits",
    "hang": "hangs",
    "gradient": "wrong_gradient",
    "error": "sinh fails_inside",
}

TWICE = """
#include <opyard/kernel.h>
using namespace opyard;
OPYARD_LIBRARY(versions, m) {
  m.def("twice(Tensor x) -> Tensor", {.inputs = "dtypes float32; x = [N]"});
  m.impl("twice", key("CPU"), [](const Tensor& x) {
    Tensor y = make_tensor(x.sizes());
    map_elements<float, float>(y, {x}, [](float a) { return FORMULA; });
    return y;
  });
}
"""


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "TMPDIR": str(self.folder),
            "OPYARD_CACHE_DIR": str(self.folder / "cache"),
        }

    def run_in_folder(self, *command):
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, check=False
        )

    def report(self, *arguments, status):
        run = self.run_in_folder("check_op", "--format", "json", *arguments)
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return json.loads(run.stdout)

    def verdicts(self, *arguments, status):
        return {row["kernel"]: row["verdict"] for row in self.report(*arguments, status=status)["kernels"]}


class Mistakes(Case):
    def test_each_is_found_and_its_line_repeats_it(self):
        kernels = self.report("--plugin", MISTAKEN, status=1)["kernels"]
        faults = [(row["op"].partition("::")[2], row["fault"]) for row in kernels if row["fault"]]
        wanted = sorted((name, kind) for kind, names in KINDS.items() for name in names.split())
        self.assertEqual(sorted((name, fault["kind"]) for name, fault in faults), wanted)
        for name, fault in faults:
            if fault["kind"] == "hang":
                continue
            with self.subTest(name):
                own = self.run_in_folder("sh", "-c", fault["command"] + " --format json")
                fails = fault["kind"] in ("crash", "contract", "error") and name != "exits"
                self.assertEqual(own.returncode != 0, fails, own.stderr)
                if fault["kind"] in ("values", "shape") or name in ("keeps_answer", "keeps_first_size"):
                    other = self.run_in_folder(
                        "sh", "-c", fault.get("reference_command", "echo") + " --format json"
                    )
                    self.assertNotEqual(own.stdout.splitlines()[-1], other.stdout.strip())

        faults = dict(faults)
        self.assertEqual(faults["skips_tail"]["call"], "mistaken::skips_tail(x=float32[9])")
        self.assertEqual([row["key"] for row in kernels if row["fault"] is faults["wrong_meta"]], ["Meta"])
        answer = self.run_in_folder("sh", "-c", faults["wrong_gradient"]["command"] + " --format json")
        [gradient] = json.loads(answer.stdout)["written"]["x.grad"]["data"]
        self.assertIn(f"is {gradient:.6g},", faults["wrong_gradient"]["message"])

    def test_a_description_keeps_away_what_a_kernel_need_not_take(self):
        self.report("--plugin", MISTAKEN, "overflows_squares", "--inputs", "within -1e4..1e4", status=0)
        self.report("--plugin", MISTAKEN, "skips_tail", "--inputs", "x = [8 * N]", status=0)
        self.report(
            "--plugin", MISTAKEN, "ignores_strides", "--inputs", 'x = tensor(strides="contiguous")', status=0
        )


class RightKernels(Case):
    def test_none_raises_an_alarm(self):
        kernels = self.report("--plugin", RIGHT, status=0)["kernels"]
        alone = {row["op"] for row in kernels if row["key"] == "CPU" and row["verdict"] != "right"}
        self.assertEqual(alone, {"right::gated", "right::leaky", "right::product", "right::root"})
        self.assertTrue(all(row["calls"] > 10 for row in kernels))

    def test_nor_do_the_built_in_ones(self):
        names = "add.Tensor addmm gelu native_layer_norm _softmax sum.dim_IntList cumsum topk convolution"
        names += " relu_ mul.out"
        kernels = self.report(*names.split(), "bernoulli.default", status=0)["kernels"]
        self.assertLessEqual({f"aten::{name}" for name in names.split()}, {row["op"] for row in kernels})

    def test_another_operator_can_be_the_reference(self):
        [row] = self.report("--plugin", RIGHT, "right::product", "--against", "torch.ops.aten.mm", status=0)[
            "kernels"
        ]
        self.assertEqual((row["verdict"], row["inputs"]), ("right", "the description of aten::mm"))
        self.report("--plugin", RIGHT, "right::leaky", "--against", "relu", status=1)

    def test_an_example_keeps_the_ratio_of_its_sizes(self):
        [row] = self.report(
            "--plugin", RIGHT, "gated", "--example", "float32[4,64] float32[4,128]", status=0
        )["kernels"]
        self.assertGreater(row["calls"], 200)

    def test_an_approximate_kernel_passes_with_a_tolerance(self):
        self.report(
            "--plugin", MISTAKEN, "through_half", "--tolerance", "1000", "--inputs", "x in 1..9", status=0
        )

    def test_a_graph_gives_its_calls(self):
        graph = Path(__file__).parents[2] / "layers/tracer/samples/model.json"
        kernels = self.report("--plugin", RIGHT, "aten::mm", "aten::neg", "--graph", str(graph), status=0)[
            "kernels"
        ]
        self.assertEqual([row["inputs"].endswith("does not call it") for row in kernels], [False, True])


class Unchecked(Case):
    def test_what_no_call_exercises_is_no_pass(self):
        for name in ("never", "picky"):
            self.assertEqual(set(self.verdicts("--plugin", RIVAL, name, status=1).values()), {"unchecked"})
        self.report("--plugin", RIVAL, "picky", "--example", "float32[3, 4] mode=copy", status=0)
        (self.folder / "calls.jsonl").write_text('\ufeff{"op": "rival::picky", "args": [[1.5], "copy"]}\r\n')
        self.report("--plugin", RIVAL, "picky", "--examples", "calls.jsonl", status=0)
        self.assertIn("misspelt", self.run_in_folder("check_op", "--plugin", RIVAL).stdout)
        self.assertFalse(self.report("--plugin", "logging", status=1)["passed"])

    def test_wrong_usage_exits_with_2(self):
        for arguments, mention in [
            ([], "name a plugin"),
            (["rellu"], "aten::relu"),
            (["--plugin", RIVAL, "relu"], "has no kernel in these plugins"),
            (["relu", "--inputs", "slef = [2]"], "'slef' is no argument"),
            (["relu", "--example", "1 2 3"], "--example"),
            (["relu", "--dtype", "float31"], "float31"),
            (["relu", "--format", "xml"], "no format"),
            (["relu", "--timeout", "0"], "timeout"),
            (["relu", "--kernel", "none"], "named none"),
            (["--device", "cpu", "--family", "pools"], "pooling"),
            (["--device", "nowhere"], "nowhere"),
        ]:
            with self.subTest(arguments):
                run = self.run_in_folder("check_op", *arguments)
                self.assertEqual((run.returncode, run.stdout), (2, ""), run.stderr)
                self.assertIn(mention, run.stderr)


class Timing(Case):
    def test_only_right_kernels_are_timed_and_saved(self):
        timings = self.report("--plugin", RIVAL, "twice", "--save", "choices.json", status=1)["timings"]
        for row in timings:
            times = {time["kernel"]: time for time in row["times"]}
            self.assertEqual(set(times), {"small", "<large>"})
            self.assertEqual(
                times[row["fastest"]]["median_ns"], min(time["median_ns"] for time in times.values())
            )
            self.assertTrue(
                all(0 < time["low_ns"] <= time["median_ns"] <= time["high_ns"] for time in times.values())
            )
        timings = [row for row in timings if not any(time["disturbed"] for time in row["times"])]
        saved = json.loads((self.folder / "choices.json").read_text())["choices"]
        self.assertEqual(
            [(row["tensors"], row["kernel"]) for row in saved],
            [(row["tensors"], row["fastest"]) for row in timings],
        )
        self.environment["OPYARD_CHOICES"] = "choices.json"
        self.assertIn("2.0", self.run_in_folder("call_op", "--plugin", RIVAL, "rival::twice", "[1.0]").stdout)

    def test_a_kernel_that_was_not_checked_is_not_timed(self):
        [row] = self.report(
            "--plugin", RIVAL, "twice", "--kernel", "<large>", "--example", "float32[8]", "--time", status=0
        )["timings"]
        self.assertEqual({time["kernel"] for time in row["times"]}, {"small", "<large>"})

    def test_the_page_keeps_names_as_text(self):
        page = self.run_in_folder(
            "check_op", "--plugin", RIVAL, "twice", "--example", "float32[8]", "--time", "--format", "html"
        ).stdout
        self.assertIn("<svg", page)
        self.assertIn("&lt;large>", page)
        self.assertNotIn("<large>", page)

    def test_two_versions_with_one_file_name_are_compared(self):
        for folder, formula in (("v1", "a + a"), ("v 2", "a * 2"), ("it's", "a * a")):
            (self.folder / folder).mkdir()
            (self.folder / folder / "k.cpp").write_text(TWICE.replace("FORMULA", formula))
        both = ("--plugin", "v1/k.cpp", "--plugin", "v 2/k.cpp")
        report = self.report(*both, "--time", "--example", "float32[64]", status=0)
        self.assertEqual(
            [time["kernel"] for time in report["timings"][0]["times"]], ["v 2/k.cpp", "v1/k.cpp"]
        )
        fault = self.report(*both, "--plugin", "it's/k.cpp", status=1)["kernels"][0]["fault"]
        answers = [self.run_in_folder("sh", "-c", fault[line]) for line in ("command", "reference_command")]
        self.assertEqual([answer.returncode for answer in answers], [0, 0])
        self.assertNotEqual(answers[0].stdout, answers[1].stdout)


class Suite(Case):
    def test_it_goes_on_after_a_crash_and_tells_its_progress(self):
        (self.folder / "k.cpp").write_text("""
            #include <opyard/library.h>
            OPYARD_LIBRARY_IMPL(aten, CPU, m) {
              m.impl("flip", [](opyard::BoxedCall&) { __builtin_trap(); });
            }""")
        run = self.run_in_folder(
            "check_op", "--plugin", "k.cpp", "--device", "cpu", "--family", "joins", "--format", "json"
        )
        [family] = json.loads(run.stdout)["families"]
        self.assertEqual((run.returncode, {fault["kind"] for fault in family["faults"]}), (1, {"crash"}))
        self.assertTrue(any(fault["call"].startswith("aten::flip") for fault in family["faults"]))
        self.assertGreater(family["checks"], 200)
        self.assertEqual(family["suspects"], ["aten::flip"])
        self.assertEqual(
            self.run_in_folder("sh", "-c", "exec " + family["faults"][0]["command"]).returncode,
            -signal.SIGILL,
        )
        self.assertIn("[1/1] joins", run.stderr)


if __name__ == "__main__":
    unittest.main()
