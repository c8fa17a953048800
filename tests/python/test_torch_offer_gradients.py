"""The gradients of offered operators are right or an error, under each of PyTorch's transforms."""

import gc
import itertools
import weakref

import numpy as np
import pytest

import opyard
from opyard import ops

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
checkpoint = pytest.importorskip("torch.utils.checkpoint").checkpoint
# PyTorch's transforms use parts of it that it has deprecated.
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:.*torch.jit.script")]


@pytest.fixture
def drop(offered):
    return offered("drop(Tensor x) -> Tensor", lambda x: ops.aten.dropout(x, 0.5, True))


@pytest.fixture
def square(offered):
    return offered("square(Tensor x) -> Tensor", lambda x: x * x)


def leaf(*values):
    return torch.tensor(values, requires_grad=True)


def compiled(function):
    return torch.compile(function, backend="aot_eager", fullgraph=True)


def test_the_backward_pass_has_the_draws_of_its_own_call(drop):
    x = torch.ones(64, requires_grad=True)
    first, second = drop(x), drop(x)
    assert not torch.equal(first, second)
    for y in first, second, first:
        assert torch.equal(torch.autograd.grad(y.sum(), x, retain_graph=True)[0], y)


def test_the_kernel_runs_once_and_may_be_gone_by_the_backward_pass(lib):
    factors = itertools.count(2)
    lib.define("scale(Tensor x) -> Tensor")
    lib.impl("scale", lambda x: x * next(factors))
    x = leaf(1.0)
    with bridge.offer("t"):
        y = torch.ops.t.scale(x)
    lib.close()
    y.backward()
    assert (y.item(), x.grad.item(), next(factors)) == (2, 2, 3)


def test_none_in_lists_and_results(offered):
    f = offered(
        "f(Tensor?[] xs, Tensor? no, *, Tensor w) -> (Tensor?, Tensor?[], int, Tensor)",
        lambda xs, no, w: (None, [None, xs[1] * w, None, xs[3] * xs[1]], 7, w * w),
    )

    def call(x, y, w):
        nothing, holed, number, last = f([None, x, None, y], None, w=w)
        assert (nothing, holed[0], holed[2], number) == (None, None, None, 7)
        return holed[1], holed[3], last

    assert torch.autograd.gradcheck(call, [torch.rand(2).double().requires_grad_() for _ in range(3)])


@pytest.mark.parametrize(
    ("kind", "wrap", "unwrap"),
    [
        ("Tensor[]?", lambda x: [x], lambda xs: xs[0]),
        ("Tensor[][]", lambda x: [[], [x]], lambda xs: xs[1][0]),
        ("(int, Tensor)", lambda x: (1, x), lambda xs: xs[1]),
        ("Dict(str, Tensor)", lambda x: {"x": x}, lambda xs: xs["x"]),
        ("Any", lambda x: x, lambda x: x),
    ],
)
def test_tensors_that_pytorch_does_not_dispatch_on(offered, kind, wrap, unwrap):
    f = offered(f"f({kind} xs) -> Tensor", lambda xs: unwrap(xs) * 3)
    x = leaf(1.0)
    (f(wrap(x)) + x).backward()
    assert (x.grad.item(), f(wrap(torch._neg_view(x))).item()) == (4, -3)
    with pytest.raises(opyard.GradientError, match="forward-mode"):
        dual(lambda d: f(wrap(d)), torch.ones(1))


def test_a_call_that_writes_only_integers_has_gradients(offered):
    def kernel(x, calls, out):
        calls.add_(1)
        return x * 3

    f = offered("f(Tensor x, Tensor! calls, Tensor!? out=None) -> Tensor", kernel)
    x, calls = leaf(1.0), torch.zeros(1, dtype=torch.int64)
    (f(x, calls) + f(x, calls)).backward()
    assert (x.grad.item(), calls.item(), calls._version) == (6, 2, 2)


def test_a_kernel_that_reads_elements_fails_only_if_a_gradient_is_taken(offered):
    f = offered("f(Tensor x) -> Tensor", lambda x: opyard.from_dlpack(np.from_dlpack(x) * 3))
    y = f(leaf(1.0))
    assert y.item() == 3
    with pytest.raises(opyard.GradientError, match="t::f"):
        y.backward()


@pytest.mark.parametrize("size", [2, 1 << 19])
def test_writes_after_the_call(offered, square, size):
    exp = offered("exp(Tensor x) -> Tensor", lambda x: x.exp())
    x = torch.zeros(size, requires_grad=True)
    exp(x).mul_(3).sum().backward()
    assert x.grad.unique().item() == 3

    given = x + 1
    y = square(given)
    given.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()

    y = square(given)
    given.untyped_storage().resize_(0)
    with pytest.raises(opyard.GradientError, match="resized"):
        y.sum().backward()


@pytest.mark.parametrize("ending", ["backward", "dropped"])
def test_what_a_call_saved_is_freed(offered, ending):
    alive = []

    def kernel(x):
        factor = np.ones(1 << 19, np.float32)
        alive.append(weakref.ref(factor))
        return x * opyard.from_dlpack(factor)

    gc.disable()
    try:
        y = offered("f(Tensor x) -> Tensor", kernel)(leaf(1.0)).sum()
        assert alive[0]() is not None
        y = y.backward() or y if ending == "backward" else None
        assert alive[0]() is None
    finally:
        gc.enable()


def test_hooks_may_copy_what_is_saved(drop):
    x = torch.ones(64, requires_grad=True)
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, torch.clone):
        y = drop(x)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def dual(f, x):
    with torch.autograd.forward_ad.dual_level():
        return f(torch.autograd.forward_ad.make_dual(x, x))


FORWARD_MODES = {
    "dual": dual,
    "dual under no_grad": lambda f, x: torch.no_grad()(dual)(f, x),
    "jvp": lambda f, x: torch.func.jvp(f, (x,), (x,)),
    "jacfwd": lambda f, x: torch.func.jacfwd(f)(x),
    "jvp of vmap": lambda f, x: torch.func.jvp(torch.vmap(f), (x,), (x,)),
    "jvp of grad": lambda f, x: torch.func.jvp(torch.func.grad(lambda x: f(x).sum()), (x,), (x,)),
    "a tangent in the backward pass": lambda f, x: dual(
        lambda weights: torch.autograd.grad(f(x.requires_grad_()), x, weights), x.clone()
    ),
}


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize("name", FORWARD_MODES)
def test_forward_mode_is_refused(square, name):
    with pytest.raises(opyard.GradientError, match="t::square has no forward-mode derivative"):
        FORWARD_MODES[name](square, torch.ones(2))


def test_forward_mode_is_refused_in_lists_and_writes_but_passes_by_constants(offered, square):
    write = offered("write(Tensor?[] xs, Tensor(a!) o) -> Tensor(a!)", lambda xs, o: o.copy_(xs[1]))
    x = torch.full([1], 3.0)
    for call in lambda d: write([None, d], x.clone()), lambda d: write([None, x], d):
        with pytest.raises(opyard.GradientError, match="forward-mode"):
            dual(call, x)
    assert torch.func.jvp(lambda d: d * square(x) + square(d.detach()), (x,), (x,))[1].item() == 27


def test_second_derivatives_are_refused(offered, square):
    holed = offered("holed(Tensor x) -> (Tensor, Tensor)", lambda x: (x * x, x * 2))
    x = torch.ones(2)
    for call in (
        lambda: torch.autograd.functional.hessian(lambda x: square(x).sum(), x),
        lambda: torch.autograd.functional.jvp(lambda x: holed(x)[1] + x, x, x),
        lambda: torch.func.grad(lambda x: torch.func.grad(lambda x: square(x) + x)(x))(x[0]),
    ):
        with pytest.raises(opyard.GradientError, match="only the first derivative"):
            call()


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_grad_vjp_and_vmap(square):
    x = leaf(1.0, 2.0)
    assert torch.func.grad(lambda x: square(x).sum())(x).tolist() == [2, 4]
    y, pull = torch.func.vjp(square, x)
    assert pull(torch.ones(2))[0].tolist() == [2, 4]
    (y + torch.vmap(square)(x)).sum().backward()
    assert x.grad.tolist() == [4, 8]


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_vmap_has_the_randomness_that_it_asks_for_or_an_error(drop):
    x = torch.ones(2, 64)
    assert not torch.equal(*torch.vmap(drop, randomness="different")(x))
    assert torch.equal(*torch.vmap(lambda row: row * drop(x[0]), randomness="same")(x))
    for function, randomness in (drop, "same"), (lambda row: row * drop(x[0]), "different"):
        with pytest.raises(opyard.DispatchError, match=f"randomness='{randomness}'"):
            torch.vmap(function, randomness=randomness)(x)


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_repeats_a_call_only_if_it_gives_the_same_numbers(offered, drop, reentrant):
    def seeded_kernel(x, seed):
        opyard.manual_seed(seed)
        return ops.aten.dropout(x, 0.5, True)

    seeded = offered("seeded(Tensor x, int seed) -> Tensor", seeded_kernel)
    x = torch.ones(64, requires_grad=True)
    y = checkpoint(lambda x: seeded(x, 5) * x, x, use_reentrant=reentrant)
    y.sum().backward()
    assert torch.equal(x.grad, 2 * y)
    for function in lambda x: drop(x) * x, lambda x: torch.no_grad()(drop)(x) * x:
        with pytest.raises(opyard.GradientError, match="t::drop draws"):
            checkpoint(function, x, use_reentrant=reentrant).sum().backward()


def test_a_checkpoint_notices_a_kernel_with_state(offered):
    factors = itertools.count(2)
    scale = offered("scale(Tensor x) -> Tensor", lambda x: x * next(factors))
    with pytest.raises(opyard.GradientError, match="t::scale gave other results"):
        checkpoint(lambda x: scale(x) * x, leaf(1.0), use_reentrant=False).backward()


def test_a_hook_may_draw_in_the_backward_pass(drop):
    x = torch.ones(64, requires_grad=True)
    x.register_hook(drop)
    x.sum().backward()
    assert x.grad.unique().tolist() == [0, 2]


def test_a_traced_graph_has_gradients(square):
    from torch.fx.experimental.proxy_tensor import make_fx

    graph = make_fx(lambda x: square(x))(leaf(1.0))
    x = leaf(3.0)
    graph(x).backward()
    assert x.grad.item() == 6


def test_a_compiled_graph_draws_for_each_call_and_keeps_its_draws(drop):
    x = torch.ones(256, requires_grad=True)
    function = compiled(lambda x: drop(x) + drop(x) + drop(x.detach()) * drop(x.detach()) * x)
    for y in function(x), function(x):
        assert y.unique().tolist() == [0, 2, 4, 6, 8]
        assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)


def test_a_compiled_checkpoint_does_not_draw_again(drop):
    x = torch.ones(64, requires_grad=True)
    y = compiled(lambda x: checkpoint(lambda x: drop(x) * x, x, use_reentrant=False))(x)
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], 2 * y)
    y = compiled(lambda x: checkpoint(lambda x: drop(x.detach()) * x, x, use_reentrant=False))(x)
    with pytest.raises(opyard.GradientError, match="t::drop draws"):
        y.sum().backward()


def test_a_compiled_graph_keeps_writes_and_calls_with_no_result(offered):
    seen = []

    def add(o, more):
        o.add_(more[0])
        more[0].mul_(2)

    write = offered("write(Tensor! o, Tensor[]! more) -> ()", add)
    note = offered("note(Tensor x) -> ()", lambda x: seen.append(x.device.type))

    def function(o, other):
        write(o, [other])
        note(o)
        return o + other

    o, other = torch.ones(1), torch.ones(1)
    assert compiled(function)(o, other).item() == 4
    assert (o.item(), other.item(), seen.count("cpu")) == (2, 2, 1)
