import copy
import gc

import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

from test_torch_mode import CALLS, facts  # noqa: E402

nn = torch.nn


@pytest.fixture(params=["sim", "minimal"])
def device(request, load):
    load(request.param)
    return request.param


@pytest.fixture
def sim(load):
    load("sim")
    return bridge.Mode(device="sim:1", strict=True)


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_views_and_writes_are_as_in_pytorch(sim, grad_mode):
    for name, function in CALLS.items():
        with grad_mode():
            theirs, ours = torch.arange(12.0).view(3, 4), torch.arange(12.0).view(3, 4)
            expected = function(theirs)
            with sim:
                found = function(ours)
                doubled = found * 2, ours * 2  # From the mirrors.
            assert facts(found, ours) == facts(expected, theirs), name
            torch.testing.assert_close(doubled, (expected * 2, theirs * 2), msg=name)


def test_a_model_trains_as_in_pytorch(device):
    torch.manual_seed(0)
    theirs = nn.Sequential(
        nn.Conv2d(2, 4, 3),
        nn.BatchNorm2d(4),
        nn.ReLU(inplace=True),
        nn.MaxPool2d(2),
        nn.Flatten(2),
        nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0, batch_first=True),
        nn.Flatten(),
        nn.Linear(16, 3),
    ).double()
    ours = copy.deepcopy(theirs)
    x, labels = torch.randn(5, 2, 6, 6, dtype=torch.float64), torch.tensor([0, 1, 2, 1, 0])

    def train(model):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9, foreach=True)
        for _ in range(3):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(x), labels).backward()
            optimizer.step()
        with torch.inference_mode():
            return model.eval()(x)

    expected = train(theirs)
    with bridge.Mode(device=device, strict=True) as mode:
        found = train(ours)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    report = mode.report
    assert report.native + report.host + report.fallback == report.opyard


def test_parameters_go_to_the_device_once_and_again_when_they_change(sim):
    model, x = nn.Linear(64, 64).requires_grad_(False), torch.ones(1, 64)

    def uploaded():
        before = sim.report.uploads.bytes
        with sim:
            found = model(model(x))
        torch.testing.assert_close(found, model(model(x)))
        return sim.report.uploads.bytes - before

    assert uploaded() == 4 * (64 * 64 + 64 + 64)
    assert uploaded() == 0
    with sim:
        model.weight.mul_(2)
    assert uploaded() == 0
    model.bias.data[3] = 5
    assert uploaded() == 4 * 64
    model.weight.numpy()[0, 0] = 7
    assert uploaded() == 4 * 64 * 64


def test_device_memory_goes_with_the_tensors(sim):
    before = opyard.ops.sim.bytes_in_use()
    with sim:
        x = torch.ones(100).relu()
    assert opyard.ops.sim.bytes_in_use() == before + 400
    del x
    gc.collect()
    assert opyard.ops.sim.bytes_in_use() == before


def test_the_report_says_what_ran_where_and_what_went_through_the_host(load):
    load("sim")
    x = torch.ones(2, 2)
    with bridge.Mode(device="sim") as mode:
        torch.special.airy_ai((x.relu() @ x).double())
    report = mode.report
    assert (report.native, report.host) == ({"aten::relu": 1}, {"aten::_to_copy": 1})
    assert (report.fallback, report.fallback_kernels) == ({"aten::mm": 1}, {"aten::bmm": 1})
    assert report.pytorch == {"aten::special_airy_ai": 1}
    assert {why: (some.calls, some.bytes) for why, some in report.host_copies.items()} == {
        "cast": (1, 48),
        "fallback": (1, 48),
    }
    assert "On sim:0, 1 ran natively, 1 through the host, and 1 by the fallback." in str(report)
    assert any(row[:3] == ("sim:0", "cast", "aten::copy_") for row in opyard.views.host_copies())


def test_a_kernel_that_the_backend_lacks_runs_in_pytorch_or_is_an_error(load, lib):
    load("minimal")
    x = torch.eye(2) * 2
    with bridge.Mode(device="minimal") as mode:
        found = torch.linalg.inv(x) + torch.fft.fft(x).real
    torch.testing.assert_close(found, torch.linalg.inv(x) + torch.fft.fft(x).real)
    assert mode.report.pytorch
    assert all("no kernel for Minimal" in reason for reason in mode.report.reasons.values())
    with bridge.Mode(device="minimal", strict=True), pytest.raises(opyard.DispatchError, match="Minimal"):
        torch.fft.fft(x)


def test_a_call_that_fails_after_a_write_leaves_no_trace(load):
    load("sim")

    def spoil(self):
        self.fill_(9)
        raise opyard.ArgumentError("too late")

    x = torch.ones(3)
    with opyard.Library("aten") as library, bridge.Mode(device="sim") as mode:
        library.impl("neg_", spoil, "Sim")
        assert (x.neg_() * 2).tolist() == [-2, -2, -2]
    assert mode.report.pytorch == {"aten::neg_": 1}


def test_results_grow_and_storages_are_read_beyond_an_argument(sim):
    x, small, empty = torch.arange(6.0), torch.zeros(2), torch.empty(0)
    with sim:
        torch.add(x, 1, out=small)
        torch.add(x, 2, out=empty)
        assert (small * empty).tolist() == [2, 6, 12, 20, 30, 42]
    x[4] = -1
    with sim:
        assert torch.as_strided_copy(x[:1], [2], [4]).tolist() == [0, -1]


def test_factories_and_random_numbers_are_the_devices(sim):
    with sim:
        torch.manual_seed(1)
        first = torch.rand(4) + torch.ops.aten.ones([4])
        torch.manual_seed(1)
        assert torch.equal(first, torch.rand(4) + 1)
    assert sim.report.host["aten::ones"] == 1


def test_a_device_that_cannot_serve_is_refused_at_once(load):
    load("sim")
    assert bridge.Mode(device="cpu").device is None
    for name, cause in ("meta", "no elements"), ("sim:5", "there is no sim:5"), ("nowhere", "nowhere"):
        with pytest.raises(opyard.Error, match=cause):
            bridge.Mode(device=name)


def test_the_contract_checker_finds_a_kernel_that_overwrites_its_input(sim):
    x = torch.ones(2)
    with opyard.Library("aten") as library:
        library.impl("neg", lambda self: self.mul_(-1).clone(), "Sim")
        with (
            pytest.raises(opyard.DispatchError, match="wrote to argument 'self'"),
            opyard.check_contracts(),
            sim,
        ):
            torch.neg(x)
    assert x.tolist() == [1, 1]
