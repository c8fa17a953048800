import copy
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

GRAD_MODES = [torch.enable_grad, torch.no_grad, torch.inference_mode]


def facts(x, base):
    """What must be as in PyTorch."""
    shares = x.untyped_storage().data_ptr() == base.untyped_storage().data_ptr()
    return x.tolist(), x.dtype, x.stride(), x.storage_offset(), x is base, shares, base.tolist()


CALLS = {
    "slice": lambda x: x[1:, ::2],
    "t of a vector": lambda x: x[0].t(),
    "expand": lambda x: x[:1].expand(2, 5, 4),
    "empty view": lambda x: x[1:, :0],
    "as_strided beyond its argument": lambda x: x[1].as_strided([2, 2], [4, 1], 1),
    "split": lambda x: x.split(2, 1)[1],
    "detach": lambda x: x.detach(),
    "reshape to a view": lambda x: x.reshape(2, 6),
    "contiguous": lambda x: x.contiguous(),
    "contiguous copy": lambda x: x.t().contiguous(),
    "to itself": lambda x: x.to(torch.float32),
    "dropout that is off": lambda x: torch.nn.functional.dropout(x, training=False),
    "in place": lambda x: x.mul_(2),
    "in place on a view": lambda x: x[1, 1:].add_(x[0, 1:]),
    "assignment": lambda x: x.index_put_((torch.tensor([2, 0]),), torch.tensor(7.0)),
    "mask": lambda x: x[:, torch.tensor([True, False, True, False])].contiguous(),
    "t_": lambda x: x.t_(),
    "unsqueeze_": lambda x: x.unsqueeze_(0),
    "transpose_": lambda x: x.transpose_(0, -1),
    "swapaxes_": lambda x: x.swapaxes_(1, 0),
    "swapdims_": lambda x: x[1:].swapdims_(0, 1),
    "squeeze_": lambda x: x[:1, None].squeeze_(),
    "squeeze_ of a dimension": lambda x: x[:1, None].squeeze_(1),
    "squeeze_ of dimensions": lambda x: x[:1, None, :1].squeeze_((0, 2)),
    "as_strided_": lambda x: x.as_strided_([2, 2], [1, 4], 1),
    "as_strided_ at its own offset": lambda x: x.as_strided_([2, 2], [1, 4]),
    "detach_": lambda x: (x + 1).detach_(),
    "set_": lambda x: torch.empty(0).set_(x[1]),
    "resize_as_": lambda x: x.resize_as_(x[0]),
    "strides of a result": lambda x: x.t() + 1,
    "out": lambda x: torch.add(x[0], 1, out=x[2]),
    "out that grows": lambda x: torch.add(x, 1, out=torch.empty(0)),
    "two outs": lambda x: torch.max(x, 0, out=(torch.empty(0), torch.empty(0, dtype=torch.int64)))[1],
    "resize_ of a result": lambda x: (x + 1).resize_(20)[:12],
    "resize_ of nothing": lambda x: torch.empty(0).resize_(2, 2).fill_(3),
    "number as a tensor": lambda x: x.half() * 0.1,
    "number that promotes": lambda x: x.int() + 0.5,
    "only numbers": lambda x: torch.add(1, 2.5),
    "item": lambda x: x + x[1, 1].item(),
    "two results": lambda x: x.max(1).indices,
}


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
@pytest.mark.parametrize("name", CALLS)
def test_views_writes_and_strides_are_as_in_pytorch(name, grad_mode):
    theirs, ours = (torch.arange(14.0)[2:].view(3, 4) for _ in range(2))
    with grad_mode():
        expected = CALLS[name](theirs)
        with bridge.Mode(strict=True):
            result = CALLS[name](ours)
    assert facts(result, ours) == facts(expected, theirs)


@pytest.mark.parametrize("grad_mode", GRAD_MODES)
def test_stft_restrides_its_complex_numbers_on_opyard(grad_mode):
    x, window = torch.randn(2, 64), torch.hann_window(16)
    with grad_mode(), bridge.Mode() as mode:
        found = torch.stft(x, 16, window=window, return_complex=True)
    torch.testing.assert_close(found, torch.stft(x, 16, window=window, return_complex=True))
    # Without autograd, PyTorch does not take it apart.
    assert mode.report.opyard["aten::transpose_"] + mode.report.opyard["aten::stft"] > 0


def test_the_kernel_that_runs_is_opyards():
    x = torch.ones(2)
    with opyard.Library("aten") as lib, bridge.Mode() as mode:
        lib.impl("relu", lambda x: x * 5, "CPU")
        assert x.relu().tolist() == [5, 5]
    assert mode.report.opyard == Counter({"aten::relu": 1})
    assert x.relu().tolist() == [1, 1]


def test_what_opyard_lacks_runs_on_pytorch_and_is_reported():
    x = torch.tensor([1.0, 4.0])
    with bridge.Mode() as mode:
        result = torch.special.airy_ai(x * 2)
    assert torch.equal(result, torch.special.airy_ai(x * 2))
    assert str(mode.report).splitlines() == [
        "1 calls ran on opyard, and 1 on PyTorch.",
        "  pytorch         1  aten::special_airy_ai: opyard has no such operator",
        "  opyard          1  aten::mul.Tensor",
    ]
    with pytest.raises(opyard.DispatchError, match="special_airy_ai cannot run"), bridge.Mode(strict=True):
        torch.special.airy_ai(x)


@pytest.mark.filterwarnings("ignore:.*([Ss]parse|ComplexHalf)")
@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: torch.ones(2, dtype=torch.complex32), "no dtype torch.complex32"),
        (lambda: torch.eye(2).to_sparse(), "the layout torch.sparse_coo"),
        (lambda: torch.ones(2, device="meta"), "this one is on meta"),
    ],
)
def test_tensors_that_cannot_cross_stay_with_pytorch(make, reason):
    x = make()
    with bridge.Mode() as mode:
        result = x + x
    torch.testing.assert_close(result, x + x)
    assert reason in mode.report.reasons["aten::add.Tensor"]
    with pytest.raises(opyard.DispatchError, match=reason), bridge.Mode(strict=True):
        x + x


def test_memory_that_is_not_aligned_is_read_viewed_and_written():
    x = torch.frombuffer(bytearray(17), dtype=torch.float32, offset=1)
    assert x.data_ptr() % 4 != 0
    with bridge.Mode(strict=True):
        x[1:].add_(2)
        total = x.sum()
    assert (x.tolist(), total.item()) == ([0, 2, 2, 2], 6)


def test_a_wrong_call_gives_pytorchs_error_or_if_strict_opyards():
    x = torch.ones(3)
    with pytest.raises(IndexError), bridge.Mode():
        x.select(0, 5)
    with pytest.raises(opyard.DispatchError, match="select"), bridge.Mode(strict=True):
        x.select(0, 5)


def test_a_missing_kernel_falls_to_pytorch_but_a_faulty_one_is_an_error():
    x = torch.ones(1)
    with opyard.Library("aten") as lib, bridge.Mode() as mode:
        lib.define("special_airy_ai(Tensor x) -> Tensor")
        torch.special.airy_ai(x)
        assert "has no kernel" in mode.report.reasons["aten::special_airy_ai"]
        lib.impl("special_airy_ai", lambda x: x.add_(1) * 1, "CPU")
        with opyard.check_contracts(), pytest.raises(opyard.DispatchError, match="special_airy_ai"):
            torch.special.airy_ai(x)


@pytest.mark.filterwarnings("ignore:torch.chain_matmul is deprecated")
def test_a_composite_operator_that_opyard_lacks_is_taken_apart():
    x = torch.arange(4.0).view(2, 2)
    with torch.inference_mode(), bridge.Mode(strict=True) as mode:
        result = torch.chain_matmul(x, x)
    assert torch.equal(result, x @ x)
    assert mode.report.decomposed["aten::chain_matmul"] == mode.report.opyard["aten::mm"] == 1


def test_pytorchs_autograd_trains_on_opyards_kernels():
    torch.manual_seed(0)
    nn = torch.nn
    theirs = nn.Sequential(
        nn.Conv2d(2, 3, 3), nn.BatchNorm2d(3), nn.ReLU(True), nn.Flatten(), nn.Linear(12, 2)
    )
    ours, x = copy.deepcopy(theirs), torch.randn(5, 2, 4, 4)

    def train(model):
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for _ in range(2):
            optimizer.zero_grad()
            model(x).square().mean().backward()
            optimizer.step()

    train(theirs)
    with bridge.Mode(strict=True) as mode:
        train(ours)
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert mode.report.opyard["aten::convolution_backward"] == 2


def test_pytorchs_autograd_sees_views_and_writes():
    x = torch.ones(3, requires_grad=True)
    with bridge.Mode(strict=True):
        y = x * 1
        y[1:].mul_(3)
        y.sum().backward()
        saved = x.exp()
        saved[0].zero_()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            saved.sum().backward()
    assert x.grad.tolist() == [1, 3, 3]


def test_pytorchs_generators_decide_the_random_numbers():
    def draw(seed):
        torch.manual_seed(seed)
        with bridge.Mode(strict=True):
            own = torch.empty(4).uniform_(generator=torch.Generator().manual_seed(9))
            return own.tolist(), torch.rand(4).tolist(), torch.rand(4).tolist()

    assert draw(1) == draw(1)
    assert draw(1)[0] == draw(2)[0]
    assert draw(2)[1] != draw(1)[1] != draw(1)[2]


def test_another_default_dtype_is_kept_to():
    torch.set_default_dtype(torch.float64)
    try:
        with bridge.Mode() as mode:
            dtypes = [x.dtype for x in (torch.ones(1), torch.arange(2) / 2, torch.ones(1).float() + 1)]
    finally:
        torch.set_default_dtype(torch.float32)
    assert dtypes == [torch.float64, torch.float64, torch.float32]
    assert "aten::add.Tensor" in mode.report.opyard


def test_a_tensor_subclass_goes_first():
    from torch.testing._internal.two_tensor import TwoTensor

    pair = TwoTensor(torch.ones(1), torch.zeros(1))
    with bridge.Mode(strict=True) as mode:
        result = pair + 1
    assert (result.a.item(), result.b.item(), mode.report.opyard["aten::add.Tensor"]) == (2, 1, 2)


def test_fake_tensors_stay_with_pytorch():
    from torch._subclasses import FakeTensorMode

    with FakeTensorMode():
        fake = torch.ones(2, 3)
    with bridge.Mode():
        assert (fake + 1).shape == (2, 3)


def test_pytorchs_registry_is_a_snapshot():
    snapshot = bridge.take_snapshot()
    assert snapshot.source == f"torch {torch.__version__}"
    assert "math kernel" in opyard.views.table("aten::kron", snapshot=snapshot).render("torch")


@pytest.mark.filterwarnings("ignore:An output with one or more elements")
def test_a_result_can_grow_in_the_mode_and_after_it():
    with bridge.Mode():
        y, z = torch.zeros(1), torch.ones(1)
        torch.add(torch.ones(999), 1, out=y)
    assert y.untyped_storage().nbytes() == 4 * 999
    assert (y.sum().item(), z.resize_(999)[0].item()) == (2 * 999, 1)


def test_a_write_is_not_repeated_after_a_kernel_fails():
    def faulty(x):
        x.mul_(-1)
        raise opyard.ArgumentError("too late")

    x = torch.ones(1)
    with opyard.Library("aten") as lib, bridge.Mode():
        lib.impl("neg_", faulty, "CPU")
        with pytest.raises(opyard.DispatchError, match="then failed: too late"):
            x.neg_()
        with pytest.raises(RuntimeError, match="doesn't match the broadcast shape"):  # PyTorch's.
            x.add_(torch.ones(2))
    assert x.item() == -1


def test_a_kernel_that_calls_a_missing_one_is_an_error(lib):
    lib.define("missing(Tensor x) -> Tensor")
    with opyard.Library("aten") as overrides, bridge.Mode():
        overrides.impl("relu", opyard.ops.t.missing, "CPU")
        with pytest.raises(opyard.DispatchError, match="t::missing has no kernel"):
            torch.ones(1).relu()


def test_a_lazy_module_makes_its_parameters():
    with bridge.Mode(strict=True):
        layer = torch.nn.LazyLinear(2)
        result = layer(torch.ones(1, 3))
    torch.testing.assert_close(result, layer(torch.ones(1, 3)))


def test_threads_do_not_disturb_each_others_seeds():
    def draw(seed):
        with bridge.Mode(strict=True):
            return torch.empty(4).uniform_(generator=torch.Generator().manual_seed(seed)).tolist()

    expected = [draw(seed) for seed in range(4)]
    with opyard.Library("aten") as lib, ThreadPoolExecutor(4) as pool:
        lib.impl("uniform_", lambda call: time.sleep(0.02) or call.call_next(), "CPU", boxed=True)
        assert list(pool.map(draw, range(4))) == expected


def test_a_shared_file_stays_with_pytorch(tmp_path):
    path = tmp_path / "bytes"
    path.write_bytes(b"ab")
    with bridge.Mode() as mode:
        torch.from_file(str(path), shared=True, size=2, dtype=torch.uint8).add_(1)
        read = torch.from_file(str(path), size=2, dtype=torch.uint8)
    assert path.read_bytes() == bytes(read.tolist()) == b"bc"
    assert mode.report.pytorch["aten::from_file"] == mode.report.opyard["aten::from_file"] == 1


def test_autograd_sees_a_write_to_a_list():
    x = torch.ones(2, requires_grad=True)
    with bridge.Mode(strict=True):
        loss = (x * x).sum()
        with torch.no_grad():
            torch._foreach_mul_([x], 2)
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
