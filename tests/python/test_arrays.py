"""Other libraries' arrays, passed where a tensor goes."""

import operator
import weakref

import numpy as np
import pytest

import opyard
from opyard import ops, tensor

aten = ops.aten


def read_only():
    array = np.arange(3.0)
    array.flags.writeable = False
    return array


COPIED = pytest.mark.parametrize(
    "array",
    [read_only(), np.arange(3.0)[::-1], np.frombuffer(bytearray(25), np.float64, 3, 1)],
    ids=["read-only", "reversed", "misaligned"],
)


class Foreign:
    """All that is known of it is its protocol, of before DLPack 1."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_an_array_is_a_tensor_over_the_same_memory(wrap):
    array = np.arange(6.0).reshape(2, 3)
    given = wrap(array)
    assert aten.t(given).data_ptr() == array.ctypes.data
    assert opyard.call("aten::add.Tensor", given, other=given, alpha=2).tolist() == (3 * array).tolist()
    assert aten.cat([given, tensor(array), given]).shape == (6, 3)
    assert aten.linear(given, given, wrap(np.ones(2))).tolist() == (array @ array.T + 1).tolist()
    assert aten.index(given, [None, wrap(np.array([2]))]).tolist() == [[2], [5]]
    assert tensor(array).mul(given).tolist() == (array * array).tolist()


def test_a_call_keeps_the_array_only_while_a_result_needs_it():
    array = np.ones(2)
    alive = weakref.ref(array)
    total, view = aten.sum(array), aten.alias(array)
    del array
    assert alive() is not None
    del view
    assert alive() is None and total.item() == 2


def test_scalars_are_numbers_and_0_dim_arrays_are_tensors():
    x = tensor(1.0)
    assert (x + np.float64(2)).dtype == (np.float64(2) + x).dtype == opyard.float32
    assert (x + np.array(2.0)).dtype == (np.array(2.0) + x).dtype == opyard.float64
    assert aten.neg(np.array(2)).tolist() == -2


def test_writes_reach_the_array():
    array = np.zeros((2, 3))
    aten.add_(array, 1)
    result = aten.mul(np.array([2.0, 3.0]), 2, out=array[:, 1])
    assert array.tolist() == [[1, 4, 1], [1, 6, 1]] and isinstance(result, opyard.Tensor)
    aten.copy_(array[0], array[0, ::-1] + np.arange(3))
    aten.add(array[0, :2], 0, out=array[0, 1:])
    assert array[0].tolist() == [1, 1, 5]


@pytest.mark.parametrize("shape", [(0,), (2,), (2, 2), (9,)])
@pytest.mark.parametrize("step", [1, 2])
def test_an_out_of_another_shape_is_refused_unwritten(shape, step):
    whole = np.zeros(shape)
    with pytest.raises(opyard.ArgumentError, match="cannot be resized"):
        aten.neg(np.ones(4), out=whole[::step])
    assert not whole.any()


@COPIED
def test_an_array_that_needs_a_copy_is_read_but_never_written(array, lib):
    lib.define("clear(Tensor(a!)[] all) -> ()")
    lib.impl("clear", lambda tensors: None, "CPU")
    before, ones = array.tolist(), np.ones(3)
    for _ in range(2):  # Calls of one form share a binding.
        aten.add_(np.ones(3), array), aten.neg(ones, out=np.ones(3))
        assert aten.add(array, 0).tolist() == before
        with pytest.raises(opyard.ArgumentError, match=r"aten::add_.*'self' is written.*read-only"):
            aten.add_(array, ones)
        with pytest.raises(opyard.ArgumentError, match="'out' is written"):
            aten.neg(ones, out=array)
        with pytest.raises(opyard.ArgumentError, match="'all' is written"):
            ops.t.clear([ones, array])
        with pytest.raises(opyard.ArgumentError, match="'self' is written"):
            array += tensor(ones)
    assert array.tolist() == before


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.array(["a"]), "numpy.ndarray cannot be a tensor"),
        (np.ones(1, ">f4"), "byte order"),
        (np.ma.array([1.0], mask=[True]), "mask"),
    ],
)
def test_an_array_that_no_tensor_can_be_is_named(array, reason):
    with pytest.raises(opyard.ArgumentError, match=f"aten::add: argument 2: .*{reason}"):
        aten.add(tensor([1.0]), array)


ARITHMETIC = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and_", "or_", "xor"]


@pytest.mark.parametrize("name", [*ARITHMETIC, "lt", "le", "gt", "ge", "eq", "ne"])
def test_python_s_operators_give_a_tensor_from_either_side(name):
    function, a, b = getattr(operator, name), np.array([[7, 2], [3, 4]]), np.array([[2, 2], [4, 1]])
    for result in function(tensor(a), b), function(a, tensor(b)):
        assert isinstance(result, opyard.Tensor) and result.tolist() == function(a, b).tolist()


@pytest.mark.parametrize("sign", ["+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^"])
def test_an_augmented_assignment_writes_to_its_left_side(sign):
    dtype = float if sign == "/" else int
    a, b = np.array([[7, 2], [3, 4]], dtype), np.array([[2, 2], [4, 1]], dtype)
    expected = eval(f"a {sign} b").tolist()
    for left, right in (a.copy(), tensor(b)), (tensor(a), b):
        names, code = {"left": left, "right": right}, compile(f"left {sign}= right", "", "exec")
        for _ in range(50):  # Until Python has specialised the instruction.
            left[...] = a
            exec(code, names)
        if sign != "@" or isinstance(left, np.ndarray):
            assert names["left"] is left and left.tolist() == expected


def test_gradients_flow_past_arrays():
    w, array = tensor([1.0, 2.0], opyard.float64, requires_grad=True), np.array([3.0, 4.0])
    (array * w).backward(np.array([1.0, 10.0]))
    assert w.grad.tolist() == [3, 40]
    w.grad = np.zeros(2)
    assert w.grad.tolist() == [0, 0]
    with pytest.raises(opyard.ArgumentError, match="cannot keep the gradient"):
        array += w


def test_indices_and_assigned_values():
    array = np.arange(12).reshape(3, 4)
    x = tensor(array)
    for index in np.array([2, 0])[::-1], array > 6, (slice(None), np.array([[1], [3]])), np.array(1):
        assert x[index].tolist() == array[index].tolist()
        x[index] = array[index] = -array[index] + np.array(1)
        assert x.tolist() == array.tolist()
    with pytest.raises(IndexError, match="ambiguous"):
        x[[np.array([0]), np.array([1])]]


def test_kernels_and_formulas_may_return_arrays(lib):
    lib.define("both(Tensor x) -> (Tensor, Tensor[])")
    lib.impl("both", lambda x: (np.asarray(x)[::-1], [read_only()]), "CPU")
    flipped, [counted] = ops.t.both(np.array([1, 2]))
    assert (flipped.tolist(), counted.tolist()) == ([2, 1], [0, 1, 2])
    lib.define("twice(Tensor x) -> Tensor")
    lib.impl("twice", lambda x: 2 * x.detach().numpy(), "CPU")
    lib.derivative("twice", opyard.Formula("x", lambda call: 2 * call.grad().numpy()))
    w = tensor([1.0], requires_grad=True)
    assert opyard.grad(ops.t.twice(w), w)[0].tolist() == [2]


def test_traces_know_their_arrays_again():
    x, w = np.ones(2), np.array([2.0, 3.0])
    with opyard.Trace({"x": x}, {"w": w}) as scope:
        graph = scope.finish([aten.mul(x, w), x])
    assert "self=%x, other=%w" in repr(graph)
    assert [y.tolist() for y in graph.run(np.array([10.0, 20.0]))] == [[20, 60], [10, 20]]
    assert opyard.trace(lambda x: x + w, x).run([w])[0].tolist() == [4, 6]


def test_a_trace_refuses_to_update_an_array_that_is_no_input():
    state = np.zeros(2)
    with pytest.raises(opyard.Error, match="input"):
        opyard.trace(lambda x: aten.add_(state, x) * 2, np.ones(2))
    assert not state.any()


@COPIED
def test_a_graph_writes_to_an_array_or_says_that_it_cannot(array):
    state = np.zeros(3)
    graph = opyard.trace(lambda x: x.add_(1), state)
    graph.run(state)
    assert state.tolist() == [2, 2, 2]
    for action in lambda: graph.run(array), lambda: opyard.trace(lambda x: x.add_(1), array):
        with pytest.raises(opyard.ArgumentError, match="read-only"):
            action()
    assert opyard.trace(aten.neg, array).run(array)[0].tolist() == (-array).tolist()


def test_running_statistics_that_cannot_be_written_serve_only_for_inference():
    x, mean, variance = np.float32([[1, 2], [5, 8]]), np.zeros(2, np.float32), np.ones(4, np.float32)[::-2]
    with pytest.raises(opyard.ArgumentError, match="'running_var' is written"):
        aten.batch_norm(x, None, None, mean, variance, True, 0.1, 0.0, False)
    assert mean.tolist() == [0, 0]
    assert aten.batch_norm(x, None, None, mean, variance, False, 0.1, 0.0, False).tolist() == x.tolist()


@pytest.mark.parametrize("width", [128, 129, 1000, (1 << 18) + 3])
def test_long_rows_are_joined_whole(width):
    left, right = np.arange(9 * width, dtype=np.float32).reshape(9, width), np.ones((9, 1), np.float32)
    assert np.array_equal(aten.cat([left, right], 1).numpy(), np.hstack([left, right]))


def test_numpy_s_functions_treat_a_tensor_as_an_array():
    array = np.float32([[0, 5], [6, 7]])
    x = tensor(array)
    assert array[np.nonzero(array > tensor(5.5))].tolist() == [6, 7]
    assert np.all(x >= 0) and np.sum(x, axis=0).tolist() == [6, 12] and np.max(a=x) == 7 and np.size(x) == 4
    assert np.std(x) == np.std(array)
    assert np.concatenate([x, array]).tolist() == 2 * array.tolist()
    assert np.shape(x.to("meta")) == (2, 2) and np.ndim(x.requires_grad_()) == 2


def test_an_array_of_uint8_is_no_index():
    with pytest.raises(IndexError, match="ambiguous"):
        tensor([10.0, 20.0, 30.0])[np.uint8([2, 2, 2])]
