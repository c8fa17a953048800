"""The sparse and quantized plugins, beside PyTorch."""

import pytest

import opyard

torch = pytest.importorskip("torch")
# PyTorch warns that its quantized tensors are deprecated.
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::UserWarning")]


def ours(argument):
    if isinstance(argument, torch.dtype):
        return opyard.uint8 if argument is torch.quint8 else opyard.int8
    return opyard.from_dlpack(argument) if isinstance(argument, torch.Tensor) else argument


def both(name, *arguments):
    """What each system's operator makes of the same arguments: opyard's first."""
    return getattr(opyard.ops.aten, name)(*map(ours, arguments)), getattr(torch.ops.aten, name)(*arguments)


def check(mine, theirs, tolerance=0):
    torch.testing.assert_close(torch.from_dlpack(mine), theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("seed", range(40))
def test_sparse_results_are_pytorchs(load, seed):
    load("opyard_sparse")
    torch.manual_seed(seed)
    shape = [5, 4, 3][: 2 + seed % 2]

    def sample(count):
        indices = torch.stack([torch.randint(size, (count,)) for size in shape[:2]])
        return both("sparse_coo_tensor", indices, torch.randint(1, 9, (count, *shape[2:])).float(), shape)

    a, b = sample(seed // 2), sample(9)
    dense = torch.randint(-3, 4, shape).float()
    formulas = [
        lambda a, b, x: a,
        lambda a, b, x: a.add(b, alpha=2),
        lambda a, b, x: x + a,
        lambda a, b, x: a * b,
        lambda a, b, x: a * x,
        lambda a, b, x: a * 1.5,
        lambda a, b, x: a.transpose(0, 1),
        lambda a, b, x: a.sum(),
        lambda a, b, x: a.sum([0]),
        lambda a, b, x: a.sum([-1], True),
        lambda a, b, x: a.sum([0, 1]),
        lambda a, b, x: x.to_sparse(),
        lambda a, b, x: x.to_sparse(1),
    ]
    if len(shape) == 2:
        formulas += [lambda a, b, x: a.mm(x.t()), lambda a, b, x: x.t().mm(a)]
    for formula in formulas:
        mine, theirs = formula(a[0], b[0], ours(dense)), formula(a[1], b[1], dense)
        assert (mine.sparse_dim() > 0) == theirs.is_sparse
        check(mine.to_dense(), theirs.to_dense())
    check(a[0].coalesce().indices(), a[1].coalesce().indices())
    check(a[0].coalesce().values(), a[1].coalesce().values())


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("dtype", ["quint8", "qint8"])
def test_quantized_results_are_pytorchs(load, seed, dtype):
    load("opyard_quantized")
    torch.manual_seed(seed)
    dtype, scale = getattr(torch, dtype), 0.01 * (seed + 1)
    x = torch.randn(2, 3, 9, 11) * 3
    x[0] = (torch.randint(-99, 99, x[0].shape) + 0.5) * scale  # Ties, or as near as float32 comes.

    a = both("quantize_per_tensor", x, scale, 7 * seed, dtype)
    for formula in (lambda q: q, lambda q: q.relu(), lambda q: q.transpose(1, 2)):
        check(formula(a[0]).int_repr(), formula(a[1]).int_repr())
    check(a[0].dequantize(), a[1].dequantize())
    check(a[0].max_pool2d([3, 2]).int_repr(), torch.max_pool2d(a[1], [3, 2]).int_repr())
    assert (a[0].q_scale(), a[0].q_zero_point()) == (a[1].q_scale(), a[1].q_zero_point())

    channels = x.shape[seed % 4]
    scales, zero_points = torch.rand(channels).double() + 0.01, torch.randint(99, (channels,))
    c = both("quantize_per_channel", x, scales, zero_points, seed % 4, dtype)
    check(c[0].int_repr(), c[1].int_repr())
    check(c[0].dequantize(), c[1].dequantize(), 1e-5)

    # PyTorch fuses some steps of these, so a sum that is near a tie may round the other way.
    b = both("quantize_per_tensor", torch.randn(x.shape), 0.013, 100, dtype)
    mine, theirs = (
        system.ops.quantized.add(p, q, 0.07, 60) for system, p, q in zip((opyard, torch), a, b, strict=True)
    )
    check(mine.int_repr(), theirs.int_repr(), 1)


@pytest.mark.parametrize("seed", range(10))
def test_quantized_linear_is_pytorchs(load, seed):
    load("opyard_quantized")
    torch.manual_seed(seed)
    # The inputs keep to 7 bits, past which PyTorch's own product saturates on some CPUs.
    x = both("quantize_per_tensor", torch.rand(2, 7, 70), 0.01, seed, torch.quint8)
    weight, bias = torch.randn(19, 70), torch.randn(19)
    w = both(
        "quantize_per_channel", weight, torch.rand(19) / 50 + 0.02, torch.zeros(19).long(), 0, torch.qint8
    )
    if seed % 2:
        w = both("quantize_per_tensor", weight, 0.03, seed, torch.qint8)
    mine, theirs = (
        system.ops.quantized.linear(p, system.ops.quantized.linear_prepack(q, b), 0.1, 128)
        for system, p, q, b in zip((opyard, torch), x, w, (ours(bias), bias), strict=True)
    )
    check(mine.int_repr(), theirs.int_repr(), 1)
