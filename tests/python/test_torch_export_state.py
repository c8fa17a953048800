"""Export leaves a model as it was, and refuses state that a graph would drop."""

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


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (lambda self, x: self.total.add_(x) * 1, "total"),
        (lambda self, x: self.total.copy_(x), "total"),
        (lambda self, x: self.weight[:1].mul_(2) * x, "weight"),
        (lambda self, x: self.norm(x[:, None]), "norm.*"),
        (lambda self, x: self.weight.data.clamp_(2, 3) * x, "weight"),
        (replace_buffer, "total"),
        (replace_data, "weight"),
        (write_through_numpy, "weight"),
        (carry_hidden, "last"),
        (carry_list, r"history\[0\]"),
        (count_steps, "calls"),
    ],
)
def test_state_is_refused_and_the_module_is_left_as_it_was(step, name):
    model = Stateful(step)
    with pytest.raises(opyard.ArgumentError, match=f"updates '{name}'"):
        bridge.export(model, (torch.zeros(2),))
    model.assert_untouched()
    with pytest.raises(opyard.ArgumentError, match="keeps no state"):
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


def read_then_fill(self, x):
    y = x + self.total.tolist()[0]
    self.total.copy_(x)
    return y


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
        (read_then_fill, None),
        (lambda self, x: self.total[:1].copy_(x[:1]) + self.total, None),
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
    for x in torch.arange(4.0, dtype=torch.float64).view(2, 2):
        torch.testing.assert_close(replay(graph, x), [model(x)])


def test_a_failed_export_leaves_the_module_as_it_was():
    model = Stateful(lambda self, x: torch.special.airy_ai(self.total.add_(x) + count_steps(self, x)))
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
        with pytest.raises(opyard.DispatchError, match="has seeded"):
            bridge.export(seeded, ())
    assert torch.equal(torch.get_rng_state(), before)


def scale_the_base(z):
    z = z.clone()
    conjugate = z.conj()
    z.mul_(2)
    return conjugate + 0


def clear_through_the_conjugate(z):
    z = z.clone()
    z.mH.imag.zero_()
    return z


@pytest.mark.parametrize(
    "function", [scale_the_base, clear_through_the_conjugate, lambda z: z.conj().mul_(2)]
)
def test_a_write_that_a_conjugate_would_share_is_refused(function):
    with pytest.raises(opyard.DispatchError, match="conjugate"):
        bridge.export(function, (torch.tensor([[1 + 1j, 2 + 3j]]),))


def test_a_write_to_a_conjugate_alone_is_exported():
    z = torch.tensor([1 + 1j, 2 + 3j])
    graph = bridge.export(lambda z: z.clone().conj().mul_(2j), (z,))
    (result,) = graph.run([opyard.from_dlpack(z * 2)])
    assert result.tolist() == [4 + 4j, 12 + 8j]
