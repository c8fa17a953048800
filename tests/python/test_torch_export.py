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

Dim = torch.export.Dim
F = torch.nn.functional
FIXED = torch.tensor(2.0)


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
    assert {buffer["name"] for buffer in saved["buffers"]} == {"words.weight", "scale", "head.bias"}

    graph = opyard.Graph.load(tmp_path / "m.json")
    assert list(graph.inputs) == ["tokens", "extra['bias']"]
    assert graph.output_names == ["output['logits']", "output['first']"]
    tokens, bias = torch.tensor([6, 0]), torch.arange(4.0)
    expected = model(tokens, {"bias": bias}, shift=2)
    torch.testing.assert_close(replay(graph, tokens, bias), [expected["logits"], expected["first"]])


def test_the_graph_has_a_copy_of_the_weights():
    model, x = torch.nn.Linear(2, 2), torch.ones(2)
    graph, expected = bridge.export(model, (x,)), model(x)
    model.weight.data.zero_()
    torch.testing.assert_close(replay(graph, x), [expected])


LENGTH = {0: Dim("length", max=6)}


@pytest.mark.parametrize(
    "shapes",
    [
        {"tokens": LENGTH},
        {"tokens": [LENGTH[0]], "extra": {"bias": None}, "shift": None},
        (LENGTH, None, None),
    ],
)
def test_dynamic_shapes_are_written_as_for_pytorch(shapes):
    model, bias = Tied(), torch.rand(4)
    graph = bridge.export(model, (torch.tensor([1, 2]), {"bias": bias}), {"shift": 2}, dynamic_shapes=shapes)
    for length in 1, 6:
        expected = model(torch.arange(length), {"bias": bias}, shift=2)["logits"]
        torch.testing.assert_close(replay(graph, torch.arange(length), bias)[0], expected)
    with pytest.raises(opyard.ArgumentError, match=r"dimension 0 of input 'tokens' is 7, but .* at most 6"):
        replay(graph, torch.arange(7), bias)


def test_dynamic_shapes_reach_into_containers_and_ints():
    def function(first, *rest, count, **more):
        return torch.cat([first[0], *rest, more["last"]]) * count

    parts = [torch.rand(size) for size in (2, 3, 4)]
    free = {0: Dim.DYNAMIC}
    shapes = {"first": [free], "rest": (free,), "count": Dim.DYNAMIC, "more": {"last": free}}
    graph = bridge.export(
        function, ([parts[0]], parts[1]), {"count": 3, "last": parts[2]}, dynamic_shapes=shapes
    )
    assert list(graph.inputs) == ["first[0]", "rest[0]", "count", "last"]
    (result,) = graph.run(
        {"first": [torch.ones(1)], "rest": [torch.ones(5)], "count": 4, "last": torch.ones(2)}
    )
    assert result.tolist() == [4] * 8
    with pytest.raises(opyard.ArgumentError, match=r"an entry for each of \['x'\]"):
        bridge.export(lambda x: x, (parts[0],), dynamic_shapes={"y": free})
    with pytest.raises(opyard.DispatchError, match="specialized"):
        bridge.export(lambda x: x.view(2), (parts[0],), dynamic_shapes=[free])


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
        lambda x: torch.add(x, 1, out=torch.empty(0)) * 2,
        lambda x: torch.kron(x, x),
        lambda x: x,
        lambda x: x * FIXED + torch.tensor(x[0].tolist()),
        lambda x: x * len(f"{x.shape}"),
        lambda x: x * 2 if isinstance(x.shape[0], int) else x,
        lambda x: x[: round(x.shape[1] / 2)] * 1,
        lambda x: torch.trapezoid(x) + torch.linalg.vander(x[0]).sum(),
    ],
)
def test_a_replay_on_other_values_does_what_pytorch_does(function):
    graph = bridge.export(function, (torch.ones(2, 3),))
    for start in 1, 5:
        ours, theirs = (torch.arange(start, start + 6.0).view(2, 3) for _ in range(2))
        torch.testing.assert_close((replay(graph, ours), ours), ([function(theirs)], theirs))


def test_one_example_may_stand_for_two_inputs():
    x = torch.ones(2)
    assert replay(bridge.export(torch.sub, (x, x)), x * 3, x)[0].tolist() == [2, 2]


def halved(x):
    while x.max().item() > 1:
        x = x / 2
    return x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + 1 if x.sum() > 5 else x - 1,
        lambda x: x * 2 if x.max().item() > 5 else x + 0,
        lambda x: x / float(x.max()) * int(x.max() + 0.5),
        lambda x: x + 1 if torch.equal(x.max(), FIXED) else x,
        lambda x: x + 1 if torch.allclose(x.max(), FIXED, atol=0.5) else x,
        halved,
    ],
)
def test_a_value_that_the_model_reads_is_checked_by_the_replay(function, capfd):
    example = torch.tensor([1.0, 2.0])
    graph = bridge.export(function, (example,))
    assert "def forward" not in capfd.readouterr().err
    torch.testing.assert_close(replay(graph, example), [function(example)])
    with pytest.raises(opyard.ArgumentError, match=r"the model read a value at line \d+ of"):
        replay(graph, torch.tensor([1.0, 7.5]))


def test_decomposing_an_operator_keeps_the_gradients_of_the_rest():
    def function(x):
        with torch.no_grad():
            scale = torch.trapezoid(x)
        return torch.trapezoid(x * x.detach()) * scale + torch.gradient(x)[0].sum()

    graph = bridge.export(function, (torch.ones(4),))
    theirs = torch.rand(4, requires_grad=True)
    ours = opyard.from_dlpack(theirs.detach()).requires_grad_()
    function(theirs).backward()
    graph.run([ours])[0].backward()
    torch.testing.assert_close(torch.from_dlpack(ours.grad), theirs.grad)


def on_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (torch.special.airy_ai, "special_airy_ai"),
        (lambda x: (x, "text"), r"the result\[1\] is a str"),
        (lambda x: x.to(torch.float8_e5m2fnuz), "none that opyard has"),
        (lambda x: torch.tensor([x.min(), x.max()]), "cannot follow"),
        (lambda x: torch.from_numpy((x + 1).numpy()), "cannot follow"),
        (lambda x: x * 2 if x.tolist()[1] > 5 else x, "cannot follow"),
        (lambda x: x + on_another_thread(x.neg), "cannot follow"),
        (lambda x: x * 2 if type(x) is torch.Tensor else x, "other results than the model"),
        (lambda x: (z := x * 1j).conj() + z.mul_(2), "its conjugate"),
    ],
)
def test_what_a_graph_cannot_hold_is_refused(function, message):
    with pytest.raises(opyard.Error, match=message):
        bridge.export(function, (torch.ones(2),))


def test_tensors_in_other_containers_are_inputs_or_refused():
    batch = dataclasses.make_dataclass("Batch", ["parts"], frozen=True)(collections.UserDict(x=torch.ones(1)))
    pair = collections.namedtuple("Pair", "left right")
    graph = bridge.export(lambda batch, p: pair(batch.parts["x"] * p.left, p.right), (batch, pair(2, FIXED)))
    assert list(graph.inputs) == ["batch.parts['x']", "p.right"]
    assert [y.item() for y in replay(graph, torch.tensor([4.0]), torch.tensor(5.0))] == [8, 5]
    assert type(batch.parts["x"]) is torch.Tensor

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


def test_an_offered_operator_is_exported_as_itself(offered):
    triple = offered("triple(Tensor x) -> Tensor", lambda x: x * 3)
    graph = bridge.export(lambda x: triple(x) + 1, (torch.ones(2),), dynamic_shapes=[{0: Dim.DYNAMIC}])
    assert "t::triple" in str(graph)
    assert replay(graph, torch.ones(3))[0].tolist() == [4, 4, 4]


SMALL_NET = torch.nn.Sequential(
    torch.nn.Conv2d(4, 4, 1),
    torch.nn.BatchNorm2d(4),
    torch.nn.ReLU6(inplace=True),
    torch.nn.Upsample(scale_factor=2),
    torch.nn.AdaptiveAvgPool2d(1),
    torch.nn.Flatten(),
    torch.nn.Linear(4, 3),
).eval()


@pytest.mark.parametrize(
    "function",
    [
        SMALL_NET,
        lambda x: x / x.size(0),
        lambda x: x[:, :, :1].expand_as(x).narrow(3, -1, 1) * 2,
        lambda x: F.adaptive_avg_pool2d(x, (1, None)),
    ],
)
def test_sizes_are_fixed_until_with_any_sizes(function):
    graph, x = bridge.export(function, (torch.ones(2, 4, 4, 4),)), torch.randn(3, 4, 6, 12)
    with pytest.raises(opyard.ArgumentError, match=r"dimension 0 of input .* is 3, but .* dynamic_shapes"):
        replay(graph, x)
    torch.testing.assert_close(replay(graph.with_any_sizes(), x), [function(x)])


@pytest.mark.parametrize("function", [lambda x: x * len(x.T), lambda x: x + 1 if x.shape[1] < 6 else x])
def test_with_any_sizes_refuses_those_that_the_model_treats_otherwise(function):
    graph = bridge.export(function, (torch.ones(2, 4),)).with_any_sizes()
    with pytest.raises(opyard.ArgumentError, match="dimension 1 of input 'x' is 8"):
        replay(graph, torch.ones(2, 8))
