"""Copies, conversions and views in every dtype, bit for bit as in PyTorch."""

import itertools

import pytest

import opyard
from opyard import DType

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:Casting complex values")]

aten = opyard.ops.aten
FLOAT8 = [DType.float8_e4m3fn, DType.float8_e5m2]


def their(dtype):
    return getattr(torch, dtype.name)


def assert_same(ours, theirs):
    """A NaN may have any sign and payload."""
    found = torch.from_dlpack(ours.cpu())
    assert (found.dtype, found.shape) == (theirs.dtype, theirs.shape)
    found, theirs = (x.clone(memory_format=torch.contiguous_format).view(-1) for x in (found, theirs))
    if theirs.is_complex():
        found, theirs = (torch.view_as_real(x).view(-1) for x in (found, theirs))
    equal = (found.view(torch.uint8) == theirs.view(torch.uint8)).view(-1, theirs.element_size()).all(1)
    if theirs.is_floating_point():
        equal |= found.double().isnan() & theirs.double().isnan()
    assert equal.all(), (found[~equal][:4].tolist(), theirs[~equal][:4].tolist())


def random_bits(dtype, count):
    generator = torch.Generator().manual_seed(dtype.value)
    limit = 2 if dtype is DType.bool else 256
    return (
        torch.randint(limit, [count * their(dtype).itemsize], generator=generator).byte().view(their(dtype))
    )


def convertible(source, target, count):
    """Any bits, but for floats that an integer dtype cannot hold, whose conversion C++ leaves undefined."""
    x = random_bits(source, count)
    kind = their(target)
    if "int" not in target.name or not (x.is_floating_point() or x.is_complex()):
        return x
    generator = torch.Generator().manual_seed(0)
    largest = min(torch.iinfo(kind).max, torch.finfo(x.dtype).max) / 1.5
    values = largest ** torch.rand(count, generator=generator, dtype=torch.float64)
    signed = values * (1 - 2 * (torch.arange(count) % 2)) if kind.is_signed else values
    return (signed + 3j if x.is_complex() else signed).to(x.dtype)


@pytest.fixture(params=["cpu", "lazy"])
def device(request, load):
    if request.param == "lazy":
        load("opyard_lazy")
    return request.param


@pytest.mark.parametrize("dtype", FLOAT8)
def test_float8_converts_exhaustively(dtype):
    every = torch.arange(256).byte().view(their(dtype))
    assert_same(opyard.from_dlpack(every).to(opyard.float32), every.float())
    # Rounding looks at no more than the upper 16 bits of a float32, and at whether any other is set.
    upper = torch.arange(-(2**15), 2**15, dtype=torch.int32)[:, None] << 16
    floats = (upper | torch.tensor([0, 1, 0x8000, 0xFFFF], dtype=torch.int32)).view(torch.float32)
    assert_same(opyard.from_dlpack(floats).to(dtype), floats.to(their(dtype)))


@pytest.mark.parametrize("source", DType)
def test_each_dtype_converts_to_each(device, source):
    for target in DType:
        x = convertible(source, target, 3 * 1500).view(3, 1500)
        ours = opyard.from_dlpack(x).to(device)
        for view in lambda x: x, lambda x: x.t(), lambda x: x[:, 1::2], lambda x: x[:1, :1].expand([2, 5]):
            assert_same(view(ours).to(target), view(x).to(their(target)))

        expected = torch.zeros(1500, 7, dtype=their(target))
        found = opyard.tensor(expected, device=device)
        expected[:, 1::2].copy_(x.t())
        found[:, 1::2].copy_(ours.t())
        assert_same(found, expected)


@pytest.mark.parametrize("dtype", DType)
def test_elements_move_unchanged(dtype):
    x = random_bits(dtype, 2 * 36 * 1100).view(2, 36, 1100)
    for call in (
        lambda ops, x: ops.contiguous(x.permute([0, 2, 1])),
        lambda ops, x: ops.clone(x[:, ::3, 1::2]),
        lambda ops, x: ops.cat([x, x[:, :, ::2]], 2),
        lambda ops, x: ops.stack([x[0], x[1]], 2),
        lambda ops, x: ops.zero_(ops.clone(x)[:, 1::2]),
        lambda ops, x: ops.ones_like(x),
    ):
        assert_same(call(aten, opyard.from_dlpack(x)), call(torch.ops.aten, x))
    assert repr(opyard.from_dlpack(x)[0, 0].tolist()) == repr(x[0, 0].tolist())
    assert repr(opyard.from_dlpack(x)[1, 2, 3].item()) == repr(x[1, 2, 3].item())


NUMBERS = [True, -1, 0.3, -1.5, 460.0, 70000, -70000, 2**53 + 1, 2**64 - 1, 1e300, float("inf")]


@pytest.mark.parametrize("dtype", DType)
def test_full_takes_the_numbers_that_pytorch_takes(dtype):
    for size, number in itertools.product([1, 2], [*NUMBERS, 2 + 0j, 0.1 - 0.2j, 1e300j]):
        try:
            expected = torch.full([size], number, dtype=their(dtype))
        except RuntimeError:
            with pytest.raises(opyard.ArgumentError, match="fill_value"):
                aten.full([size], number, dtype=dtype)
        else:
            assert_same(aten.full([size], number, dtype=dtype), expected)


VIEWS = [
    lambda x: x,
    lambda x: x.t(),
    lambda x: x[1, 2],
    lambda x: x[1, 2:],
    lambda x: x[:, 1:3],
    lambda x: x[:, :3],
    lambda x: x[:, ::2],
    lambda x: x[:0],
    lambda x: x[:, :0],
    lambda x: x[:1].expand([3, 16]),
    lambda x: x.as_strided([2, 4], [5, 1]),
    lambda x: x.as_strided([1, 4], [5, 1]),
    lambda x: x.as_strided([2, 1], [4, 3]),
]


@pytest.mark.parametrize("source", DType)
def test_view_as_a_dtype_has_pytorchs_rules(source):
    x = random_bits(source, 32).view(2, 16)
    for target, view, device in itertools.product(DType, VIEWS, ["cpu", "meta"]):
        ours = view(opyard.from_dlpack(x).to(device))
        try:
            expected = view(x).view(their(target))
        except RuntimeError:
            with pytest.raises(opyard.ArgumentError, match=f"aten::view.dtype.*{target.name}"):
                ours.view(target)
            continue
        found = ours.view(target)
        assert (found.dtype, found.shape, found.strides) == (target, expected.shape, expected.stride())
        assert found.storage_offset() == expected.storage_offset()
        assert device == "meta" or found.numel() == 0 or found.data_ptr() == expected.data_ptr()


def test_the_mode_keeps_a_view_of_another_dtype_a_view():
    x = torch.ones(5)
    with bridge.Mode(strict=True):
        x[2:4].view(torch.complex64).fill_(2 + 3j)
        x.view(torch.uint8)[:4].zero_()
    assert x.tolist() == [0, 1, 2, 3, 1]


@pytest.mark.parametrize("dtype", [torch.uint16, torch.float8_e5m2])
def test_the_mode_leaves_their_arithmetic_to_pytorch(dtype):
    x = torch.tensor([1, 2]).to(dtype)
    with bridge.Mode() as mode:
        x.mul_(x)
    assert x.tolist() == [1, 4]
    assert str(dtype).removeprefix("torch.") in mode.report.reasons["aten::mul_.Tensor"]


def use_lazy_views(z):
    lazy = z.conj()
    results = [lazy.clone(), lazy[1:].t().reshape(-1), lazy.imag.clone(), lazy @ z.mH, lazy[0].dot(z[1])]
    results += [lazy[None].bmm(z.adjoint()[None]), torch.zeros_like(z).copy_(lazy), lazy.resolve_conj()]
    results += [
        lazy.to(torch.complex128),
        lazy.conj_physical(),
        lazy * z,
        torch.cat([lazy, z]),
        lazy.conj() + 1,
    ]
    lazy[0].copy_(z[1] * 2j)
    lazy.imag[1].add_(1)
    torch.mm(z[:, :2].clone(), z.clone(), out=lazy)
    return [*results, z, lazy.is_conj()]


@pytest.mark.parametrize("grad_mode", [torch.enable_grad, torch.inference_mode])
def test_the_mode_reads_and_writes_lazily_conjugated_tensors(grad_mode):
    z = torch.randn(2, 3, dtype=torch.complex64)
    with grad_mode():
        expected = use_lazy_views(z.clone())
        with bridge.Mode(strict=True):
            found = use_lazy_views(z.clone())
    torch.testing.assert_close(found, expected)


def test_a_lazily_conjugated_tensor_is_taken_at_its_value(lib):
    z = torch.tensor([1 + 2j]).conj()
    with bridge.Mode():
        assert z[:1].clone().tolist() == [1 - 2j]
    lib.define("both(Tensor z) -> (Tensor, Tensor)")
    lib.impl("both", lambda z: (z.clone(), z.clone()))
    with bridge.offer("t"):
        assert [x.tolist() for x in torch.ops.t.both(z)] == [[1 - 2j]] * 2
    with pytest.raises(BufferError):
        opyard.from_dlpack(z)
