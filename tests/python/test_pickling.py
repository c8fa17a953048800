import copy
import io
import itertools
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import opyard
from opyard import _core, _memory_blocks, _pickling, ops, tensor

aten = ops.aten
STORED = Path(__file__).with_name("stored_v1.pickle")
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.fixture(params=[pickled, copy.deepcopy])
def duplicate(request):
    return request.param


def facts(x):
    return x.dtype, x.shape, x.strides, x.device, x.requires_grad, x.tolist()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_dtype_in_every_protocol(protocol):
    for dtype in opyard.DType:
        x = tensor([[0, 1, 2], [3, 0, 1]]).to(dtype).T
        assert facts(pickle.loads(pickle.dumps(x, protocol))) == facts(x)


@pytest.mark.parametrize("device", ["cpu", "sim", "lazy"])
def test_shapes_strides_and_devices_stay_and_the_memory_is_new(duplicate, load, device):
    load("sim"), load("opyard_lazy")
    x = (aten.arange(24.0).to(device) + 1).view(2, 3, 2, 2)
    last = x.contiguous(memory_format="channels_last")
    for original in x, last, x[1, 2, 0, 1], x[:, :0], x[1, ::2], x[0, 0, :1].expand(3, 2):
        made = duplicate(original)
        assert type(made) is opyard.Tensor and facts(made) == facts(original)
        assert not _core.shares_storage(made, original)


def test_meta_tensors_have_no_data(duplicate):
    x = aten.empty([2**20, 2**20], device="meta").T[1:, :5]
    made = duplicate(x)
    assert (made.shape, made.strides, made.device) == (x.shape, x.strides, "meta")


def test_a_loaded_tensor_is_an_ordinary_one(duplicate):
    made = duplicate(opyard.from_dlpack(np.ones(2, np.uint8)))
    assert aten.neg(aten.ones([1000], dtype="uint8"), out=made).shape == (1000,)


def test_out_of_band_buffers_are_the_tensor_s_own_memory():
    x, buffers = aten.arange(10_000.0), []
    data = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(data) < 200 and np.frombuffer(buffers[0], np.uint8).ctypes.data == x.data_ptr()
    with pytest.raises(opyard.ArgumentError, match="exported"):
        aten.neg(aten.ones([20_000]), out=x)
    made = pickle.loads(data, buffers=buffers)
    x.zero_()
    assert made.tolist() == list(range(10_000))


@pytest.mark.parametrize("size", [12, 1200])
def test_views_share_again_in_any_order(duplicate, size):
    x = aten.arange(float(2 * size)).view(size, 2)
    views = [x, x[1], x[:2, 0], x[:, 1], x[1:3].view(opyard.uint8)[:, 1:]]
    for order in itertools.permutations(range(len(views))):
        made = dict(zip(order, duplicate([views[i] for i in order]), strict=True))
        for i, view in enumerate(views):
            assert facts(made[i]) == facts(view) and _core.shares_storage(made[i], made[0])
        made[0].zero_()
        assert not any(view.any() for view in made.values())


def test_random_slices_see_each_other_s_writes_as_before(duplicate):
    draw = random.Random(0)
    for _ in range(100):
        x = aten.arange(3000, dtype="int16")
        starts = [draw.randrange(3000) for _ in range(12)]
        views = [x[i : i + draw.choice([3, 90, 1500]) : draw.choice([1, 1, 2, 30])] for i in starts]
        made = duplicate(views)
        for view in views + made:
            view += 1
        assert [view.tolist() for view in made] == [view.tolist() for view in views]


def test_a_part_of_a_large_tensor_goes_alone():
    x = aten.arange(1_000_000.0).view(1000, 1000)
    for part in x[500], x[:, 3], x[7, 7].expand(1000, 1000):
        assert len(pickle.dumps(part)) < 4300 and pickled(part).equal(part)
    assert len(pickle.dumps([x[1], x[2], x[999]])) < 13_000
    assert len(pickle.dumps([x, x[1], x.T])) < 4_001_000
    flat = x.view(-1)
    assert len(pickle.dumps([flat[i : i + 1000] for i in range(0, 100_000, 100)])) < 2_000_000


def test_a_pickler_that_stays_open_sees_writes():
    x, stream = aten.zeros([1000]), io.BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.dump(x[:2])
    pickler.dump(x[:5])
    x += 1
    pickler.dump(x[:2])
    stream.seek(0)
    unpickler = pickle.Unpickler(stream)
    first = unpickler.load().fill_(7)
    assert unpickler.load().tolist() == [7, 7, 0, 0, 0] and first.tolist() == [7, 7]
    assert unpickler.load().tolist() == [1, 1]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_deep_copy_keeps_gradients_in_their_flat_buffer(order):
    weights, gradients = aten.zeros([2000]), aten.zeros([2000])
    halves = [weights[start : start + 1000].detach().requires_grad_() for start in (0, 1000)]
    halves[0].grad, halves[1].grad = gradients[:1000], gradients[1000:]
    parts = halves, weights, gradients
    made = copy.deepcopy({i: parts[i] for i in order})
    made[1] += 1
    made[2] += 2
    assert [(half[0].item(), half.grad[0].item()) for half in made[0]] == [(1, 2), (1, 2)]
    assert halves[0].grad[0].item() == 0


def test_gradients():
    w = tensor([1.0, 2.0], requires_grad=True)
    (w * w).sum().backward()
    twin, same = copy.deepcopy([w, w])
    assert twin is same and twin.is_leaf and twin.grad.tolist() == [2, 4]
    twin.sum().backward()
    assert (twin.grad.tolist(), w.grad.tolist()) == ([3, 5], [2, 4])
    for made in pickled(w), pickled(w * 1), copy.copy(w):
        assert made.requires_grad and made.is_leaf and made.grad is None
    with pytest.raises(opyard.GradientError, match="only leaves"):
        copy.deepcopy(w * 1)
    frozen = copy.deepcopy(w.requires_grad_(False))
    assert not frozen.requires_grad and frozen.grad.tolist() == [2, 4]


def test_a_parameter_keeps_its_state_when_its_buffer_comes_later():
    flat = aten.ones([1000])
    w = flat[10:12].detach().requires_grad_()
    w.sum().backward()
    w, flat = copy.deepcopy([w, flat])
    flat *= 3
    (w * w).sum().backward()
    assert w.grad.tolist() == [7, 7]


def test_a_shallow_copy_shares_the_memory():
    x = tensor([1, 2])
    copy.copy(x).zero_()
    assert x.tolist() == [0, 0] and not copy.copy(x).is_same(x)


def test_a_deep_copy_in_a_trace_is_replayed():
    step = tensor([1.0])
    graph = opyard.trace(lambda x: copy.deepcopy(x).add_(copy.deepcopy(step).mul_(2)), tensor([0.0]))
    assert [graph.run(tensor([5.0]))[0].item() for _ in range(2)] == [7, 7]


def test_sparse_quantized_and_named_tensors_stay_so(duplicate, load):
    load("opyard_sparse"), load("opyard_quantized"), load("opyard_named")
    x = tensor([[0.0, 1.5], [2.0, 0.0]])
    repeated = aten.sparse_coo_tensor(tensor([[1, 1]]), tensor([1.0, 2.0]), [3])
    for sparse in x.to_sparse().requires_grad_(), repeated, aten.sparse_coo_tensor([2, 2]):
        made = duplicate(sparse)
        assert (repr(made), made.is_coalesced()) == (repr(sparse), sparse.is_coalesced())
        assert made.detach().to_dense().equal(sparse.detach().to_dense())
    per_channel = x.quantize_per_channel(tensor([0.5, 0.25]), tensor([0, 1]), 0, "int8")
    for quantized in x.quantize_per_tensor(0.5, 3, "uint8"), per_channel:
        made = duplicate(quantized)
        assert made.int_repr().equal(quantized.int_repr()) and made.dequantize().equal(x)
    whole = aten.zeros([1000])
    named, whole = duplicate([whole[:4].view(2, 2).rename(["N", None]).requires_grad_(), whole])
    assert named.names() == ["N", None] and named.requires_grad and _core.shares_storage(named, whole)


def test_a_layer_that_only_its_plugin_knows_is_refused(duplicate, monkeypatch):
    monkeypatch.setattr(_core, "foreign_keys", lambda tensor: ["Batched"])
    with pytest.raises(opyard.ArgumentError, match="Batched cannot be pickled"):
        duplicate(tensor([1]))


def test_a_new_process_loads_the_plugin_or_says_that_it_is_missing(load, run_script):
    load("opyard_sparse"), load("sim")
    sparse, on_sim = (pickle.dumps(x) for x in (tensor([0, 2]).to_sparse(), tensor([1], device="sim")))
    output = run_script(f"""
        import pickle
        print(pickle.loads({sparse!r}).to_dense().tolist())
        try:
            pickle.loads({on_sim!r})
        except opyard.LookupError as error:
            print(error)
    """)
    assert output.startswith("[0, 2]\nthere is no device 'sim'")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_small_values(protocol):
    devices = opyard.Device("cpu"), opyard.Device("cuda:1")
    for value in *opyard.DType, *opyard.Layout, *opyard.MemoryFormat, *devices, aten.add, aten.relu.default:
        assert (
            pickle.loads(pickle.dumps(value, protocol)) == copy.deepcopy(value) == copy.copy(value) == value
        )


def test_an_operator_that_has_gone_is_an_error(lib):
    registration = lib.define("gone(Tensor x) -> Tensor")
    data = pickle.dumps(ops.t.gone)
    registration.remove()
    with pytest.raises(opyard.LookupError, match="t::gone"):
        pickle.loads(data)


def test_errors(duplicate):
    for kind in opyard.Error, *opyard.Error.__subclasses__():
        assert (type(made := duplicate(kind("why"))), str(made)) == (kind, "why")
    with pytest.raises(opyard.SchemaError) as caught:
        opyard.Library("t").define("f(Tensr x) -> ()")
    assert duplicate(caught.value).column == caught.value.column > 0


@pytest.mark.parametrize("clone", [pickled, copy.copy, copy.deepcopy])
def test_a_generator_s_copy_goes_on_from_the_same_place_alone(clone):
    generator = opyard.Generator(2**64 - 1)
    first = aten.empty([5]).normal_(generator=generator).tolist()
    twin = clone(generator)
    assert (
        aten.empty([5]).normal_(generator=twin).tolist()
        == aten.empty([5]).normal_(generator=generator).tolist()
        != first
    )
    with pytest.raises(opyard.ArgumentError, match="inside a trace"):
        opyard.trace(lambda: aten.empty([5]).normal_(generator=clone(generator)), [])


def test_graphs(duplicate):
    w = tensor([1.0, 2.0])
    graph = opyard.trace(lambda x: x * w, {"x": aten.ones([1, 2])}, {"w": w})
    assert repr(duplicate(graph)) == repr(graph)
    assert duplicate(graph.with_any_sizes()).run(aten.ones([2, 2]))[0].tolist() == [[1, 2], [1, 2]]
    with pytest.raises(opyard.ArgumentError):
        duplicate(graph).run(aten.ones([2, 2]))


def test_what_no_pickle_can_hold_is_an_error():
    generator = opyard.Generator(1)
    graph = opyard.trace(lambda: aten.empty([1]).normal_(generator=generator), [])
    with pytest.raises(opyard.Error, match="Generator"):
        pickle.dumps(graph)
    assert copy.deepcopy(graph) is graph


@pytest.mark.parametrize(
    "change",
    [
        {"shape": (5,)},
        {"shape": (-1,)},
        {"shape": (2**70,)},
        {"shape": (2, 2)},
        {"strides": (2,)},
        {"strides": (-1,)},
        {"strides": (2**62,)},
        {"strides": None},
        {"start": 4},
        {"start": 2},
        {"start": -4},
        {"dtype": "float64"},
        {"dtype": "float3"},
        {"dtype": "int32", "requires_grad": True},
    ],
    ids=str,
)
def test_a_record_that_does_not_fit_its_bytes_is_refused(change):
    record = {"dtype": "float32", "shape": (4,), "strides": (1,), "start": 0, "requires_grad": False}
    memory = _memory_blocks.memory_v1(bytes(16), "cpu")
    assert _pickling.tensor_v1(memory, **record).tolist() == [0, 0, 0, 0]
    with pytest.raises(opyard.ArgumentError, match="damaged"):
        _pickling.tensor_v1(memory, **record | change)


def test_a_short_buffer_is_refused():
    data = pickle.dumps(aten.ones([4]), 5, buffer_callback=lambda buffer: False)
    with pytest.raises(opyard.ArgumentError, match="damaged"):
        pickle.loads(data, buffers=[bytes(15)])


def test_a_pickle_of_the_first_format_loads(run_script):
    output = run_script(f"""
        import pathlib, pickle
        saved = pickle.loads(pathlib.Path({str(STORED)!r}).read_bytes())
        column, row, whole = saved["views"]
        whole += 1
        print(column[:2].tolist(), row[:2].tolist(), saved["weight"], saved["meta"].shape)
        print(saved["sparse"].to_dense().tolist(), saved["quantized"].dequantize().tolist())
        print(saved["named"].names())
        print(saved["graph"].run(opyard.tensor([1.0, 2.0]))[0].tolist(), *saved["values"])
        print(saved["generator"].seed, opyard._core.position_of(saved["generator"]))
    """)
    assert output.splitlines() == [
        "[2, 22] [21, 22] tensor([1.5,  -2], dtype=bfloat16, requires_grad=True) (2, 3)",
        "[0, 2] [0.5, 1.0]",
        "['N']",
        "[3.0, 8.0] DType.int8 cpu Layout.strided MemoryFormat.channels_last <operator aten::add.Tensor>",
        "7 5",
    ]
