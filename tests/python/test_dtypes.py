"""The dtypes that are for storage, where Python and NumPy can tell what is right."""

import json

import numpy as np
import pytest

import opyard
from opyard import DType, tensor

aten = opyard.ops.aten
HUGE = 2**64 - 1


def test_each_dtype_has_a_name_in_the_package():
    assert all(getattr(opyard, dtype.name) is dtype for dtype in DType)


def test_complex_numbers_keep_their_precision():
    number = complex(0.1, -1e300)
    assert tensor([1, 2j]).dtype is aten.full([1], np.complex64(1)).dtype is opyard.complex64
    assert tensor([np.complex128(number), 1]).tolist() == [number, 1]
    assert tensor([np.float64(0.1), 1j]).dtype is opyard.complex128
    assert complex(aten.full([1], number, dtype=opyard.complex128)) == number
    assert repr(tensor([0.1 - 2j])) == "tensor([0.1-2j], dtype=complex64)"


def test_a_uint64_never_wraps():
    x = aten.zeros([2], dtype=opyard.uint64)
    x[1] = HUGE
    assert x.tolist() == [0, HUGE] and x[1].item() == int(x[1]) == HUGE and str(HUGE) in repr(x)
    assert tensor([HUGE, 1], opyard.uint64).tolist() == [HUGE, 1]
    assert tensor(np.uint64(HUGE)).item() == HUGE


@pytest.mark.parametrize(
    "call",
    [
        lambda: tensor([HUGE]),
        lambda: tensor([-1], opyard.uint64),
        lambda: tensor([1j], opyard.float32),
        lambda: aten.full([1], HUGE),
        lambda: aten.zeros([1, HUGE]),
        lambda: aten.zeros([2], dtype=opyard.uint32).fill_(-1),
        lambda: aten.zeros([1]).fill_(1j),
        lambda: tensor([1]) + HUGE,
        lambda: tensor([1.0]).mul_(1j),
        lambda: tensor([1.0]) < 1j,
    ],
)
def test_a_number_that_would_change_is_refused(call):
    with pytest.raises(opyard.ArgumentError):
        call()


def test_a_kernel_in_python_takes_and_gives_any_scalar(lib):
    lib.define("same(Scalar[] numbers) -> Scalar[]")
    lib.impl("same", lambda numbers: numbers)
    assert opyard.ops.t.same([0.1 + 0.2j, HUGE, 1]) == [0.1 + 0.2j, HUGE, 1]


@pytest.mark.parametrize("device", ["cpu", "sim", "lazy"])
def test_a_write_shows_in_a_view_of_another_dtype(load, device):
    if device != "cpu":
        load({"sim": "sim", "lazy": "opyard_lazy"}[device])
    x = tensor([1.0, 2.0, 3.0, 4.0], device=device) * 1
    x.view(opyard.complex64)[1] = 5 + 6j
    x.view(opyard.int32)[:1].add_(1 << 23)
    x.view(opyard.uint8)[4:8].copy_(x.view(opyard.int16)[4:8])
    expected = np.array([2, 2, 5, 6], np.float32)
    expected.view(np.uint8)[4:8] = expected.view(np.int16)[4:8]
    assert (x * 1).tolist() == expected.tolist()


def test_gradients_pass_through_float8():
    x = tensor([1.0, 2.0], requires_grad=True)
    (x.to(opyard.float8_e4m3fn).to(opyard.float32) * 3).sum().backward()
    assert x.grad.tolist() == [3, 3]
    assert not x.view(opyard.int32).requires_grad and not x.view(opyard.float32).requires_grad
    assert aten.zeros_like(x, dtype=opyard.complex64).tolist() == [0, 0]


def test_the_gradient_of_a_complex_number_points_up_the_slope():
    z = tensor([3 + 4j], requires_grad=True)
    abs(z * 2j).sum().backward()
    assert z.grad.tolist() == pytest.approx([1.2 + 1.6j])
    with pytest.raises(opyard.ArgumentError, match="A loss must be real"):
        z.sum().backward()


def test_gradients_follow_writes_to_the_parts_of_a_complex_tensor():
    x = tensor([1.0, 2.0], requires_grad=True)
    z = aten.zeros([2], dtype=opyard.complex64)
    z.imag.copy_(x)
    real = z.real
    z.mul_(3j)
    (real * tensor([1.0, 2.0])).sum().backward()
    assert x.grad.tolist() == [-3, -6]


def test_a_formula_for_real_numbers_refuses_complex_ones():
    z = tensor([1 + 2j], requires_grad=True)
    with pytest.raises(opyard.GradientError, match="aten::silu has a derivative for real numbers only"):
        abs(aten.silu(z)).sum().backward()


def test_a_write_through_another_dtype_does_not_give_a_wrong_gradient():
    y = tensor([1.0], requires_grad=True) * 2
    y.view(opyard.int32).zero_()
    with pytest.raises(opyard.GradientError, match="did not see"):
        y.sum().backward()


def test_a_saved_graph_keeps_constants_of_every_dtype_and_any_scalar(tmp_path):
    constants = [tensor([0, 1, 1], dtype) for dtype in DType]

    def function(x):
        filled = aten.full_like(x, 0.1 - 1e300j, dtype=opyard.complex128)
        return [filled, aten.full_like(x, HUGE, dtype=opyard.uint64), *map(aten.clone, constants)]

    x = tensor([1.0])
    opyard.trace(function, x).save(tmp_path / "graph.json")
    for found, expected in zip(opyard.Graph.load(tmp_path / "graph.json").run(x), function(x), strict=True):
        assert (found.dtype, found.tolist()) == (expected.dtype, expected.tolist())

    [data] = (path.read_bytes() for path in tmp_path.glob("*.safetensors"))
    start = 8 + int.from_bytes(data[:8], "little")
    for entry in json.loads(data[8:start]).values():
        first, end = entry["data_offsets"]
        assert (start + first) % ((end - first) // 3) == 0


def test_a_trace_follows_a_view_of_another_dtype_or_refuses_it():
    weight = tensor([1.0, 2.0])
    graph = opyard.trace(lambda x: x.view(opyard.int32) + weight.view(opyard.int32), tensor([0.0, 0.0]))
    assert graph.run(tensor([2.0, 0.0]))[0].tolist() == [0x7F800000, 0x40000000]
    bits = weight.view(opyard.int32)
    with pytest.raises(opyard.ArgumentError, match="constant of another dtype"):
        opyard.trace(lambda x: x * weight * bits, tensor([0.0, 0.0]))
