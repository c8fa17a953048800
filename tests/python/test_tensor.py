import operator

import numpy as np
import pytest

import opyard
from opyard import ops, tensor


def same(result, expected):
    return result.shape == np.shape(expected) and np.allclose(result.tolist(), expected)


def test_literals():
    assert [tensor(data).dtype for data in ([1, 2.0], [True], range(2), [])] == [
        opyard.float32,
        opyard.bool,
        opyard.int64,
        opyard.float32,
    ]
    assert tensor([0.1], opyard.float64).tolist() == [0.1]
    assert tensor(1.5, opyard.bfloat16).tolist() == 1.5
    assert tensor([[1, 2]], device="meta").device == opyard.Device("meta")
    for data, message in ([[1], [2, 3]], "ragged"), (["a"], "got a str"), (None, "NoneType"), ([256], "256"):
        with pytest.raises(opyard.ArgumentError, match=message):
            tensor(data, opyard.uint8)


def test_tensor_copies_an_array():
    array = np.ones(2)
    made = tensor(array)
    array[0] = 5
    assert (made.tolist(), made.dtype) == ([1.0, 1.0], opyard.float64)
    assert tensor(array, opyard.int8).tolist() == [5, 1]


def test_layout():
    x = ops.aten.arange(6).view(2, 3).T[1:]
    assert (x.shape, x.strides, x.ndim, x.numel(), x.storage_offset(), len(x)) == ((2, 2), (1, 3), 2, 4, 1, 2)
    assert not x.is_contiguous() and x.device.type == "cpu" and x.device.index is None
    assert x.tolist() == [row.tolist() for row in x] == [[1, 4], [2, 5]]
    assert 4 in x and 0 not in x


def test_repr():
    assert repr(tensor([[1.5, 2], [3, 40]])) == "tensor([[1.5,   2],\n        [  3,  40]], dtype=float32)"
    assert repr(tensor([True, False])) == "tensor([ True, False], dtype=bool)"
    assert repr(ops.aten.empty([2], device="meta")) == "tensor(shape=[2], dtype=float32, device=meta)"
    assert len(repr(ops.aten.zeros([1000, 1000]))) < 400
    assert f"{tensor(0.25):.1%}" == "25.0%"


ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BITWISE = ["and_", "or_", "xor"]


@pytest.mark.parametrize("name", [*ARITHMETIC, *BITWISE, "lt", "le", "gt", "ge", "eq", "ne"])
def test_operators_agree_with_numpy(name):
    apply = getattr(operator, name)
    a, b = np.array([7, 2, 3]), np.array([2, 2, 5])
    for left, right in (a, b), (a, 3), (3, b), (np.int64(3), b), *([] if name in BITWISE else [(2.5, b)]):
        operands = [tensor(x) if isinstance(x, np.ndarray) else x for x in (left, right)]
        assert same(apply(*operands), apply(left, right))


@pytest.mark.parametrize("name", [*ARITHMETIC, *BITWISE])
def test_augmented_assignment_writes_in_place(name):
    apply = getattr(operator, f"i{name.rstrip('_')}")
    array = np.array([7, 2], dtype=np.int64 if name in BITWISE else np.float32)
    x = tensor(array)
    assert apply(x, 3) is x
    assert same(x, apply(array, 3))


def test_other_operators_and_operands():
    x = tensor([[1, -2]])
    assert [y.tolist() for y in (-x, abs(x), ~x, x @ x.T)] == [[[-1, 2]], [[1, 2]], [[-2, 1]], [[5]]]
    assert (100_000 / tensor([1024.0], opyard.float16)).item() == pytest.approx(97.66, abs=0.1)
    assert operator.eq(x, None) is False and x in {x}
    with pytest.raises(TypeError, match="unsupported operand"):
        x + "a"


def test_scalars():
    assert (tensor([2.5]).item(), int(tensor(2.5)), float(tensor(2)), bool(tensor([0]))) == (
        2.5,
        2,
        2.0,
        False,
    )
    assert "abc"[tensor(1)] == "b"
    with pytest.raises(opyard.ArgumentError, match="one element"):
        bool(tensor([1, 2]))
    with pytest.raises(opyard.ArgumentError, match="Meta"):
        tensor([1], device="meta").tolist()


def test_methods():
    x = tensor([[-1.0, 2.0]])
    assert x.relu().sum(1).tolist() == x.relu().sum(dim=[1]).tolist() == [2.0]
    assert x.reshape(2, 1).shape == x.reshape((2, 1)).shape == x.reshape(shape=[-1, 1]).shape == (2, 1)
    assert "aten::relu(Tensor self) -> Tensor" in x.relu.__doc__
    assert "softmax" in dir(x) and not hasattr(x, "zeros") and not hasattr(x, "nothing")
    with pytest.raises(TypeError):
        opyard.Tensor()


def test_to(load):
    load("sim")
    x = tensor([1.5])
    assert x.to("cpu") is x.to(opyard.float32) is x
    there = x.to("sim", opyard.int32)
    assert (there.device.type, there.dtype, there.tolist()) == ("sim", opyard.int32, [1])
    assert there.to("sim") is there and there.cpu().device == x.device
    with pytest.raises(opyard.ArgumentError, match="one dtype"):
        x.to(opyard.int8, opyard.int16)


MASK = [[True, False, True], [False, False, True]]
INDICES = [
    *(0, -1, (), ..., None, True, False, np.int32(1), [1, 0, 1], [], (MASK,), (MASK, 1), ([0, 1], [2, 0])),
    *(
        np.s_[1, 2, 3],
        np.s_[:, 1:, ::2],
        np.s_[..., -1],
        np.s_[None, 0, ..., None],
        np.s_[5:],
        np.s_[-9 : 10**30],
    ),
    *(np.s_[:, [2, 0]], np.s_[[1], :, [3]], np.s_[..., [True, False, False, True]], np.s_[:, :: 10**30]),
]


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_indexing_agrees_with_numpy(index):
    array = np.arange(24.0).reshape(2, 3, 4)
    x = tensor(array)
    assert (
        x[index].shape == array[index].shape
        and x[index].flatten().tolist() == array[index].flatten().tolist()
    )
    x[index] = -1
    array[index] = -1
    assert same(x, array)
    x[index] = tensor([7])
    array[index] = 7
    assert same(x, array)


def test_tensors_as_indices():
    x = tensor([1, 5, 9])
    x[x > 4] += 1
    assert (x.tolist(), x[tensor(1)].tolist(), x[tensor([2, 0])].tolist()) == ([1, 6, 10], 6, [10, 1])


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (3, IndexError),
        ((0, 0), IndexError),
        ((..., ...), IndexError),
        (np.s_[::-1], ValueError),
        (0.5, TypeError),
        (tensor([9]), IndexError),
        ([True], IndexError),
        ([[0, 1], [1, 0]], IndexError),
    ],
)
def test_wrong_indices(index, error):
    with pytest.raises(error):
        tensor([1, 2, 3])[index]
    with pytest.raises(error):
        tensor([1, 2, 3])[index] = 0


def test_an_assigned_value_may_have_spare_leading_dimensions():
    x = ops.aten.zeros([2, 3])
    x[[0]] = tensor([[[7.0, 8, 9]]])
    x[x == 0] = tensor([[1.0, 2, 3]])
    assert x.tolist() == [[7, 8, 9], [1, 2, 3]]


def test_an_index_of_uint8_is_a_mask():
    x = tensor([[1, 2], [3, 4]])
    assert [x[tensor(n, "uint8")].shape for n in (0, 1)] == [(0, 2, 2), (1, 2, 2)]
    assert x[..., tensor([[1, 0], [0, 1]], "uint8")].tolist() == [1, 4]


def test_dtypes_and_devices_by_name():
    x = tensor([1], "float32")
    made = x.to("float64"), x.to("cpu", dtype="float64"), tensor(np.ones(1, "int8"), "float64")
    assert x.dtype is opyard.float32 and {y.dtype for y in made} == {opyard.float64}
    assert x.device == "cpu" and x.device != "meta" and x.device in {"cpu"}
    with pytest.raises(opyard.ArgumentError, match="Those are uint8"):
        tensor([1], float)


def test_a_numpy_scalar_keeps_its_dtype():
    assert [tensor(x).dtype for x in (np.float64(1.5), np.int8(1))] == [opyard.float64, opyard.int8]


@pytest.mark.parametrize(("name", "advice"), [("long", "int64"), ("float", "float32")])
def test_pytorchs_other_methods_point_to_ours(name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(tensor(1), name)


def test_repr_outlives_the_back_end(load):
    plugin = load("sim")
    x = tensor([1.5], device="sim")
    devices = {x.device}
    plugin.unload()
    assert "<unreadable>, shape=[1], dtype=float32" in repr(x)
    assert x.device in devices


def test_seeds():
    def draw(seed):
        opyard.manual_seed(seed)
        return ops.aten.rand([2]).tolist()

    assert draw(-1) == draw(2**64 - 1) != draw(1)
    for seed in 2**64, 1.5:
        with pytest.raises(opyard.ArgumentError, match="64 bits"):
            draw(seed)
