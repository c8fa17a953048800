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


def double(o):
    for x in o if isinstance(o, list) else [o]:
        if x is not None:
            x.mul_(2)


ONE = ["Tensor!", "Tensor!?", "Tensor(a!)", "Tensor(a!)?", "Tensor(a! -> *)"]
LISTS = ["Tensor(a!)[]", "Tensor![]", "Tensor[]!", "Tensor[](a!)", "Tensor(a!)[]?", "Tensor!?[]"]


@pytest.mark.parametrize("result", ["()", "Tensor"])
@pytest.mark.parametrize("star", ["", "*, "])
@pytest.mark.parametrize("spelling", ONE + LISTS)
def test_every_spelling_of_a_written_argument(lib, spelling, star, result):
    lib.define(f"write(Tensor x, {star}{spelling} o) -> {result}")
    lib.impl("write", lambda x, o: double(o) or (None if result == "()" else x))
    x, o = torch.ones(2), torch.ones(2)

    def write(x, o):
        return torch.ops.t.write(x, o=o if spelling in ONE else [None, o] if "?[" in spelling else [o])

    with bridge.offer("t"):
        returned = write(x, o)
        assert (o.tolist(), o._version, x._version) == ([2, 2], 1, 0)
        assert returned is None if result == "()" else returned.data_ptr() != x.data_ptr()
        with bridge.Mode(strict=True):
            write(x, o)
        with pytest.raises(opyard.GradientError, match="t::write writes"):
            write(torch.ones(2, requires_grad=True), o)
        assert (o.tolist(), o._version) == ([4, 4], 2)
        write(x, torch._neg_view(o))
        assert o.tolist() == [8, 8]


@pytest.mark.parametrize("spelling", ["Tensor!", "Tensor(a!)", "Tensor(a!)?"])
def test_a_written_argument_that_is_returned_is_itself(lib, spelling):
    lib.define(f"write(*, {spelling} o) -> ({spelling}, Tensor)")
    lib.impl("write", lambda o: (o.mul_(2), o))
    o = torch.ones(1)
    with bridge.offer("t"):
        for given in o, torch._neg_view(o):
            same, other = torch.ops.t.write(o=given)
            assert same is given
            assert other.tolist() == given.tolist()
            other.zero_()
    assert o.item() == 4


def test_a_write_that_pytorch_cannot_be_told_of_is_refused(lib):
    lib.define("write((Tensor!, int) pair) -> ()")
    with pytest.raises(opyard.RegistrationError, match="would not know that 'pair' is written"):
        bridge.offer("t")


@pytest.mark.parametrize("spelling", ["Tensor!", "Tensor"])
def test_a_write_counts_even_if_it_is_undeclared_or_the_kernel_fails(lib, spelling):
    lib.define(f"write({spelling} o) -> ()")
    lib.impl("write", lambda o: double(o) or 1 / 0)
    saved = torch.ones(1)
    y = torch.ones(1, requires_grad=True) * saved
    with bridge.offer("t"), pytest.raises(ZeroDivisionError):
        torch.ops.t.write(saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


def test_an_operator_with_no_tensor_result_takes_tensors_that_require_a_gradient(lib):
    seen = []
    lib.define("note(Tensor x) -> ()")
    lib.impl("note", lambda x: seen.append(x.tolist()))
    lib.define("sizes(Tensor x, (int, int)? more=None) -> (int, int)")
    lib.impl("sizes", lambda x, more: (x.numel(), sum(more)))
    x = torch.ones(1, requires_grad=True)
    with bridge.offer("t"):
        assert (torch.ops.t.note(x), torch.ops.t.sizes(x, (2, 3)), seen) == (None, (1, 5), [[1]])


def test_a_result_is_pytorchs_to_write_and_to_grow(lib):
    kept = opyard.tensor([1.0])
    lib.define("twice() -> (Tensor, Tensor)")
    lib.impl("twice", lambda: (kept, kept))
    with bridge.offer("t"):
        a, b = torch.ops.t.twice()
    assert a.zero_().resize_(999).fill_(2).sum().item() == 2 * 999
    assert b.item() == kept.item() == 1


def test_a_generator_of_pytorchs_decides_the_numbers(lib):
    lib.define("noise(Tensor x, Generator? generator) -> Tensor")
    lib.impl("noise", lambda x, generator: (x * 0).uniform_(generator=generator))
    with bridge.offer("t"):
        a, b, c = (torch.ops.t.noise(torch.ones(4), torch.Generator().manual_seed(i)) for i in (1, 1, 2))
    assert a.tolist() == b.tolist() != c.tolist()


def test_a_lazily_negated_tensor_has_its_values(lib):
    lib.define("last(Tensor?[] xs) -> Tensor")
    lib.impl("last", lambda xs: xs[-1] * 3)
    lib.define("rest(Tensor(a) x) -> Tensor(a)")
    lib.impl("rest", lambda x: x[1:])
    x = torch.ones(2, requires_grad=True)
    with bridge.offer("t"):
        y = torch.ops.t.last([None, torch._neg_view(x)])
        y.backward(torch._neg_view(torch.ones(2)))
        assert (y.tolist(), x.grad.tolist()) == ([-3, -3], [3, 3])
        with pytest.raises(opyard.ArgumentError, match="resolve_neg"):
            torch.ops.t.rest(torch._neg_view(torch.ones(2)))
