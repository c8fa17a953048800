import pytest

import opyard

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch


def test_a_plugins_operator_is_there_until_the_offer_ends(load):
    load("demo")
    x = torch.arange(3.0)
    for _ in range(2):
        with bridge.offer("demo") as offer:
            assert offer.operators == ["demo::axpy"]
            assert torch.ops.demo.axpy(x, x, a=2).tolist() == [0, 3, 6]
            assert torch.ops.demo.axpy(x.to("meta"), x.to("meta")).is_meta
            torch.library.opcheck(torch.ops.demo.axpy.default, (x, x), {"a": 2.0})
            with pytest.raises(opyard.GradientError, match="demo::axpy"):
                torch.ops.demo.axpy(x.clone().requires_grad_(), x).sum().backward()
        assert not hasattr(torch.ops.demo, "axpy")


def test_the_backward_is_opyards_derivative(load):
    load("squareplus")
    x = torch.linspace(-2, 2, 5, requires_grad=True)
    [expected] = torch.autograd.grad(((x + (x * x + 4).sqrt()) / 2).sum(), x)
    with bridge.offer("net::squareplus"):
        with bridge.Mode(strict=True):
            [found] = torch.autograd.grad(torch.ops.net.squareplus(x).sum(), x)
        torch.testing.assert_close(found, expected)
        [slope] = torch.autograd.grad(torch.ops.net.squareplus(x).sum(), x, create_graph=True)
        with pytest.raises(opyard.GradientError, match="only the first derivative"):
            slope.sum().backward()


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # opcheck itself reads it.
def test_lists_options_and_several_results_have_gradients(lib):
    lib.define(
        "mix(Tensor x, int[] dims, Tensor[] more, Tensor? unused, *, float a=2.0) -> (Tensor, Tensor, Tensor)"
    )
    lib.impl("mix", lambda x, dims, more, unused, a: ((x * more[0] * a).sum(dims), more[1], x.argmax()))
    x, y = (torch.rand(2, 3, dtype=torch.float64, requires_grad=True) for _ in range(2))
    with bridge.offer("t"):
        assert torch.autograd.gradcheck(lambda x, y: torch.ops.t.mix(x, [1], [x, y], y, a=3.0), (x, y))
        torch.library.opcheck(torch.ops.t.mix.default, (x, [0], [y, y.detach()], None))


def test_writes_and_views_reach_pytorchs_tensors(lib):
    lib.define("double_(Tensor(a!) x) -> Tensor(a!)")
    lib.impl("double_", lambda x: x.mul_(2))
    lib.define("rest(Tensor(a) x) -> Tensor(a)")
    lib.impl("rest", lambda x: x[1:])
    x = torch.ones(3)
    with bridge.offer("t"):
        assert torch.ops.t.double_(x) is x
        assert x._version == 1
        torch.ops.t.rest(x).zero_()
        assert x.tolist() == [2, 0, 0]
        with pytest.raises(opyard.GradientError, match="t::double_ writes"):
            torch.ops.t.double_(x.requires_grad_() * 1)


def test_an_offer_is_all_or_nothing(lib):
    lib.define("first(Tensor x) -> Tensor")
    with pytest.raises(opyard.RegistrationError, match="PyTorch refuses aten::relu"):
        bridge.offer("t", "aten::relu")
    assert not hasattr(torch.ops.t, "first")
    assert torch.ops.aten.relu(-torch.ones(1)).item() == 0
    with pytest.raises(opyard.LookupError, match="no namespace or operator 'nothing'"):
        bridge.offer("nothing")


def test_an_offer_may_name_the_default_overload(lib):
    lib.define("mk(Tensor x) -> Tensor")
    lib.define("mk.other(int n) -> Tensor")
    with bridge.offer("t::mk.default") as offer:
        assert offer.operators == ["t::mk"]
    with pytest.raises(TypeError, match="comes from"):
        bridge.Offer()
