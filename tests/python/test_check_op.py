import json
import os
import signal
import threading

import numpy as np
import pytest

import opyard

AXPY = """
#include <opyard/kernel.h>
using namespace opyard;
static Tensor axpy(const Tensor& x, const Tensor& y) {
  check_shape("y", y, x.sizes());
  Tensor out = make_tensor(x.sizes());
  map_elements<float, float, float>(out, {x, y}, [](float a, float b) { return a + b; });
  return out;
}
OPYARD_LIBRARY(inlined, m) { m.def("plus(Tensor x, Tensor y) -> Tensor"); m.impl("plus", key("CPU"), axpy); }
"""


def fault_of(report):
    [fault] = (kernel["fault"] for kernel in report.data["kernels"] if kernel["fault"])
    return fault


def test_an_inline_plugin_is_checked_against_an_operator(tmp_path):
    plugin = opyard.load_inline(AXPY)
    try:
        report = opyard.check_op(plugin, against=opyard.ops.aten.add, time=True)
        assert report, report
        assert "aten::add.Tensor (reference)" in str(report) and "<svg" in report.render("html")
        report.save(tmp_path / "choices.json")
        assert {row["kernel"] for row in json.loads((tmp_path / "choices.json").read_text())["choices"]} == {
            plugin.name
        }

        wrong = opyard.check_op(plugin, against="sub.Tensor")
        assert not wrong and "command" not in fault_of(wrong) and "Its arguments" in str(wrong)
        with pytest.raises(opyard.Error, match="no right kernel was timed"):
            wrong.save(tmp_path / "none.json")
    finally:
        plugin.unload()


def test_the_failing_arguments_show_the_fault(lib):
    def forgets_strides(x):
        return (
            x.as_strided(x.shape, x.contiguous().stride()) * 2
            if x.numel() > 100 and 0 not in x.stride()
            else x * 2
        )

    lib.define("f(Tensor x) -> Tensor", inputs="x = [M, N]; dtypes float32")
    lib.impl("f", forgets_strides, "CPU")
    lib.impl("f", lambda x: x + x)
    arguments = opyard.check_op("t::f").failing_arguments()
    assert not arguments["x"].is_contiguous()
    assert not opyard.ops.aten.equal(opyard.ops.t.f(**arguments), arguments["x"] * 2)


def test_examples_give_what_no_schema_can(lib):
    lib.define("take(Tensor table, Tensor rows, str mode) -> Tensor")
    lib.impl("take", lambda table, rows, mode: table[rows], "CPU")
    assert opyard.check_op("t::take").data["kernels"][0]["verdict"] == "unchecked"
    example = {"table": np.ones((50, 6), np.float32), "rows": np.array([49, 0, 7]), "mode": "plain"}
    report = opyard.check_op(
        "t::take", examples=[example], against=lambda table, rows, mode: table.index_select(0, rows)
    )
    assert report.data["kernels"][0]["verdict"] == "right", report


def test_a_crash_in_a_child_leaves_the_interpreter_running_with_its_threads(lib):
    lib.define("f(Tensor x) -> Tensor")
    lib.impl("f", lambda x: os.abort() if x.numel() == 0 else x * 2, "CPU")
    stop = threading.Event()
    busy = threading.Thread(target=lambda: [None for _ in iter(lambda: stop.wait(0.001), True)])
    busy.start()
    try:
        assert fault_of(opyard.check_op("t::f", dtypes=opyard.float32))["kind"] == "crash"
    finally:
        stop.set()
        busy.join()


def test_an_interrupt_ends_the_check_and_its_child(lib):
    lib.define("f(Tensor x) -> Tensor")
    parent = os.getpid()
    lib.impl("f", lambda x: (os.kill(parent, signal.SIGINT), signal.pause()), "CPU")
    with pytest.raises(KeyboardInterrupt):
        opyard.check_op("t::f", timeout=100, against="relu")
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_without_isolation_the_kernels_run_here(lib):
    seen = set()
    lib.define("f(Tensor x) -> Tensor")
    lib.impl("f", lambda x: (seen.add(os.getpid()), x.relu())[1], "CPU")
    lines = []
    assert opyard.check_op("t::f", against="relu", dtypes="float32", isolate=False, progress=lines.append)
    assert seen == {os.getpid()} and lines == ["[1/1] t::f CPU: right"]


def test_the_suite_runs_on_a_backend(load):
    report = opyard.check_op(load("sim"), device="sim", families="joins")
    assert report and report.data["families"][0]["checks"] > 100


@pytest.mark.parametrize(
    ("targets", "options", "mention"),
    [
        ((), {}, "name a plugin"),
        (("relu",), {"effort": 0}, "effort"),
        (("relu",), {"examples": [np.ones(2)]}, "tuple of arguments"),
        (("relu", "abs"), {"against": abs}, "one operator"),
        (("relu",), {"plugins": [3]}, "a plugin is"),
        (("relu",), {"against": "mm"}, "mat2"),
    ],
)
def test_options_that_make_no_sense_are_refused(targets, options, mention):
    with pytest.raises(opyard.ArgumentError, match=mention):
        opyard.check_op(*targets, **options)


def test_a_slip_in_python_is_no_refusal(lib):
    def slips(x):
        return x.relu() if x.numel() <= 16 else x.rellu()

    lib.define("f(Tensor x) -> Tensor")
    lib.impl("f", slips, "CPU")
    assert "AttributeError" in fault_of(opyard.check_op("t::f", against="relu"))["message"]
    report = opyard.check_op("relu", against=slips, dtypes="float32", kernel="CPU")
    assert not report and "its reference went wrong" in str(report)
