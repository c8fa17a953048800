import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import opyard
from opyard import ops, tensor

aten = ops.aten


def test_every_spelling_reaches_the_operator():
    x, y = tensor([1, 2]), tensor([10, 20])
    for result in (
        opyard.call("aten::add.Tensor", x, y, alpha=2),
        opyard.call("aten::add", self=x, alpha=2, other=y),
        aten.add(x, y, alpha=2),
        aten.add.Tensor(x, other=y, alpha=2),
        opyard.find_operator("aten::add")(x, y, alpha=2),
        x.add(y, alpha=2),
    ):
        assert result.tolist() == [21, 42]


def test_an_operator_describes_itself():
    assert (
        aten.add.Tensor.__doc__ == "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor"
    )
    assert aten.add.Scalar.__doc__ in aten.add.__doc__.splitlines()
    assert aten.add.Tensor in aten.add.overloads
    assert aten.relu.default.name == "aten::relu.default"
    described = [
        (a.name, a.type, a.writes, a.keyword_only, a.has_default) for a in aten.add_.Tensor.schema.arguments
    ]
    assert described == [
        ("self", "Tensor", True, False, False),
        ("other", "Tensor", False, False, False),
        ("alpha", "Scalar", False, True, True),
    ]
    assert "relu" in dir(aten) and "aten" in dir(ops)
    with pytest.raises(opyard.LookupError, match="overloads"):
        _ = aten.add.schema


def test_a_wrong_name_gets_the_nearest():
    with pytest.raises(opyard.LookupError, match="aten::relu"):
        opyard.call("aten::rellu")
    with pytest.raises(AttributeError, match="aten::relu"):
        _ = aten.rellu
    with pytest.raises(AttributeError, match=r"aten::add\.Tensor"):
        _ = aten.add.Tensr
    for call in lambda: opyard.call(), lambda: opyard.call(3), lambda: opyard.Operator.__repr__(3):
        with pytest.raises(opyard.ArgumentError):
            call()


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((), {}, "argument 'other' is missing"),
        (("two",), {}, "argument 'other' expects Tensor"),
        ((1,), {"alhpa": 2}, "Did you mean alpha"),
        ((1,), {"self": 2}, "given twice"),
        ((np.dtype(int),), {}, "argument 2: no schema type holds a numpy.dtypes.Int64DType"),
        ((np.float32,), {}, "argument 2: no schema type holds <class 'numpy.float32'>"),
        ((1,), {"alpha": 2**64}, "argument 'alpha': the int does not fit"),
    ],
)
def test_wrong_arguments_are_named(args, kwargs, message):
    with pytest.raises(opyard.ArgumentError, match=f"aten::add.Tensor: .*{message}"):
        aten.add.Tensor(tensor([1]), *args, **kwargs)


def test_a_list_that_holds_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(opyard.ArgumentError, match="nested"):
        aten.zeros(endless)
    with pytest.raises(opyard.ArgumentError, match="nested"):
        tensor(endless)


def test_calls_bind_as_in_cpp_however_often_they_repeat(build):
    calls = [
        ("aten::sum", [[[1.0, 2.0]]], {}),
        ("aten::sum", [[[1.0, 2.0]], 1], {}),
        ("aten::sum", [[[1.0, 2.0]], [0]], {"keepdim": True}),
        ("aten::sum", [[[1.0, 2.0]]], {"dtype": "float64"}),
        ("aten::sum", [[[1.0, 2.0]]], {"keepdim": True, "dim": [0, 1]}),
        ("aten::sum", [[[1.0, 2.0]]], {"dim": [0, 1], "keepdim": False}),
        ("aten::clamp", [[1, 5]], {"min": 2}),
        ("aten::clamp", [[1, 5]], {"max": 2}),
        ("aten::clamp", [[1, 5], None, 2.5], {}),
        ("aten::div", [[7, 9], 2], {"rounding_mode": "floor"}),
        ("aten::div", [[7, 9], 2], {}),
    ]
    lines = "".join(
        json.dumps({"op": op, "args": args, "kwargs": kwargs}) + "\n" for op, args, kwargs in calls
    )
    answers = subprocess.check_output([build / "bin/call_op", "--batch", "-"], input=lines, text=True)
    for _ in range(3):
        for (op, args, kwargs), answer in zip(calls, answers.splitlines(), strict=True):
            [expected] = json.loads(answer)["returns"]
            result = opyard.call(op, tensor(args[0]), *args[1:], **kwargs)
            got = result.dtype.name, list(result.shape), result.flatten().tolist()
            assert got == (expected["dtype"], expected["shape"], expected["data"])


@pytest.mark.parametrize(
    ("kind", "given", "expected"),
    [
        ("float", 2, 2.0),
        ("int", np.int8(3), 3),
        ("float", np.float32(0.5), 0.5),
        ("bool", np.True_, True),
        ("str", "żółw\0", "żółw\0"),
        ("int[2]", 3, [3, 3]),
        ("int[]", (1, 2), [1, 2]),
        ("int[]", [], []),
        ("float[]", [1, 2.5], [1.0, 2.5]),
        ("int?[]", [1, None], [1, None]),
        ("(int, str)", [1, "a"], (1, "a")),
        ("Dict(str, float[])", {"a": [1]}, {"a": [1.0]}),
        ("Any", (1, [True, "b"], {2: None}), (1, [True, "b"], {2: None})),
        ("ScalarType", "float16", opyard.float16),
        ("Device", "meta", opyard.Device("meta")),
        ("Layout", opyard.Layout.strided, opyard.Layout.strided),
        ("MemoryFormat", "channels_last", opyard.MemoryFormat.channels_last),
    ],
)
def test_values_cross_both_ways(lib, kind, given, expected):
    lib.define(f"echo({kind} value) -> ({kind} same)")
    lib.impl("echo", lambda value: value)
    for _ in range(2):
        assert repr(ops.t.echo(given)) == repr(expected)


@pytest.mark.parametrize("shape", [(), (1,)])
@pytest.mark.parametrize("dtype", [opyard.bool, opyard.int8, opyard.float32, opyard.float64])
@pytest.mark.parametrize("number", [True, 3, 0.1])
def test_a_number_for_a_tensor_promotes_as_a_scalar_does(shape, dtype, number):
    x = aten.ones(shape, dtype=dtype)
    assert repr(aten.mul.Tensor(x, number)) == repr(aten.mul.Scalar(x, number))


def test_a_number_keeps_its_value_beside_a_narrow_tensor_with_no_dimensions():
    aten.mul.Tensor(tensor(1.0), 1e5)
    assert aten.mul.Tensor(tensor(2**-10, opyard.float16), 1e5).item() == pytest.approx(97.66, rel=1e-3)
    assert aten.div.Tensor(tensor(255, opyard.uint8), 256).item() == 255 / 256
    with pytest.raises(opyard.ArgumentError, match="expects Scalar"):
        aten.mul.Scalar(tensor(1, opyard.uint8), tensor(2))


def test_a_number_is_no_tensor_alone_or_to_write_to():
    with pytest.raises(opyard.ArgumentError, match="expects Tensor"):
        aten.relu(1.0)
    with pytest.raises(opyard.ArgumentError, match="expects Tensor"):
        aten.add_.Tensor(1.0, tensor(1.0))


def test_results_are_none_one_or_a_tuple_and_written_tensors_come_back():
    x, out = tensor([3.0, 1.0]), tensor([0.0, 0.0])
    assert x.add_(1) is x
    assert aten.neg(x, out=out) is out
    values, indices = aten.sort(x)
    assert (values.tolist(), indices.tolist()) == ([2.0, 4.0], [1, 0])
    first, second = aten.topk(x, 1, values=values, indices=indices)
    assert first is values and second is indices
    assert (values.tolist(), indices.tolist()) == ([4.0], [0])
    assert [part.tolist() for part in x.chunk(2)] == [[4.0], [2.0]]


def test_generators_repeat():
    draws = [aten.empty([3]).uniform_(generator=opyard.Generator(7)).tolist() for _ in range(2)]
    opyard.manual_seed(7)
    assert draws[0] == draws[1] == aten.rand([3]).tolist()


def test_calls_keep_no_reference():
    x, text = tensor([1.0]), "".join(["flo", "or"])
    before = sys.getrefcount(x), sys.getrefcount(text)
    for _ in range(100):
        aten.cat([x, x]), x.mul_(1), aten.div(x, x, rounding_mode=text)
        with pytest.raises(opyard.ArgumentError):
            aten.relu(x, text)
    assert (sys.getrefcount(x), sys.getrefcount(text)) == before


def test_a_new_overload_or_default_is_seen_at_once(lib):
    lib.define("f.wide(Scalar a, int b=1) -> int")
    lib.impl("f.wide", lambda a, b: b)
    f = ops.t.f
    assert [f(0), f(0)] == [1, 1]
    for default in 2, 3:
        with opyard.Library("t") as other:
            other.define(f"f.exact(int a, int b={default}) -> int")
            other.impl("f.exact", lambda a, b: b)
            assert [f(0), f(0), f.exact(0)] == [default] * 3
    assert f(0) == 1


def test_handles_survive_reloads(build, tmp_path):
    path = tmp_path / "libchanging.so"
    shutil.copy(build / "tests/fixtures/libversion1.so", path)
    plugin = opyard.load_plugin(path)
    version, token = ops.fixture.version, ops.fixture.token()
    assert (version(), ops.fixture.read(token), plugin.path) == (1, 1, str(path))
    shutil.copy(build / "tests/fixtures/libversion2.so", tmp_path / "next")
    (tmp_path / "next").replace(path)
    plugin.reload()
    assert version() == 2
    plugin.unload()
    with pytest.raises(opyard.LookupError, match="fixture::version"):
        version()
    assert not plugin.is_loaded() and "objects" in plugin.holders()[0]
    del token
    assert plugin.holders() == []


def test_a_plugin_that_fails_says_why():
    with pytest.raises(opyard.PluginError, match=r"missing\\xff"):
        opyard.load_plugin("./missing\udcff.so")
