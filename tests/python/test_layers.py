import json
import subprocess

import pytest

import opyard
from opyard import ops, tensor


def test_a_trace_prints_replays_and_is_saved(build, tmp_path):
    weight = tensor([[1.0, -1.0]])
    graph = opyard.trace(
        lambda x: ops.aten.linear(x[1:], weight).relu(), {"x": tensor([[0.0, 0.0]] * 2)}, {"w": weight}
    )
    assert "aten::linear(input=%0, weight=%w)" in str(graph) and graph.inputs["x"].shape == (2, 2)
    rows = [[0.0, 0.0], [5.0, 2.0], [1.0, 2.0]]
    with pytest.raises(opyard.ArgumentError, match="size"):
        graph.run([tensor(rows)])
    graph.with_any_sizes().save(tmp_path / "graph.json")
    loaded = opyard.Graph.load(tmp_path / "graph.json")
    assert [result.tolist() for result in loaded.run([tensor(rows)])] == [[[3.0], [0.0]]]
    assert loaded.run([tensor(rows, device="meta")], device="meta")[0].shape == (2, 1)
    words = [build / "bin/call_op", "--graph", tmp_path / "graph.json", json.dumps(rows)]
    assert "[3.0]" in subprocess.check_output(words, text=True)


def test_a_replay_runs_the_kernel_of_the_moment(lib):
    lib.define("step(Tensor x) -> Tensor")
    lib.impl("step", lambda x: x + 1, "CPU")
    x = tensor([1])
    with opyard.Trace([x]) as scope:
        graph = scope.finish([ops.t.step(x), -x])
    lib.impl("step", lambda x: x + 2, "CPU")
    assert [result.item() for result in graph.run([tensor([10])])] == [12, -10]


def test_a_trace_that_fails_is_abandoned():
    x = tensor([1.0])
    with pytest.raises(opyard.ArgumentError, match="got float"):
        opyard.trace(lambda x: x.item(), x)
    with opyard.Trace(x) as scope:
        pass
    with pytest.raises(opyard.Error, match="ended"):
        scope.finish(x)
    assert "Tracer" not in str(opyard.views.explain_call("aten::neg", x).data["sources"])


def test_a_profile_counts_calls(tmp_path):
    x, y = tensor([1.0]), tensor([1.0, 2.0])
    with opyard.Profiler(max_events=1000) as profiler:
        x.exp(), x.exp(), y.exp()
    x.exp()
    profile = profiler.stop()
    [row] = profile.rows()
    assert (row.op, row.key, row.calls) == ("aten::exp", "CPU", 3) and 0 <= row.own_ns <= row.total_ns
    assert sorted((row.input_shapes, row.calls) for row in profile.rows(by_shapes=True)) == [
        ([[1]], 2),
        ([[2]], 1),
    ]
    assert (
        "aten::exp" in str(profile) and "[2]" in profile.table(by_shapes=True) and profile.dropped_events == 0
    )
    profile.save_chrome_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert sum(event["name"] == "aten::exp" for event in events) == 3


def test_the_contract_checker_catches_a_python_kernel(run_script):
    # In a process of its own, since the checker's layer stays for good.
    run_script("""
        import pytest

        lib = opyard.Library("t")
        lib.define("sly(Tensor x) -> Tensor")
        lib.impl("sly", lambda x: x.add_(1).clone(), "CPU")
        with opyard.check_contracts(), pytest.raises(opyard.DispatchError, match="t::sly.*'x'"):
            opyard.ops.t.sly(opyard.tensor([1.0]))
        assert opyard.ops.t.sly(opyard.tensor([1.0])).item() == 2.0
    """)


def test_a_graph_takes_one_tensor_for_a_list_of_it():
    x = tensor([1, 2])
    assert opyard.trace(lambda x: -x, x).run(x)[0].tolist() == [-1, -2]
