"""The operators that change what a tensor is, on every backend and in a trace."""

import pytest

import opyard

aten = opyard.ops.aten


def matrix():
    return aten.arange(6.0).view(2, 3).clone()


def changed(x):
    y = (x * 2).t_().unsqueeze_(0)
    y.resize_(4, 3)[2:] = 7
    return aten.empty([0], device=x.device).set_(y[1:]).transpose_(0, 1) + 1


@pytest.mark.parametrize("device", ["cpu", "lazy"])
def test_a_tensor_changes_in_place(device):
    assert changed(matrix().to(device)).tolist() == [[7, 8, 8], [9, 8, 8], [11, 8, 8]]


def test_a_change_of_shape_is_no_write():
    x = matrix()
    version = x._version
    assert (x.t_().size(), x.stride(0), x.size(-1), x.dim(), x._version) == ((3, 2), 1, 2, 2, version)
    assert x.add_(1)._version > version


def test_a_tensor_moves_to_other_memory():
    x, y = matrix(), aten.arange(1000)
    earlier = x.data
    x.data = y
    y.add_(1)
    assert (x.dtype, x[5].item(), x.is_set_to(y)) == (opyard.int64, 6, True)
    x.data = earlier
    del y, earlier
    assert x.tolist() == matrix().tolist()

    row = x[1]
    with pytest.raises(opyard.ArgumentError, match="while views of it are alive"):
        x.set_()
    row.set_()
    assert (x.set_(x[1]).tolist(), x.set_().shape) == ([3, 4, 5], (0,))
    with pytest.raises(opyard.ArgumentError, match="but the storage has 24"):
        x.set_(matrix(), 4, [3])


def test_an_array_keeps_its_memory_and_its_shape():
    numpy = pytest.importorskip("numpy")
    x = aten.arange(1000.0)
    array = x.numpy()
    with pytest.raises(opyard.ArgumentError, match="exported"):
        x.resize_(2000)
    x.set_()
    assert array[999] == 999
    with pytest.raises(opyard.ArgumentError, match="another library's array"):
        aten.t_(numpy.ones((2, 3)))
    assert aten.t(numpy.ones((2, 3))).t_().shape == (2, 3)
    x.data = numpy.ones(3)
    x.data = matrix()


def test_a_pass_refuses_a_leaf_that_was_used_with_two_shapes():
    x = aten.ones([3]).requires_grad_()
    earlier = x.sum()
    x.data = aten.ones([1])
    with pytest.raises(opyard.GradientError, match="its shape was changed"):
        (earlier + x.sum()).backward()


def test_einsum_does_not_return_its_argument():
    x = matrix()
    aten.einsum("ij->ij", [x]).t_()
    assert x.shape == (2, 3)


def test_a_list_with_a_view_of_a_leaf_is_not_written():
    x, y = matrix().requires_grad_(), matrix()
    with pytest.raises(opyard.GradientError, match="item 1 of 'self', a view of a leaf"):
        aten._foreach_zero_([y, x[0]])
    assert y.tolist() == matrix().tolist()


def test_a_replay_repeats_in_place_views_and_checks_sizes_that_were_read():
    graph = opyard.trace(lambda x: (x + 1).t_().unsqueeze_(0) / x.size(0), [matrix()]).with_any_sizes()
    assert graph.run([aten.ones([2, 1])])[0].tolist() == [[[1, 1]]]
    with pytest.raises(opyard.ArgumentError, match=r"aten::size\.int, gave 3, but 2"):
        graph.run([aten.ones([3, 3])])


def test_a_trace_refuses_what_no_replay_could_repeat():
    weight = matrix()
    with pytest.raises(opyard.ArgumentError, match="updates the constant"):
        opyard.trace(lambda x: x @ weight.t_(), [matrix()])
    with pytest.raises(opyard.ArgumentError, match="replaced a tensor's storage"):
        opyard.trace(lambda x: (x + 1).set_(x), [matrix()])


def test_names_follow_an_in_place_view_or_refuse_it():
    plugin = opyard.load_plugin("named")
    x = matrix().rename(["N", "C"])
    assert x.t_().names() == ["C", "N"]
    for name, args in {"unsqueeze_": [0], "resize_": [6], "set_": []}.items():
        with pytest.raises(opyard.Error, match="Named"):
            getattr(x, name)(*args)
    del x
    plugin.unload()


def test_an_element_is_assigned_in_two_steps():
    x = matrix().requires_grad_()
    out = aten.zeros([3, 2])
    for i in range(3):
        for j in range(2):
            out[i][j] = x[j][i] * (i + 1)
    out.sum().backward()
    assert x.grad.tolist() == [[1, 2, 3]] * 2
