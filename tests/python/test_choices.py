import pytest

import opyard


def test_a_name_with_no_namespace_is_in_aten():
    for name in "relu", "relu.default", "aten.relu", "torch.ops.aten.relu":
        assert opyard.kernels_of(name) == opyard.kernels_of("aten::relu")
    assert opyard.kernels_of("add.Tensor") == opyard.kernels_of("aten::add.Tensor")
    with pytest.raises(opyard.LookupError, match="aten::relu"):
        opyard.kernels_of("rleu")

    x = opyard.tensor([1.0])
    with opyard.Library("aten") as library:
        library.impl("relu", lambda self: self + 41, "CPU")
        with opyard.use_kernel("relu", "builtin"):
            assert x.relu().item() == 1
        opyard.order_kernels("relu", "builtin")
        assert x.relu().item() == 1
        opyard.order_kernels("relu", [])
        assert x.relu().item() == 42
