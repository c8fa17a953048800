import collections
import dataclasses
import json
import types

import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

FIXED = torch.tensor(2.0)


def replay(graph, *inputs):
    return [torch.from_dlpack(x) for x in graph.run([opyard.from_dlpack(x) for x in inputs])]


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
    with pytest.raises(opyard.ArgumentError, match=r"'z': opyard has no dtype torch\.complex64"):
        bridge.export(lambda z: z, (x.cfloat(),))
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
    x, theirs = opyard.tensor([1.0]), torch.ones(1)
    run = opyard.trace(lambda x: -x, x).run
    for mistake in lambda: x + theirs, lambda: x[theirs], lambda: run([theirs]), lambda: run(theirs):
        with pytest.raises(opyard.ArgumentError, match=r"a torch\.Tensor"):
            mistake()
