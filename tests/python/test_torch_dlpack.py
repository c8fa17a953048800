import subprocess
import sys

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.torch


@pytest.mark.parametrize("dtype", opyard.DType)
def test_tensors_cross_both_ways_without_a_copy(dtype):
    theirs = torch.arange(12).reshape(3, 4).to(getattr(torch, dtype.name)).T[1:]
    ours = opyard.from_dlpack(theirs, copy=False)
    assert (ours.dtype, ours.strides, ours.tolist()) == (dtype, theirs.stride(), theirs.tolist())
    back = torch.from_dlpack(ours)
    assert (back.data_ptr(), back.stride(), back.dtype) == (theirs.data_ptr(), theirs.stride(), theirs.dtype)


def test_a_lazily_negated_tensor_keeps_its_sign():
    theirs = torch.tensor([1 + 2j]).conj().imag
    assert opyard.from_dlpack(theirs).tolist() == opyard.tensor(theirs).tolist() == [-2]
    with pytest.raises(BufferError, match="negation"):
        opyard.from_dlpack(theirs, copy=False)


def test_a_vector_of_one_element_is_no_position():
    assert opyard.tensor([1, 2])[torch.tensor([1])].tolist() == [2]
    assert opyard.tensor([1])[torch.tensor([False])].tolist() == []


def test_a_tensor_that_requires_a_gradient_is_refused():
    with pytest.raises(BufferError, match="detach"):
        opyard.from_dlpack(torch.ones(1, requires_grad=True))


@pytest.mark.parametrize("shape", [(), (1,)])
@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "half", "bfloat16", "float", "double"]
)
@pytest.mark.parametrize("number", [True, 3, 0.1])
def test_a_number_for_a_tensor_promotes_as_in_pytorch(shape, dtype, number):
    x = torch.ones(shape, dtype=getattr(torch, dtype))
    ours = opyard.call("aten::mul.Tensor", opyard.from_dlpack(x), number)
    torch.testing.assert_close(torch.from_dlpack(ours), torch.ops.aten.mul.Tensor(x, number))


@pytest.mark.parametrize("order", ["opyard, torch", "torch, opyard"])
def test_the_two_share_a_process_in_either_order(order):
    script = f"""import {order}
for dtype in torch.float32, torch.float64:
    x, w = torch.randn(4, 8, 64, 64, dtype=dtype), torch.randn(8, 8, 5, 5, dtype=dtype)
    for name, args in ("conv2d", (x, w)), ("matmul", (x.view(256, -1), x.view(-1, 256))), ("erf", (x,)):
        ours = opyard.call("aten::" + name, *map(opyard.from_dlpack, args))
        torch.testing.assert_close(torch.from_dlpack(ours), getattr(torch, name)(*args), atol=1e-3, rtol=1e-3)
"""
    subprocess.run([sys.executable, "-B", "-c", script], check=True, timeout=120)
