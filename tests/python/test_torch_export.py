import collections
import dataclasses
import json
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
replay = pytest.importorskip("torch_replay").replay
pytestmark = pytest.mark.torch

FIXED = torch.tensor(2.0)


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.Embedding(7, 4)
        self.head = torch.nn.Linear(4, 7)
        self.head.weight = self.words.weight
        self.register_buffer("scale", torch.full([4], 3.0))

    def forward(self, tokens, extra, *, shift):
        hidden = self.words(tokens) * self.scale + extra["bias"]
        return {"logits": self.head(hidden.add_(shift)), "loss": None, "first": hidden[0]}


def test_a_saved_model_has_its_names_and_tied_weights_once(tmp_path):
    model = Tied()
    bridge.export(model, (torch.tensor([1, 2]), {"bias": torch.ones(4)}), {"shift": 2}).save(
        tmp_path / "m.json"
    )
    saved = json.loads((tmp_path / "m.json").read_text())
    weights = {buffer["name"] for buffer in saved["buffers"] if not buffer["name"].startswith("constant")}
    assert weights == {"words.weight", "scale", "head.bias"}

    graph = opyard.Graph.load(tmp_path / "m.json")
    assert list(graph.inputs) == ["tokens", "extra['bias']"]
    tokens, bias = torch.tensor([6, 0]), torch.arange(4.0)
    expected = model(tokens, {"bias": bias}, shift=2)
    torch.testing.assert_close(replay(graph, tokens, bias), [expected["logits"], expected["first"]])


def write_through_views(x):
    y = torch.zeros(2, 3)
    y[0].copy_(x[1])
    x[0].mul_(2)
    return y.t_() + x.t()


@pytest.mark.parametrize(
    "function",
    [
        write_through_views,
        lambda x: torch.tensor([1.0, 2.0, 3.0]).add_(x[0]),
        lambda x: (x + 1).data[1] * 2,
        lambda x: torch.empty(0).set_((x * 2).untyped_storage(), 1, [2], [2]) + 1,
        lambda x: torch.add(x, 1, out=torch.empty(0)) * 2,
        lambda x: (x + 1).resize_(9)[:6],
        lambda x: torch.kron(x, x),
        lambda x: x,
        lambda x: torch.stack([x.min(), x.max()]),
        lambda x: x.new_tensor([FIXED, 1]) * x.sum() + FIXED.tolist(),
        lambda x: x * sum(torch.arange(3).tolist()) * float((FIXED * 2).numpy()),
        lambda x: x * len(f"{x.shape}") + on_another_thread(lambda: FIXED * x.size(0)),
        lambda x: print(x + 1) or x * 2,
        lambda x: x * 2 if type(x) is torch.Tensor else x[0],
        lambda x: x.tensor_split(torch.tensor([1]))[1] * 2,
    ],
)
def test_a_replay_on_other_values_does_what_pytorch_does(function):
    graph = bridge.export(function, (torch.zeros(2, 3),))
    for start in 1, 5:
        ours, theirs = (torch.arange(start, start + 6.0).view(2, 3) for _ in range(2))
        torch.testing.assert_close((replay(graph, ours), ours), ([function(theirs)], theirs))


def test_views_that_happen_to_be_equal_stay_apart():
    def function(x):
        first, last = x[:1], x[-1:]
        return first * 10 + last

    graph = bridge.export(function, (torch.ones(1),)).with_any_sizes()
    assert replay(graph, torch.tensor([1.0, 2.0]))[0].item() == 12


def test_a_branch_on_a_value_is_checked_by_the_replay():
    graph = bridge.export(lambda x: x + 1 if x.sum() > 0 else x - 1, (torch.ones(2),))
    with pytest.raises(opyard.ArgumentError, match="when it was traced"):
        replay(graph, -torch.ones(2))


def test_what_a_graph_cannot_hold_is_refused():
    x = torch.ones(2)
    with pytest.raises(opyard.DispatchError, match="special_airy_ai"):
        bridge.export(torch.special.airy_ai, (x,))
    with pytest.raises(opyard.ArgumentError, match=r"the result\[1\] is a str"):
        bridge.export(lambda x: (x, "text"), (x,))
    with pytest.raises(opyard.ArgumentError, match=r"'z': opyard has no dtype torch\.float8_e5m2fnuz"):
        bridge.export(lambda z: z, (x.to(torch.float8_e5m2fnuz),))
    with pytest.raises(opyard.ArgumentError, match="Pass a clone"):
        bridge.export(torch.add, (x, x))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.tensor([x.min(), x.max()]),
        lambda x: torch.as_tensor(data=[[x[0]]]),
        lambda x: x.new_tensor((x.sum(),)),
        lambda x: torch.Tensor([x.min(), x.max()]),
        lambda x: torch.LongTensor([x.argmax(), 1]),
        lambda x: torch.tensor(x.tolist()),
        lambda x: torch.from_numpy((x + 1).numpy()),
        lambda x: x[None][:, [x.argmax(), 0]],
        lambda x: x * torch.rand(1).tolist()[0],
        lambda x: x * torch.tensor([0.0, 0.0]).add_(x).tolist()[0],
        lambda x: x * x.data_ptr(),
        lambda x: torch.tensor_split(x, x.long())[0],
        lambda x: x.tensor_split(tensor_indices_or_sections=x.long())[0],
    ],
)
def test_a_value_that_would_be_frozen_is_refused(function):
    with pytest.raises(opyard.DispatchError, match=r"use torch\.stack"):
        bridge.export(function, (torch.ones(2),))


def test_tensors_in_other_containers_are_inputs_or_refused():
    batch = dataclasses.make_dataclass("Batch", ["parts"])(collections.UserDict(x=torch.ones(1)))
    graph = bridge.export(lambda batch: batch.parts["x"] * 2, (batch,))
    assert list(graph.inputs) == ["batch.parts['x']"]
    assert replay(graph, torch.tensor([4.0]))[0].item() == 8

    options = types.SimpleNamespace(scale=2, layer=torch.nn.Linear(1, 1))
    options.itself = options
    assert list(bridge.export(lambda x, o: o.layer(x), (torch.ones(1), options)).inputs) == ["x"]
    options.more = [types.SimpleNamespace(x=torch.ones(1))]
    with pytest.raises(opyard.ArgumentError, match="`args` is a tuple"):
        bridge.export(torch.relu, torch.ones(2))
    with pytest.raises(opyard.ArgumentError, match="'o' is a SimpleNamespace that holds tensors"):
        bridge.export(lambda o: o.more[0].x * 2, (options,))


def test_pytorchs_tensor_is_called_so_in_errors():
    x, theirs = opyard.tensor([1.0]), torch.ones(1, requires_grad=True)
    run = opyard.trace(lambda x: -x, x).run
    for mistake in lambda: x + theirs, lambda: x[theirs], lambda: run([theirs]), lambda: run(theirs):
        with pytest.raises(opyard.ArgumentError, match=r"the torch\.Tensor requires"):
            mistake()


@pytest.mark.parametrize("read", [torch.neg, lambda x: x.tolist()[0], lambda x: x.numpy().max()])
def test_another_thread_may_not_use_what_varies(read):
    x = torch.ones(2)
    with pytest.raises(opyard.DispatchError, match="another thread"):
        bridge.export(lambda x: x + on_another_thread(lambda y=x * 2: read(y)), (x,))
    assert type(x) is torch.Tensor


def test_a_waiting_thread_changes_no_graph_and_is_watched():
    def function(x):
        assert f"{x.sum():.1f}" == "3.0"
        return x * 2 if type(x + 1) is torch.Tensor else x[5]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        graph = bridge.export(function, (torch.tensor([1.0, 2.0]),))
        assert replay(graph, torch.tensor([3.0, 0.0]))[0].tolist() == [6, 0]
        with pytest.raises(opyard.DispatchError, match="another thread"):
            bridge.export(lambda x: x + pool.submit(x.neg).result(), (torch.ones(2),))
        assert pool.submit(int).result() == 0


def test_an_array_from_before_the_values_came_is_refused():
    def function(x):
        total = torch.zeros(2)
        array = total.numpy()
        total += x
        return x * float(array[0])

    with pytest.raises(opyard.Error, match="pointer or an array"):
        bridge.export(function, (torch.ones(2),))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.contiguous().view(-1) * 2,
        lambda x: x.ravel() * 2,
        lambda x: x.reshape(-1).add_(1) + x.sum(),
        lambda x: x.to(memory_format=torch.contiguous_format).float().cpu() * 2,
    ],
)
def test_a_replay_on_other_strides_does_what_pytorch_does(function):
    graph = bridge.export(function, (torch.zeros(3, 3),))
    ours, theirs = (torch.arange(9.0).view(3, 3).t() for _ in range(2))
    torch.testing.assert_close((replay(graph, ours), ours), ([function(theirs)], theirs))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.contiguous().add_(1) * 1,
        lambda x: x * x.stride(0),
        lambda x: x + 1 if x.is_contiguous() else x - 1,
    ],
)
def test_code_that_depends_on_strides_is_refused_for_others(function):
    graph = bridge.export(function, (torch.zeros(3, 3),))
    torch.testing.assert_close(replay(graph, torch.ones(3, 3)), [function(torch.ones(3, 3))])
    x = torch.zeros(3, 3).t()
    with pytest.raises(opyard.ArgumentError, match="when it was traced"):
        replay(graph, x)
    assert not x.any()


def test_cpu_means_the_cpu_in_a_replay_elsewhere(load):
    load("opyard_lazy")
    graph = bridge.export(lambda x: (x.cpu() + 1, x + 1), (torch.ones(2),))
    outputs = graph.run([opyard.tensor([1.0, 2.0], device="lazy")])
    assert [(y.device.type, y.tolist()) for y in outputs] == [("cpu", [2, 3]), ("lazy", [2, 3])]


def fill_prefix(x):
    y = x * 1
    y[..., :8] = 0
    return y


F = torch.nn.functional
SMALL_NET = torch.nn.Sequential(
    torch.nn.Conv2d(4, 4, 1),
    torch.nn.BatchNorm2d(4),
    torch.nn.GroupNorm(2, 4),
    torch.nn.ReLU6(inplace=True),
    torch.nn.Upsample(scale_factor=2),
    torch.nn.MaxPool2d(2),
    torch.nn.AdaptiveAvgPool2d(1),
    torch.nn.Flatten(),
    torch.nn.Linear(4, 3),
    torch.nn.Softmax(1),
).eval()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, :, :, :8] * 2,
        lambda x: x[:2, None, [0, 1], ..., 0:5] * 2,
        fill_prefix,
        lambda x: x.mT.square().type_as(x).movedim(0, 1).clip(0, 1),
        lambda x: x.narrow(3, -1, 1) * 2,
        lambda x: torch.hstack([x, x]).split(4, 1)[1],
        SMALL_NET,
        lambda x: x[:, :, :1].expand_as(x),
        lambda x: x.tensor_split(2, 2)[1],
    ],
)
def test_what_reads_no_size_works_for_any(function):
    graph = bridge.export(function, (torch.ones(2, 4, 4, 4),)).with_any_sizes()
    x = torch.randn(3, 4, 6, 12)
    torch.testing.assert_close(replay(graph, x), [function(x)])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.cov(x[0]),
        lambda x: F.adaptive_avg_pool2d(x, (1, None)),
        lambda x: F.interpolate(x[None], scale_factor=0.5, mode="area"),
    ],
)
def test_a_size_that_pytorch_read_is_checked(function, tmp_path):
    bridge.export(function, (torch.ones(2, 4, 4),)).save(tmp_path / "graph.json")
    graph = opyard.Graph.load(tmp_path / "graph.json").with_any_sizes()
    x = torch.randn(2, 4, 4)
    torch.testing.assert_close(replay(graph, x), [function(x)])
    for device in "cpu", "meta":
        with pytest.raises(opyard.ArgumentError, match="opyard_trace::size, gave 8, but 4"):
            graph.run([opyard.ops.aten.ones([2, 4, 8], device=device)])


def test_a_view_that_pytorch_made_with_no_call_fixes_the_sizes():
    graph = bridge.export(lambda x: (x * 1).resize_as_(x.t()), (torch.ones(2, 3),)).with_any_sizes()
    with pytest.raises(opyard.ArgumentError, match="opyard_trace::size, gave 4, but 2"):
        replay(graph, torch.ones(4, 3))


def test_a_subclass_still_sees_its_calls():
    class Doubling(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            result = super().__torch_function__(func, types, args, kwargs)
            return result.as_subclass(torch.Tensor) * 2 if func is torch.add else result

    weight = torch.ones(2).as_subclass(Doubling)
    graph = bridge.export(lambda x: torch.add(x, weight), (torch.ones(2),))
    assert replay(graph, torch.zeros(2))[0].tolist() == [2, 2]
