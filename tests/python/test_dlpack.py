import gc
import weakref

import numpy as np
import pytest

import opyard
from opyard import from_dlpack, tensor

NUMPY_2 = int(np.__version__.split(".")[0]) >= 2


@pytest.mark.parametrize("name", [dtype.name for dtype in opyard.DType if dtype.name in np.sctypeDict])
def test_arrays_cross_both_ways_without_a_copy(name):
    array = np.arange(12).reshape(3, 4).astype(name).T[1:, ::2]
    x = from_dlpack(array, copy=False)
    assert (x.dtype.name, x.shape, x.strides, x.tolist()) == (name, (3, 2), (1, 8), array.tolist())
    for back in np.from_dlpack(x), x.numpy(), np.asarray(x):
        assert (back.ctypes.data, back.strides, back.dtype) == (x.data_ptr(), array.strides, array.dtype)
        assert back.ctypes.data == array.ctypes.data and back.flags.writeable == NUMPY_2
    x.fill_(0)
    assert not array.any()


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3)])
def test_odd_shapes(shape):
    assert from_dlpack(np.ones(shape)).numpy().shape == shape


def read_only():
    array = np.arange(3.0)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "array",
    [
        read_only(),
        np.arange(3.0)[::-1],
        np.broadcast_to(np.arange(3.0), (2, 3)),
        np.frombuffer(bytearray(25), np.float64, 3, 1),
    ],
    ids=["read-only", "reversed", "broadcast", "misaligned"],
)
def test_what_a_tensor_cannot_be_is_copied_unless_that_is_forbidden(array):
    before = array.tolist()
    x = from_dlpack(array)
    assert x.tolist() == before
    x.add_(1)
    assert array.tolist() == before
    with pytest.raises(BufferError):
        from_dlpack(array, copy=False)


def test_a_copy_on_request():
    x = tensor([1.0])
    for copy in (
        from_dlpack(x, copy=True),
        from_dlpack(x.numpy(), copy=True),
        from_dlpack(x.__dlpack__(copy=True)),
    ):
        assert copy.data_ptr() != x.data_ptr() and copy.tolist() == [1.0]
    assert from_dlpack(x).data_ptr() == x.data_ptr()
    assert np.array(x, dtype=np.float64).tolist() == [1.0]


def test_what_cannot_cross_is_refused():
    with pytest.raises(opyard.ArgumentError, match="got a list"):
        from_dlpack([1.0])
    with pytest.raises(BufferError, match="Meta"):
        tensor([1], device="meta").__dlpack__()
    with pytest.raises(BufferError, match="only there"):
        tensor([1]).__dlpack__(dl_device=(2, 0))


@pytest.mark.parametrize("max_version", [None, (1, 0)])
def test_a_capsule_is_good_once_and_frees_what_nobody_takes(max_version):
    array = np.ones(2)
    alive = weakref.ref(array)
    x = from_dlpack(array)
    used, unused = x.__dlpack__(max_version=max_version), x.__dlpack__(max_version=max_version)
    assert from_dlpack(used).tolist() == [1.0, 1.0]
    with pytest.raises(opyard.ArgumentError, match="unused capsule"):
        from_dlpack(used)
    del array, x
    assert alive() is not None
    del unused
    assert alive() is None


def test_memory_lives_as_long_as_its_last_user():
    array = np.arange(4.0)
    alive = weakref.ref(array)
    view = from_dlpack(array)[1:].numpy()
    del array
    gc.collect()
    assert alive() is not None and view.tolist() == [1.0, 2.0, 3.0]
    del view
    assert alive() is None


def test_a_refused_array_is_not_kept():
    array = np.arange(3.0)[::-1]
    alive = weakref.ref(array)
    from_dlpack(array)
    del array
    assert alive() is None


def test_shared_memory_does_not_move():
    out = opyard.ops.aten.empty([0])
    shared = out.numpy()
    with pytest.raises(opyard.ArgumentError, match="DLPack"):
        opyard.ops.aten.neg(opyard.ops.aten.ones([1000]), out=out)
    del shared
    assert opyard.ops.aten.neg(opyard.ops.aten.ones([1000]), out=out).shape == (1000,)


@pytest.mark.skipif(not NUMPY_2, reason="NumPy 1 makes each link read-only, and so a copy")
def test_a_long_chain_of_imports_is_freed():
    first = np.zeros(1)
    watched = weakref.ref(first)
    last = opyard.from_dlpack(first)
    del first
    for _ in range(100_000):
        last = opyard.from_dlpack(np.from_dlpack(last))
    del last
    assert watched() is None
