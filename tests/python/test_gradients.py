import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opyard
from opyard import Formula, ops, tensor


def test_gradients_add_up_in_leaves():
    x = tensor([1.0, 2.0], requires_grad=True)
    y = 3 / x[1] - x**2
    assert (x.is_leaf, x.grad, y.is_leaf, y.requires_grad, y.detach().requires_grad) == (
        True,
        None,
        False,
        True,
        False,
    )
    y.sum().backward(retain_graph=True)
    y.backward(tensor([1.0, 0.0]))
    assert x.grad.tolist() == [-4.0, -6.25]
    x.grad = None
    assert x.grad is None and repr(x) == "tensor([1, 2], dtype=float32, requires_grad=True)"


def test_grad_of_grad():
    x, unused = tensor(2.0, requires_grad=True), tensor(1.0, requires_grad=True)
    first, none = opyard.grad(x**3, [x, unused], create_graph=True, allow_unused=True)
    [second] = opyard.grad(first, x)
    assert (first.item(), second.item(), none, x.grad) == (12.0, 12.0, None, None)


def test_a_model_learns():
    x, weight = tensor([[1.0, 0.0], [1.0, 1.0]]), ops.aten.zeros([2]).requires_grad_()
    for _ in range(200):
        ((x @ weight - tensor([1.0, 3.0])) ** 2).mean().backward()
        with opyard.no_grad():
            weight -= 0.5 * weight.grad
        weight.grad = None
    assert weight.tolist() == pytest.approx([1.0, 2.0])


def test_the_mode_is_a_threads_own_and_is_restored():
    x = tensor(1.0, requires_grad=True)
    with pytest.raises(ZeroDivisionError), opyard.no_grad(), ThreadPoolExecutor() as pool:
        assert not (x * 2).requires_grad and pool.submit(opyard.is_grad_enabled).result()
        assert opyard.enable_grad()(lambda: x * 2)().requires_grad
        raise ZeroDivisionError
    assert opyard.is_grad_enabled()


def test_a_wrong_gradient_is_an_error():
    x = tensor([1.0], requires_grad=True)
    with pytest.raises(opyard.GradientError):
        x += 1
    y = x.exp()
    y.detach().zero_()
    with pytest.raises(opyard.GradientError, match="write"):
        y.backward()
    for attempt in (
        lambda: tensor([1], requires_grad=True),
        lambda: y.backward(1.0),
        lambda: opyard.grad(y, [1.0]),
    ):
        with pytest.raises(opyard.ArgumentError):
            attempt()


def test_dlpack_does_not_lose_a_gradient_silently():
    x = tensor([1.0], requires_grad=True)
    for share in np.from_dlpack, opyard.from_dlpack, np.asarray:
        with pytest.raises(BufferError, match="detach"):
            share(x)
    assert x.detach().numpy().tolist() == tensor(x).tolist() == [1.0]


@pytest.fixture
def scaled_product(lib):
    lib.define("product(Tensor x, Tensor y, *, float scale=1.0) -> Tensor")
    lib.impl("product", lambda x, y, *, scale: tensor(scale * x.detach().numpy() * y.detach().numpy()), "CPU")
    return ops.t.product


def test_a_python_operator_gets_a_derivative(lib, scaled_product):
    x, y = tensor([2.0], requires_grad=True), tensor([5.0], requires_grad=True)
    with pytest.raises(opyard.GradientError, match="no derivative"):
        scaled_product(x, y).backward()
    lib.derivative(
        "product",
        Formula("x", lambda call: call.grad() * call.arg("scale") * call.arg("y"), reads="y"),
        Formula("y", lambda call: [call.grads()[0] * call.result() / call.arg("y")], reads="y, result"),
    )
    result = scaled_product(x, y, scale=3)
    lib.close()
    result.backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([15.0], [6.0])


@pytest.mark.parametrize(
    ("compute", "error", "message"),
    [
        (lambda call: 1 / 0, ZeroDivisionError, "division"),
        (lambda call: call.arg("y"), opyard.GradientError, "'y'"),
        (lambda call: 1.0, opyard.Error, "not a float"),
        (lambda call: (call.grad(), call.grad()), opyard.GradientError, "t::product"),
    ],
)
def test_a_faulty_formula_is_an_error(lib, scaled_product, compute, error, message):
    lib.derivative("product", Formula("x", compute), Formula("y"))
    x = tensor([2.0], requires_grad=True)
    with pytest.raises(error, match=message):
        scaled_product(x, x).backward()
    assert x.grad is None


def test_a_recorded_call_expires_and_a_formula_is_freed(lib, scaled_product):
    kept = []

    def compute(call):
        kept.append(call)
        assert call.needs("x") and not call.needs("y") and call.meta("y").shape == (1,)

    alive = weakref.ref(compute)
    registration = lib.derivative("product", Formula("x, y", lambda call, f=compute: (f(call), None)))
    scaled_product(tensor([2.0], requires_grad=True), tensor([1.0])).backward()
    with pytest.raises(opyard.GradientError, match="while it runs"):
        kept[0].grad()
    del compute
    registration.remove()
    gc.collect()
    assert alive() is None


def on_a_worker(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x: x * tensor(x.tolist()),
        lambda x: x * float(x + 0),
        lambda x: x * tensor(x),
        lambda x: x * on_a_worker(x.tolist)[0],
    ],
)
def test_a_kernel_at_the_default_key_that_reads_elements_needs_a_derivative(lib, kernel):
    lib.define("square(Tensor x) -> Tensor")
    lib.impl("square", kernel)
    x = tensor([3.0], requires_grad=True)
    assert ops.t.square(x).tolist() == [9.0]
    with pytest.raises(opyard.GradientError, match="without an operator"):
        ops.t.square(x).backward()
    lib.derivative("square", Formula("x", lambda call: call.grad() * 2 * call.arg("x"), reads="x"))
    assert opyard.grad(ops.t.square(x), x)[0].tolist() == [6.0]


def test_a_kernel_at_the_default_key_may_read_what_it_has_detached(lib):
    lib.define("normalize(Tensor x) -> Tensor")
    lib.impl("normalize", lambda x: x / float(x.detach().numpy().max()) if repr(x) else x)
    x = tensor([1.0, 4.0], requires_grad=True)
    assert opyard.grad(ops.t.normalize(x).sum(), x)[0].tolist() == [0.25, 0.25]


@pytest.mark.parametrize(
    "kernel",
    [
        lambda x: x * 2 if x.sum() else x,
        lambda x: x * int(x[0]),
        lambda x: x * len(f"{x.sum():.0f}!"),
    ],
)
def test_a_truth_value_an_integer_or_text_loses_no_gradient(lib, kernel):
    lib.define("double(Tensor x) -> Tensor")
    lib.impl("double", kernel)
    x = tensor([2.5], requires_grad=True)
    assert opyard.grad(ops.t.double(x), x)[0].tolist() == [2.0]


def test_a_formula_finds_results_by_their_place_in_the_schema(lib):
    def compute(call):
        assert call.result(0) is None and call.grads()[0] is None and call.results(1)[0].tolist() == [2.0]
        return call.grads(1)[0] * 2 + call.grad(2) * 3

    lib.define("parts(Tensor x) -> (Tensor?, Tensor[], Tensor)")
    lib.impl("parts", lambda x: (None, [x * 2], x * 3), "CPU")
    lib.derivative("parts", Formula("x", compute, reads="result1"))
    x = tensor([1.0], requires_grad=True)
    _, [double], triple = ops.t.parts(x)
    assert opyard.grad(double + 10 * triple, x)[0].tolist() == [32.0]


def test_an_array_that_is_refilled_before_the_pass_does_not_change_the_gradient():
    batch, weight = np.zeros(1, np.float32), tensor([1.0], requires_grad=True)
    shared, total = opyard.from_dlpack(batch), 0
    for value in 1, 2, 3:
        batch[0] = value
        total = total + weight * shared
    assert opyard.grad(total, weight)[0].tolist() == [6.0]


def test_a_leaf_can_go_while_a_python_kernel_adds_to_its_gradient():
    leaves = [tensor([1.0], requires_grad=True)]
    leaves[0].grad = tensor([1.0])
    loss = -leaves[0]

    def add(call):
        dropping = threading.Thread(target=leaves.clear)
        dropping.start()
        dropping.join()
        return call.call_next()

    with opyard.Library("aten") as lib:
        lib.impl("add.Tensor", add, "CPU", boxed=True)
        loss.backward()
    assert not leaves


@pytest.mark.parametrize("decorator", [opyard.no_grad, opyard.no_grad()])
def test_no_grad_decorates_functions_and_generators(decorator):
    seen = []

    @decorator
    def steps():
        try:
            seen.append((yield opyard.is_grad_enabled()))
            yield opyard.enable_grad(opyard.is_grad_enabled)()
        finally:
            seen.append(opyard.is_grad_enabled())

    running = steps()
    assert (next(running), opyard.is_grad_enabled(), running.send("sent")) == (False, True, True)
    running.close()
    assert seen == ["sent", False]
    assert list(steps()) == [False, True]
    assert not decorator(opyard.is_grad_enabled)()

    async def later():
        pass

    with pytest.raises(opyard.ArgumentError, match="async"):
        decorator(later)


def test_a_scope_may_be_entered_again():
    scope = opyard.no_grad()
    for _ in range(2):
        with scope:
            with scope:
                pass
            assert not opyard.is_grad_enabled()
        assert opyard.is_grad_enabled()


def test_pytorchs_keywords_are_taken():
    x = tensor(1.0).requires_grad_(requires_grad=True)
    (x * 2).backward(retain_graph=None)
    assert x.grad.item() == 2


def test_a_formula_takes_its_names_as_one_str():
    with pytest.raises(opyard.ArgumentError, match="`reads` is one str"):
        Formula("x", abs, reads=["x"])
