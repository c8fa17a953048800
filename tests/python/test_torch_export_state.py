"""Export leaves a model as it was, carries its buffers, and refuses state that a graph would drop."""

import copy
import types

import numpy as np
import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
replay = pytest.importorskip("torch_replay").replay
pytestmark = pytest.mark.torch


class Stateful(torch.nn.Module):
    def __init__(self, step):
        super().__init__()
        self.step = step
        self.weight = torch.nn.Parameter(torch.ones(2))
        self.register_buffer("total", torch.zeros(2))
        self.norm = torch.nn.BatchNorm1d(1)
        self.last, self.calls, self.history = None, 0, []

    def forward(self, x):
        return self.step(self, x)

    def assert_untouched(self):
        torch.testing.assert_close(self.state_dict(), Stateful(None).state_dict())
        assert (self.last, self.calls, self.history) == (None, 0, [])


def replace_buffer(self, x):
    self.total = self.total + x
    return self.total


def replace_data(self, x):
    self.weight.data = self.weight * 2
    return x


def write_through_numpy(self, x):
    y = x * self.weight
    self.weight.detach().numpy()[0] += 1
    return y


def carry_hidden(self, x):
    self.last = x * 1 if self.last is None else x + self.last
    return self.last


def carry_list(self, x):
    self.history.append(x * 1)
    return sum(self.history)


def count_steps(self, x):
    self.calls += 1
    return x * self.calls


def read_then_fill(self, x):
    y = x + self.total.tolist()[0]
    self.total.copy_(x)
    return y


def check_runs_as_model(graph, model, dtype=torch.float32):
    for x in torch.arange(6.0, dtype=dtype).view(3, 2):
        torch.testing.assert_close(replay(graph, x), [model(x)])


@pytest.mark.parametrize(
    "step",
    [
        lambda self, x: self.total.add_(x) * 1,
        lambda self, x: self.total[:1].copy_(x[:1]) + self.total,
        lambda self, x: self.weight.data.mul_(2) * x,
        lambda self, x: self.norm(x[:, None]) + self.norm.running_mean,
        replace_buffer,
        read_then_fill,
    ],
)
def test_buffers_are_state_and_the_module_is_left_as_it_was(step):
    model = Stateful(step)
    graph = bridge.export(model, (torch.ones(2),))
    model.assert_untouched()
    check_runs_as_model(graph, model)


def test_a_function_keeps_the_state_of_a_module_that_it_calls():
    model = Stateful(lambda self, x: self.total.add_(x) * 1)
    graph = bridge.export(lambda x: model(x), (torch.ones(2),))
    model.assert_untouched()
    check_runs_as_model(graph, model)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (replace_data, "assigns to a tensor's `data`"),
        (write_through_numpy, "numpy|NumPy"),
        (carry_hidden, "updates 'last'"),
        (carry_list, r"updates 'history\[0\]'"),
        (count_steps, "updates 'calls'"),
    ],
)
def test_other_state_is_refused_and_the_module_is_left_as_it_was(step, message):
    model = Stateful(step)
    with pytest.raises(opyard.Error, match=message):
        bridge.export(model, (torch.zeros(2),))
    model.assert_untouched()
    with pytest.raises(opyard.Error, match=r"^export: "):
        bridge.export(lambda x: model(x), (torch.zeros(2),))
    model.assert_untouched()


class Accumulator:
    h = 0

    def __call__(self, x):
        self.h = self.h + x
        return self.h


def count_in_a_tensor(self, x):
    self.last = torch.ones(1) if self.last is None else self.last + 1
    return x * self.last


def count_in_numpy(self, x):
    self.last = self.last + 1
    return x * self.last


def flip_a_flag(self, x):
    self.last = "on" if self.last == "off" else "off"
    return x + 1 if self.last == "on" else x - 1


def carry_in_a_layer(self, x):
    layer = self.last.layers[0]
    layer.k = layer.k + x
    return layer.k


def count_in_an_array(self, x):
    self.last += 1
    return x * float(self.last[0])


def fill_once(self, x):
    if self.last is None:
        self.last = torch.ones(1)
        self.total.copy_(x)
    return x + self.total


@pytest.mark.parametrize(
    ("step", "start"),
    [
        (count_in_a_tensor, None),
        (count_in_numpy, np.int64(0)),
        (flip_a_flag, "off"),
        (carry_in_a_layer, types.SimpleNamespace(layers=[types.SimpleNamespace(k=torch.zeros(2))])),
        (lambda self, x: self.last(x), Accumulator()),
        (count_in_an_array, np.zeros(1)),
        (fill_once, None),
    ],
)
def test_state_in_other_forms_is_refused_and_put_back(step, start):
    model, fresh = Stateful(step), Stateful(step)
    model.last, fresh.last = copy.deepcopy(start), copy.deepcopy(start)
    for example in torch.zeros(2), torch.ones(2):
        with pytest.raises(opyard.ArgumentError, match=r"updates '(last|total)"):
            bridge.export(model, (example,))
    for x in torch.arange(4.0).view(2, 2):
        torch.testing.assert_close(model(x), fresh(x))


def test_state_in_a_closure_or_a_callable_is_refused_and_put_back():
    total = 0

    def add(x):
        nonlocal total
        total = total + x
        return total

    for function, name in (add, "total"), (Accumulator(), "h"):
        with pytest.raises(opyard.ArgumentError, match=f"updates '{name}'"):
            bridge.export(function, (torch.ones(2),))
        assert function(1) == 1


def clamp_weight(self, x):
    self.weight.data.clamp_(-2, 2)
    return x * self.weight


def use_scratch(self, x):
    self.total.copy_(x)
    return self.total * 2


def convert_buffer(self, x):
    self.total = self.total.to(x.dtype)
    return x + self.total


def convert_like_input(self, x):
    self.total = self.total.type_as(x)
    return x + self.total


@pytest.mark.parametrize("step", [clamp_weight, use_scratch, convert_buffer, convert_like_input])
def test_a_write_that_keeps_no_state_is_exported(step):
    model = Stateful(step)
    graph = bridge.export(model, (torch.ones(2, dtype=torch.float64),))
    model.assert_untouched()
    check_runs_as_model(graph, model, torch.float64)


def test_a_failed_export_leaves_the_module_as_it_was():
    model = Stateful(lambda self, x: torch.special.airy_ai(self.total.add_(x)))
    with pytest.raises(opyard.DispatchError, match="airy_ai"):
        bridge.export(model, (torch.ones(2),))
    model.assert_untouched()


def test_caches_and_notes_are_no_state():
    def step(self, x):
        self.calls += 1
        if self.last is None:
            self.last = torch.arange(2.0)
        self.history[:] = [x * self.last]
        return x.mul_(2) + self.last

    model, example = Stateful(step), torch.ones(2)
    graph = bridge.export(model, (example,))
    model.assert_untouched()
    assert example.tolist() == [1, 1]
    torch.testing.assert_close(replay(graph, torch.full([2], 3.0)), [copy.deepcopy(model)(example * 3)])


def test_export_draws_none_of_pytorchs_numbers_and_refuses_a_fixed_seed():
    torch.manual_seed(0)
    before = torch.get_rng_state()
    graph = bridge.export(lambda x: x + torch.rand(8), (torch.ones(8),))
    assert not torch.equal(*(replay(graph, torch.ones(8))[0] for _ in range(2)))
    for seeded in (
        lambda: torch.manual_seed(0) and torch.rand(8),
        lambda: torch.randperm(8, generator=torch.Generator().manual_seed(1)),
    ):
        with pytest.raises(opyard.Error, match=r"seed a generator|is an object"):
            bridge.export(seeded, ())
    assert torch.equal(torch.get_rng_state(), before)
