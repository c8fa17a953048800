"""The command-line tools on .pt2 files, as people have them and as they go wrong. It needs no PyTorch."""

import copy
import json
import os
import pickle
import resource
import subprocess
import zipfile
from pathlib import Path

import pytest

import opyard

SAMPLE = Path(__file__).parents[1] / "graph/samples/torch_2.16.pt2"
PROGRAM, INDEX = "models/model.json", "data/weights/model_weights_config.json"
INPUTS = "x=[[0, 1]]", "extra['rows']=[0, 1]"


@pytest.fixture
def entries():
    with zipfile.ZipFile(SAMPLE) as archive:
        found = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    return found | {name: json.loads(found[name]) for name in (PROGRAM, INDEX)}


@pytest.fixture
def pack(tmp_path):
    def write(entries, root="renamed/", compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(tmp_path / "model.pt2", "w", compression) as archive:
            for name, content in entries.items():
                archive.writestr(root + name, json.dumps(content) if isinstance(content, dict) else content)
        return tmp_path / "model.pt2"

    return write


@pytest.fixture
def tool(build):
    def run(name, *arguments, **options):
        def cap_memory():
            resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

        command = [build / "bin" / name, *arguments]
        return subprocess.run(
            command, capture_output=True, check=False, timeout=60, preexec_fn=cap_memory, **options
        )

    return run


@pytest.fixture
def refusal(tool):
    def message(path):
        done = tool("call_op", "--graph", path, *INPUTS, text=True)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        assert str(path) in done.stderr
        return done.stderr

    return message


def first_output(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["returns"][0]["data"]


@pytest.mark.parametrize("name", ["aten::batch_norm", "aten::sin", "aten::addmm"])
def test_the_trace_shows_a_call_that_would_be_fused_or_folded(tool, name):
    arguments = "--graph", SAMPLE.with_name("fusable.pt2"), "float32[1, 3, 6, 6]"
    done = tool("call_op", *arguments, text=True, env=os.environ | {"OPYARD_TRACE": name})
    assert done.returncode == 0, done.stderr
    assert f"{name} @ CPU" in done.stderr


def test_call_op_takes_inputs_by_their_nested_names(tool):
    assert first_output(
        tool("call_op", "--format=json", "--graph", SAMPLE, *reversed(INPUTS), "scale=2")
    ) == [7.5, 10.5]
    assert (
        b"'scale' is 3, but the graph was exported for 2"
        in tool("call_op", "--graph", SAMPLE, *INPUTS, "scale=3").stderr
    )
    piped = tool("call_op", "--format=json", "--graph", "-", *INPUTS, input=SAMPLE.read_bytes())
    assert first_output(piped) == [7.5, 10.5]


@pytest.mark.parametrize("root", ["", "a/", "odd/place/"])
@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_an_archive_that_was_packed_again_reads_the_same_and_its_pickle_is_not_read(
    tool, entries, pack, root, compression
):
    entries["data/sample_inputs/model.pt"] = b"no pickle at all"
    entries[PROGRAM]["schema_version"]["minor"] += 1
    entries[PROGRAM]["added_later"] = [1]
    path = pack(entries | {"extra/archive_format": b"a note"}, root, compression)
    assert first_output(tool("call_op", "--format=json", "--graph", path, *INPUTS)) == [7.5, 10.5]


def test_an_archive_with_the_fields_of_a_large_one_reads_the_same(tool, entries, pack, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 200)  # So they are used as they would be past 4 GiB.
    for compression in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED:
        path = pack(entries, compression=compression)
        assert b"PK\6\6" in path.read_bytes()
        assert first_output(tool("call_op", "--format=json", "--graph", path, *INPUTS)) == [7.5, 10.5]


def test_a_model_from_a_gpu_runs_on_the_cpu(tool, entries, pack):
    for name in PROGRAM, INDEX:
        text = json.dumps(entries[name])
        entries[name] = text.replace('{"type": "cpu", "index": null}', '{"type": "cuda", "index": 0}')
        assert entries[name] != text
    assert first_output(tool("call_op", "--format=json", "--graph", pack(entries), *INPUTS)) == [7.5, 10.5]


def nodes(entries):
    return entries[PROGRAM]["graph_module"]["graph"]["nodes"]


def weight(entries):
    return entries[INDEX]["config"]["layer.weight"]


def resize_weight(entries):
    for meta in (
        weight(entries)["tensor_meta"],
        entries[PROGRAM]["graph_module"]["graph"]["tensor_values"]["p_layer_weight"],
    ):
        meta["sizes"][0] = {"as_int": 1 << 40}


def linear(entries):
    return next(node for node in nodes(entries) if node["target"].endswith("linear.default"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda e: e.update(archive_version=b"1"), "version 1 of the .pt2 archive"),
        (lambda e: e[PROGRAM]["schema_version"].update(major=9), "Use a newer opyard"),
        (lambda e: e[PROGRAM]["schema_version"].update(major=7), "Export it again"),
        (lambda e: e[PROGRAM]["opset_version"].update(aten=11), "version 11 of the aten operators"),
        (lambda e: e.update(byteorder=b"big"), "big-endian"),
        (lambda e: e.pop("archive_format"), "not one that torch.export.save wrote"),
        (lambda e: e.pop(PROGRAM), "no exported program"),
        (lambda e: e.pop("data/weights/weight_0"), "lacks the entry data/weights/weight_0"),
        (lambda e: e.update({PROGRAM: b"{"}), "models/model.json: not JSON"),
        (lambda e: e.update({PROGRAM: b"[" * 100_000 + b"]" * 100_000}), "too deep"),
        (
            lambda e: e.update({"data/weights/weight_0": bytes(12)}),
            "float32[2, 2], which does not fit the 12 bytes",
        ),
        (lambda e: e.update({"data/weights/weight_0": bytes(17)}), "no whole number of float32"),
        (resize_weight, "does not fit the 16 bytes"),
        (lambda e: weight(e)["tensor_meta"].update(storage_offset={"as_int": -1}), "does not fit"),
        (
            lambda e: weight(e)["tensor_meta"].update(dtype=8),
            "stored as float64[2, 2], but the graph takes float32",
        ),
        (lambda e: weight(e).update(use_pickle=True), "reads no pickle"),
        (
            lambda e: linear(e)["inputs"][0].update(arg={"as_novelty": 1}),
            "no argument of the kind as_novelty",
        ),
        (
            lambda e: linear(e)["inputs"][0].update(arg={"as_string": "x"}),
            "aten::linear: argument 'input' expects Tensor",
        ),
        (lambda e: linear(e)["inputs"][0].update(name="gone"), "no place for the argument 'gone'"),
        (lambda e: nodes(e).reverse(), "nothing before it defines"),
        (lambda e: linear(e).update(target="torch.ops.aten.from_file.default"), "may not open files"),
        (lambda e: e[PROGRAM].update(guards_code=["L['x'].size()[2] > 1"]), "a dimension that no input has"),
        (lambda e: e[PROGRAM].update(guards_code=["exit(\n1)"]), "cannot read the expression"),
    ],
)
def test_a_wrong_archive_gives_one_line(entries, pack, refusal, change, message):
    change(entries)
    assert message in refusal(pack(entries))


@pytest.mark.parametrize("name", [PROGRAM, "data/weights/weight_0"])
def test_an_entry_that_inflates_too_far_is_refused_unread(entries, pack, refusal, name):
    assert "inflates past the limit" in refusal(
        pack(entries | {name: bytes(300 << 20)}, compression=zipfile.ZIP_DEFLATED)
    )


def test_an_entry_that_is_larger_than_it_says_is_not_inflated(entries, pack, refusal):
    path = pack(entries | {"data/weights/weight_0": bytes(300 << 20)}, compression=zipfile.ZIP_DEFLATED)
    path.write_bytes(path.read_bytes().replace((300 << 20).to_bytes(4, "little"), (16).to_bytes(4, "little")))
    assert "not of the size that the archive states" in refusal(path)


def test_a_cut_damaged_or_foreign_file_gives_one_line(tmp_path, refusal):
    whole = SAMPLE.read_bytes()
    for content, message in (
        (whole[: len(whole) // 2], "cut short"),
        (whole[:4], "cut short"),
        (whole.replace(b"aten.linear", b"aten.linea_"), "checksum is wrong"),
        (b"", "empty"),
        (b"\x80\x02pickled", "no zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ):
        (tmp_path / "model.pt2").write_bytes(content)
        assert message in refusal(tmp_path / "model.pt2")


def test_all_missing_operators_are_listed_and_coverage_names_them(entries, pack, tool):
    names = [f"plugin::operator_number_{i:03}" for i in range(100)]
    branch = next(node for node in nodes(entries) if node["target"].endswith("cond"))["inputs"][1]["arg"]
    branch["as_graph"]["graph"]["nodes"] += [
        {"target": f"torch.ops.{name.replace('::', '.')}.default"} for name in names
    ]
    path = pack(entries)
    with pytest.raises(opyard.LookupError, match=f"100 operators that do not exist: {', '.join(names)}"):
        opyard.Graph.load(path)
    done = tool(
        "dump_registry", "coverage", "--plugin", "sim", "--key", "Sim", "--ops", path, "--format", "json"
    )
    report = json.loads(done.stdout)
    assert report["undefined"] == names
    assert {"aten::linear", "aten::is_nonzero"} < {name for group in report.values() for name in group}


def test_python_has_states_and_a_deep_copy_shares_none():
    graph = opyard.Graph.load(SAMPLE)
    inputs = [opyard.tensor([[1.0, 2.0]]), {"rows": opyard.tensor([0.0, 1.0])}]
    state = graph.new_state()
    runners = graph, copy.copy(graph), copy.deepcopy(graph), pickle.loads(pickle.dumps(graph)), state, state
    assert [runner.run(inputs)[1].tolist()[0] for runner in runners] == [1, 2, 1, 1, 1, 2]
    assert state.buffers()["total"].tolist() == [2, 4]
    assert list(state.parameters()) == ["layer.weight", "layer.bias"]
