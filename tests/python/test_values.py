"""Values at the edges of their dtypes: odd bools, long sums, huge norms, and numbers that do not fit."""

import operator
from decimal import Decimal

import numpy as np
import pytest

import opyard
from opyard import tensor

aten = opyard.ops.aten
COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
HALVES = ["float16", "bfloat16"]


def doubles(x):
    return np.array(x.detach().to("float64").tolist())


def test_bools_may_be_written_after_they_are_shared():
    array = np.zeros(3, np.uint8)
    mask = opyard.from_dlpack(array.view(bool), copy=False)
    array[1:] = 255, 2
    assert mask.tolist() == [False, True, True] and mask[2].item() is True
    assert (mask.sum().item(), (~mask).tolist()) == (2, [True, False, False])
    assert repr(mask) == repr(tensor([False, True, True]))


@pytest.mark.parametrize("rows", [2, 20000], ids=["whole table", "few rows"])
@pytest.mark.parametrize("dtype", HALVES)
def test_halves_that_land_in_one_element_are_rounded_once(dtype, rows):
    count = 2304 if dtype == "float16" else 384
    table, at = aten.full([rows, 2], 8, dtype=dtype), aten.ones([count], dtype="int64")
    ones, spread = aten.ones([count, 2], dtype=dtype), at.view(-1, 1).expand(count, 2)
    for result, expected in [
        (table.scatter_add(0, spread, ones), count + 8),
        (table.scatter_reduce(0, spread, ones, "sum", include_self=False), count),
        (table.scatter_reduce(0, spread, ones * 48, "mean", include_self=False), 48),
        (table.index_add(0, at, ones), count + 8),
        (table.index_put([at], ones, True), count + 8),
        (table.T.contiguous().T.index_put_([at], ones[0, 0], True), count + 8),
    ]:
        assert result[1].tolist() == [expected] * 2
        assert (result != 8).sum().item() == 2

    leaf = table.requires_grad_()
    for picked in leaf[at], leaf.index_select(0, at), leaf.gather(0, spread), aten.embedding(leaf, at):
        assert opyard.grad(picked, leaf, ones)[0][:2].tolist() == [[0, 0], [count, count]]


def test_the_gradients_of_many_uses_of_a_half_add_up():
    x = tensor([1.0], "bfloat16", requires_grad=True)
    aten.cat([x * 1] * 384 + [x] * 384).sum().backward()
    assert (x.grad.dtype, x.grad.item()) == (x.dtype, 768)


def test_a_scattered_product_of_halves_may_pass_their_range():
    factors = tensor([1024, 1024, 1 / 1024], "float16")
    assert (
        aten.ones([1], dtype="float16").scatter_reduce(0, tensor([0, 0, 0]), factors, "prod").item() == 1024
    )


def test_a_mean_loss_has_more_samples_than_float16_counts():
    scores, target = aten.zeros([2**17, 1], dtype="float16"), aten.zeros([2**17], dtype="int64")
    _, total = aten.nll_loss_forward(scores, target, None, 1, -100)
    gradient = aten.nll_loss_backward(tensor(1024, "float16"), scores, target, None, 1, -100, total)
    assert gradient[0].item() == -1 / 128


def batch_norm(x):
    return aten.batch_norm(x, None, None, None, None, True, 0.1, 0.0, False)


# Each normalises the rows of a matrix, so a row's scale changes only its gradient.
NORMS = {
    "layer": lambda x: aten.layer_norm(x, [x.shape[1]], None, None, 0.0),
    "rms": lambda x: aten.rms_norm(x, [x.shape[1]], None, 0.0),
    "group": lambda x: aten.group_norm(x.view(2, 4, -1), 2, eps=0.0).reshape(x.shape),
    "group, channels last": lambda x: aten.group_norm(
        x.view(2, 4, 3, -1).contiguous(memory_format="channels_last"), 2, eps=0.0
    ).reshape(x.shape),
    "batch of columns": lambda x: batch_norm(x.T).T,
    "batch of rows": lambda x: batch_norm(x.view(4, 2, -1).transpose(0, 1)).transpose(0, 1).reshape(x.shape),
}
EXTREMES = [
    *(("float32", power, 1e-5) for power in (70, 125, -90)),
    *(("bfloat16", power, 5e-2) for power in (70, -90)),
    *(("float64", power, 1e-12) for power in (600, 1021, -600)),
]


def rows_and_scales(dtype, power):
    rows = np.random.default_rng(0).integers(-15, 16, (4, 36)) / 2
    scales = np.array([[1], [2.0**power], [1], [2.0**power]])
    return tensor(rows), tensor(rows * scales, dtype), scales


@pytest.mark.parametrize(("dtype", "power", "tolerance"), EXTREMES)
@pytest.mark.parametrize("name", NORMS)
def test_a_norm_does_not_depend_on_the_scale_of_its_input(name, dtype, power, tolerance):
    plain, extreme, scales = rows_and_scales(dtype, power)
    expected = NORMS[name](plain.requires_grad_())
    np.testing.assert_allclose(doubles(NORMS[name](extreme)), doubles(expected), 0, tolerance)

    weights = plain.detach().flip([1])
    [slope] = opyard.grad(expected, plain, weights)
    for create_graph in False, True:
        result = NORMS[name](extreme.requires_grad_())
        np.testing.assert_allclose(doubles(result), doubles(expected), 0, tolerance)
        [found] = opyard.grad(result, extreme, weights.to(dtype), create_graph=create_graph)
        np.testing.assert_allclose(doubles(found) * scales, doubles(slope), 0, 4 * tolerance)


def test_the_slow_path_of_a_norm_has_a_weight_a_bias_and_statistics():
    x, weight, bias = tensor([[3e38, -3e38], [1.0, float("inf")]]), tensor([2.0, 3.0]), tensor([1.0, 5.0])
    result, mean, scale = aten.native_layer_norm(x, [2], weight, bias, 1e-5)
    np.testing.assert_allclose(doubles(result), [[3, 2], [np.nan, np.nan]])
    np.testing.assert_allclose([mean[0].item(), scale[0].item()], [0, 1 / 3e38], 1e-5)
    np.testing.assert_allclose(doubles(aten.group_norm(x[:1], 1, weight, bias)), [[3, 2]])
    np.testing.assert_allclose(doubles(aten.rms_norm(x[0], [2], weight)), [2, -3])


@pytest.mark.parametrize(("dtype", "power", "tolerance"), EXTREMES)
def test_a_mean_and_a_deviation_scale_with_their_terms(dtype, power, tolerance):
    plain, extreme, scales = rows_and_scales(dtype, power)
    for statistic in aten.std, lambda x, dim, **options: x.abs().mean(dim, **options):
        expected = doubles(statistic(plain, [1], keepdim=True)) * scales
        for x in extreme, extreme.T.contiguous().T, extreme.clone().requires_grad_():
            np.testing.assert_allclose(doubles(statistic(x, [1], keepdim=True)), expected, tolerance)
    slopes = [opyard.grad(aten.std(x.requires_grad_(), [1]).sum(), x)[0] for x in (extreme, plain)]
    np.testing.assert_allclose(*map(doubles, slopes), 0, tolerance)


def test_only_a_result_that_is_too_large_overflows():
    assert tensor([2.0**127] * 4 + [-(2.0**127)] * 3).sum().item() == 2.0**127
    assert tensor([2.0**127] * 2).sum().item() == float("inf")
    assert tensor([2.0**511, -(2.0**511)] * 8, "float64").var(None, correction=0).item() == 2.0**1022


@pytest.mark.parametrize("dtype", ["uint8", "int8", "int16", "int32"])
def test_an_integer_beyond_the_dtype_keeps_its_value(dtype):
    limits = np.iinfo(dtype)
    numbers = [limits.min, 1, 100, limits.max]
    x, below, above = tensor(numbers, dtype), limits.min - 3, limits.max + 2
    for wrap in int, tensor:
        for number in below, above:
            for compare in COMPARISONS:
                assert compare(x, wrap(number)).tolist() == [compare(n, number) for n in numbers]
        assert (x // wrap(above)).tolist() == [n // above for n in numbers]
        assert x.fmod(wrap(above)).tolist() == numbers
        assert x.clamp(wrap(below), wrap(100)).tolist() == [min(n, 100) for n in numbers]
        assert x.clone().clamp_(wrap(100), wrap(above)).tolist() == [max(n, 100) for n in numbers]
    for same in aten.hardtanh(x, below, above), x.maximum(tensor(below)), tensor(above).minimum(x):
        assert (same.dtype, same.tolist()) == (x.dtype, numbers)
    assert not aten.isin(x, tensor(2**32 + 1)).any()


def test_a_float_beyond_the_dtype_is_not_infinity():
    x = tensor([1, float("inf")], "float16")
    assert ((x == 1e6).tolist(), (x > 1e6).tolist()) == ([False, False], [False, True])


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.clamp(300),
        lambda x: x.clamp(None, -1),
        lambda x: aten.hardtanh(x, -3, -1),
        lambda x: x.maximum(tensor(300)),
        lambda x: x.masked_fill(x > 1, -1),
        lambda x: x.fill(-1),
        lambda x: x.fill_(-1),
        lambda x: x.__setitem__(x > 1, -1),
        lambda x: x.index_put_([x > 1], tensor([300])),
        lambda x: x.scatter(0, tensor([0]), -1),
        lambda x: x.constant_pad_nd([1, 1], -1),
        lambda x: aten.where(x > 1, x, -1),
        lambda x: aten.where(x > 1, tensor(300), x),
        lambda x: aten.arange(250, 260, dtype=x.dtype),
        lambda x: aten.linspace(-2, 2, 5, dtype=x.dtype),
    ],
)
def test_a_number_that_would_be_stored_must_fit(call):
    x = tensor([1, 200], "uint8")
    with pytest.raises(opyard.ArgumentError, match="does not fit uint8"):
        call(x)
    assert x.tolist() == [1, 200]


@pytest.mark.parametrize("kind", [np.bool_, np.uint8, np.uint64, np.float16, np.float64, np.longdouble])
def test_a_numpy_scalar_is_an_operand_on_either_side(kind):
    x, scalar = tensor([1, 2]), kind(1)
    number = float(scalar) if issubclass(kind, np.floating) else scalar.item()
    for function in *COMPARISONS, operator.add, operator.mul, operator.truediv, operator.pow:
        assert repr(function(x, scalar)) == repr(function(x, number))
        assert repr(function(scalar, x)) == repr(function(number, x))


def test_a_list_keeps_the_precision_of_numpys_scalars():
    assert tensor([[0.5], [np.float64(2**24 + 1)]]).tolist() == [[0.5], [2**24 + 1]]
    assert tensor([np.float64(1)], "float32").dtype is tensor([np.float32(1)]).dtype is opyard.float32


@pytest.mark.parametrize("number", [2**64, -(2**63) - 1, Decimal(1)])
def test_a_number_that_no_scalar_holds_is_refused(number):
    for call in lambda: tensor([1.0]) == number, lambda: tensor([number]), lambda: aten.full([1], number):
        with pytest.raises(opyard.ArgumentError):
            call()


def test_a_tensor_indexes_an_array_as_an_array_does():
    array = np.arange(2.0).reshape(1, 2)
    for index in [0], [[0]], [False], [True], 0, False, True:
        np.testing.assert_array_equal(array[tensor(index)], array[np.array(index)], strict=True)
    assert "ab"[tensor(1)] == "b" and tensor([1, 2])[: tensor([1])].tolist() == [1]


def test_numpys_bool_is_a_mask():
    assert [tensor([1, 2])[flag].shape for flag in (np.True_, np.False_)] == [(1, 2), (0, 2)]


@pytest.mark.parametrize("key", ["Meta", "CPU"])
def test_copies_end_under_an_included_back_end(key):
    x = tensor([[1, 2], [3, 4]])
    with opyard.include_keys(key):
        made = aten.ones([2]), x.T.contiguous(), x.to("float64"), aten.cat([x[0], x[:, 0]])
    assert [y.tolist() for y in made] == [[1, 1], [[1, 3], [2, 4]], [[1, 2], [3, 4]], [1, 2, 1, 3]]


def test_a_meta_kernel_writes_nothing_in_place():
    x = tensor([1, 2])
    with opyard.include_keys("Meta"):
        x.add_(1)
    assert x.tolist() == [1, 2]


def test_a_list_with_no_default_may_follow_a_default(lib):
    lib.define("f(Tensor x, int n=1, int[] sizes) -> int")
    lib.impl("f", lambda x, n, sizes: n + sum(sizes))
    assert opyard.ops.t.f(tensor(0), sizes=[2, 3]) == 6
    with pytest.raises(opyard.ArgumentError, match="'sizes' is missing"):
        opyard.ops.t.f(tensor(0))
