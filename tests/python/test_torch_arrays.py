"""PyTorch's tensors as arguments, and safetensors files against the format's own package."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import opyard
from opyard import ops, tensor

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.torch
aten = ops.aten


def test_pytorch_s_tensors_are_arguments_and_operands():
    theirs, x = torch.tensor([1.0, 2.0]), tensor([10.0, 20.0])
    assert aten.alias(theirs).data_ptr() == theirs.data_ptr()
    for result in x - theirs, -(theirs - x), aten.sub(x, theirs):
        assert isinstance(result, opyard.Tensor) and result.tolist() == [9, 18]
    assert (theirs < x).tolist() == (theirs != x).tolist() == [True, True]
    assert x[torch.tensor([1])].tolist() == [20]
    same = theirs
    aten.mul_(theirs, 2)
    theirs += x
    assert theirs is same and same.tolist() == [12, 24]


def add_to(array):
    array += tensor([1.0, 1.0])


@pytest.mark.parametrize(
    "write",
    [
        add_to,
        lambda array: aten.add_(array, 1),
        lambda array: aten.neg(tensor([1.0, 1.0]), out=array),
        lambda array: aten.batch_norm(
            torch.rand(3, 2), None, None, array, torch.ones(2), True, 0.1, 1e-5, False
        ),
        lambda array: opyard.trace(lambda x: x.add_(1), [array]),
        lambda array: opyard.trace(lambda x: x.add_(1), [tensor([0.0, 0.0])]).run([array]),
        lambda array: aten.view(array, [2]).mul_(5),
        lambda array: aten.select(array, 0, 0).detach().mul_(5),
        lambda array: opyard.from_dlpack(array).mul_(5),
        lambda array: opyard.from_dlpack(array).__setitem__(0, 1.0),
        lambda array: opyard.trace(lambda x: x.add_(1), [tensor([0.0, 0.0])]).run([aten.alias(array)]),
    ],
)
def test_a_write_does_not_spoil_pytorch_s_gradient(write):
    weight, theirs = torch.ones(2, requires_grad=True), torch.tensor([3.0, 4.0])
    loss = (weight * theirs).sum()
    aten.add(theirs, 1)
    loss.backward(retain_graph=True)
    write(theirs)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("size", [3, 100_000])  # The larger call runs without the GIL.
@pytest.mark.parametrize("share", [opyard.from_dlpack, aten.alias, lambda array: aten.mul_(array, 1)])
def test_a_later_write_from_any_thread_is_reported_and_a_read_is_not(share, size):
    weight, theirs = torch.ones(size, requires_grad=True), torch.ones(size)
    ours = share(theirs)
    loss = (weight * theirs).sum()
    ours.sum(), ours.clone().zero_()
    loss.backward(retain_graph=True)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(ours.mul_, 5).result()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_shared_tensor_is_let_go_with_its_last_view():
    theirs = torch.ones(2)
    alive, ours = weakref.ref(theirs), aten.alias(theirs).add_(1)
    del theirs
    assert ours.add_(1).tolist() == [3, 3]
    del ours
    assert alive() is None


def test_pytorch_s_dtypes_are_refused_with_the_remedy():
    with pytest.raises(opyard.ArgumentError, match=r"opyard's dtypes .* not torch\.float64"):
        tensor([1.0]).to(torch.float64)
    with pytest.raises(opyard.ArgumentError, match=r"torch\.dtype\. Pass opyard's own"):
        aten.zeros([1], dtype=torch.float64)


def test_a_model_s_parameters_can_be_saved(tmp_path):
    model, path = torch.nn.Linear(2, 3), tmp_path / "model.safetensors"
    opyard.save_safetensors(dict(model.named_parameters()), path)
    assert opyard.load_safetensors(path)["weight"].tolist() == model.weight.tolist()


def test_an_inference_tensor_can_be_written():
    with torch.inference_mode():
        unversioned = torch.ones(1)
        unversioned += tensor([1.0])
    assert unversioned.tolist() == [2]


def test_a_tensor_that_requires_a_gradient_or_has_no_dense_memory_is_refused():
    for theirs, reason in [
        (torch.nn.Parameter(torch.ones(1)), r"requires a gradient.*detach\(\)"),
        (torch.ones(1).to_sparse(), "cannot be a tensor"),
        (torch.ones(1, device="meta"), "cannot be a tensor"),
    ]:
        with pytest.raises(opyard.ArgumentError, match=f"aten::neg: argument 1: .*{reason}"):
            aten.neg(theirs)


def test_a_lazily_negated_tensor_is_read_at_its_value_and_not_written():
    theirs = torch.tensor([1 + 2j]).conj().imag
    assert aten.add(theirs, 0).tolist() == [-2]
    with pytest.raises(opyard.ArgumentError, match="'self' is written"):
        aten.zero_(theirs)


def test_safetensors_files_cross_both_ways(tmp_path):
    import safetensors.torch

    path, metadata = tmp_path / "model.safetensors", {"format": "pt", "é": '"\n'}
    names = [dtype.name for dtype in opyard.DType if dtype != opyard.complex128]
    theirs = {name: torch.arange(6).view(2, 3).to(getattr(torch, name)) for name in names}
    theirs |= {"scalar": torch.tensor(1.5), "empty": torch.ones(2, 0)}

    def contents(tensors):
        return {
            name: (str(x.dtype).partition(".")[2], tuple(x.shape), x.tolist()) for name, x in tensors.items()
        }

    safetensors.torch.save_file(theirs, path, metadata)
    ours = opyard.load_safetensors(path)
    assert contents(ours) == contents(theirs) and opyard.load_safetensors_metadata(path) == metadata
    opyard.save_safetensors(ours, path, metadata)
    assert contents(safetensors.torch.load_file(path)) == contents(theirs)
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata() == metadata
