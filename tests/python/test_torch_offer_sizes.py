"""Offered operators take dynamic sizes under torch.compile and torch.export."""

import io

import pytest

import opyard
from opyard import ops

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
testing = pytest.importorskip("torch._dynamo.testing")
pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore:.*torch.jit.script")]

SIZES = range(4, 16)
rand = torch.rand


def compilations(function, make_args, backend="aot_eager", dynamic=True):
    """For twelve sizes, at each of which the results, writes and gradients must be those of eager mode."""
    counter = testing.CompileCounterWithBackend(backend)
    compiled = torch.compile(function, backend=counter, fullgraph=True, dynamic=dynamic)
    for size in SIZES:
        outcomes = []
        for run in compiled, function:
            torch.manual_seed(size)
            args = make_args(size)
            result = run(*args)
            leaves = [x for x in args if getattr(x, "requires_grad", False)]
            outcomes.append((result, args, leaves and torch.autograd.grad(result.sum(), leaves)))
        torch.testing.assert_close(*outcomes)
    return counter.frame_count


def exported(function, x):
    class Model(torch.nn.Module):
        def forward(self, x):
            return function(x)

    return torch.export.export(Model(), (x,), dynamic_shapes=({0: torch.export.Dim("n")},))


def accumulate(x, total, count):
    total.add_(x)
    count.add_(1)


WRITERS = {
    "(Tensor x, Tensor! total, Tensor!? count) -> ()": accumulate,
    "(Tensor x, Tensor! total, Tensor! count) -> Tensor": lambda *args: accumulate(*args) or args[1] * 2,
    "(Tensor(a!) x, Tensor y, Tensor z) -> Tensor(a!)": lambda x, y, z: x.add_(y * z),
}


@pytest.mark.parametrize("signature", WRITERS)
def test_an_operator_that_writes_passes_opcheck_and_compiles_once(offered, signature):
    f = offered("f" + signature, WRITERS[signature])
    results = torch.library.opcheck(f.default, (rand(2, 3), rand(2, 3), rand(1)))
    assert set(results.values()) == {"SUCCESS"}
    assert compilations(lambda *args: f(*args), lambda n: (rand(n, 3), rand(n, 3), rand(1))) == 1


def test_inductor_takes_an_operator_that_writes_and_has_a_result(offered):
    f = offered("f(Tensor x, Tensor! total) -> Tensor", lambda x, total: total.add_(x) * 2)
    assert compilations(lambda x, total: f(x, total), lambda n: (rand(n, 3), rand(n, 3)), "inductor") == 1


def test_an_operator_with_no_result_needs_no_meta_kernel(offered):
    f = offered("f(Tensor x, Tensor! total, Tensor! count) -> ()", accumulate, "CPU")
    torch.library.opcheck(f.default, (rand(2), rand(2), rand(1)))
    assert compilations(lambda *args: f(*args), lambda n: (rand(n), rand(n), rand(1))) == 1


def test_a_plugins_operator_compiles_as_often_as_pytorchs_own(load):
    def marked(n):
        args = rand(n, 3), rand(n, 3)
        for x in args:
            torch._dynamo.mark_dynamic(x, 0)
        return args

    load("demo")
    with bridge.offer("demo"):
        for make_args, count in (marked, 1), (lambda n: (rand(n), rand(n)), 2):
            assert compilations(lambda x, y: torch.ops.demo.axpy(x, y) + x, make_args, dynamic=None) == count
            torch.compiler.reset()


def halves(x):
    return x[:, : x.shape[1] // 2] * x[:, x.shape[1] // 2 :]


FORMULAS = {
    "product": ("Tensor x, Tensor y", lambda x, y: x @ y, lambda n: (rand(n, n + 20), rand(n + 20, n + 40))),
    "sum": ("Tensor[] xs", ops.aten.cat, lambda n: ([rand(n), rand(n + 20), rand(3 * n + 40)],)),
    "flattened": ("Tensor x", lambda x: x.reshape([-1]), lambda n: (rand(n, n + 20),)),
    "transposed": ("Tensor x", lambda x: x.t(), lambda n: (rand(n, n + 20),)),
    "halved": ("Tensor x", halves, lambda n: (rand(n, 2 * n + 20),)),
    "rounded up": ("Tensor x", lambda x: x.new_ones([-(-x.shape[0] // 8) * 8]), lambda n: (rand(n),)),
    "capped": ("Tensor x", lambda x: x[:9], lambda n: (rand(n),)),
    "offsets": ("Tensor x, Tensor y", lambda x, y: x + y[1:], lambda n: (rand(n), rand(n + 1))),
    "strided": (
        "Tensor x, Tensor w",
        lambda x, w: ops.aten.conv2d(x, w, None, [2, 2]),
        lambda n: (rand(1, 3, n + 9, n + 30), rand(1, 3, 3, 3)),
    ),
    "SymInt": ("Tensor x, SymInt times", lambda x, times: x.repeat([times]), lambda n: (rand(n), n + 20)),
    "Scalar": ("Tensor x, Scalar factor", lambda x, factor: x * factor, lambda n: (rand(n), n + 20)),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_sizes_follow_from_the_meta_kernel(offered, name):
    arguments, kernel, make_args = FORMULAS[name]
    f = offered(f"f({arguments}) -> Tensor", lambda *args: kernel(*args))
    assert compilations(lambda *args: f(*args).sin(), make_args) == 1


def test_several_results(offered):
    f = offered("f(Tensor x) -> (Tensor, Tensor[], Tensor?)", lambda x: (x.sum(), [x, x.sum([1])], None))
    assert compilations(lambda x: f(x), lambda n: (rand(n, n + 20),)) == 1


def test_a_result_that_is_a_number_fixes_the_sizes(offered):
    f = offered("f(Tensor x) -> (Tensor, SymInt)", lambda x: (x, x.numel() + (x.numel() == 777)))
    assert compilations(lambda x: x * f(x)[1], lambda n: (rand(5 if n < 9 else 777),)) == 2


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_the_backward_pass_compiles_once(offered, backend):
    f = offered("f(Tensor x) -> Tensor", lambda x: ops.aten.cat([x * x, x]))
    assert compilations(lambda x: f(f(x)), lambda n: (rand(n, requires_grad=True),), backend) == 1


def test_only_a_size_with_no_formula_is_fixed(offered):
    f = offered("f(Tensor x) -> Tensor", lambda x: x.new_ones([x.shape[0], x.shape[1].bit_count()]))
    assert compilations(lambda x: f(x), lambda n: (rand(n, 21 + n % 3),)) == 3


# What a kernel gives at one size that no probe meets. At any other it gives `[x * 2]`.
SPECIAL_CASES = {
    "size": lambda x: [x[1:] * 2],
    "dtype": lambda x: [x.to(opyard.float64)],
    "dimensions": lambda x: [x.unsqueeze(-1) * 2],
    "strides": lambda x: [x.t().contiguous().t() * 2],
    "length": lambda x: [x * 2, x * 3],
}


def with_special_case(offered, name):
    return offered("f(Tensor x) -> Tensor[]", lambda x: SPECIAL_CASES[name](x) if len(x) == 777 else [x * 2])


@pytest.mark.parametrize(
    ("name", "backend", "needs_gradient"),
    [*((name, "aot_eager", False) for name in SPECIAL_CASES), ("size", "inductor", True)],
)
def test_a_special_case_of_the_meta_kernel_compiles_anew(offered, name, backend, needs_gradient):
    f = with_special_case(offered, name)

    def function(x):
        ys = f(x)
        return ys[-1], len(ys), ys[0].shape, ys[0].stride(), ys[0].element_size()

    counter = testing.CompileCounterWithBackend(backend)
    compiled = torch.compile(function, backend=counter, fullgraph=True, dynamic=True)
    for size in 5, 777, 6, 777:
        x = rand(size, 3, requires_grad=needs_gradient)
        torch.testing.assert_close(compiled(x), function(x))
    assert counter.frame_count == 2


def test_a_symint_of_zero_may_have_a_meaning_of_its_own(offered):
    f = offered("f(Tensor x, SymInt times) -> Tensor", lambda x, times: x.repeat([times or 1]))
    assert compilations(lambda *args: f(*args), lambda n: (rand(n), 0 if n == 9 else n + 20)) == 2


def test_a_guard_asks_the_meta_kernel_once_for_each_size(offered):
    devices = []
    f = offered("f(Tensor x) -> Tensor", lambda x: devices.append(x.device.type) or x * 2)
    compiled = torch.compile(lambda x: f(x), backend="eager", fullgraph=True, dynamic=True)
    compiled(rand(5))
    devices.clear()
    for size in 6, 5, 6:
        compiled(rand(size))
    assert devices == ["meta", "cpu", "cpu", "cpu"]


@pytest.mark.parametrize("needs_gradient", [False, True])
@pytest.mark.parametrize("usual", [lambda n: n, lambda _: 3])
def test_an_exported_formula_that_is_wrong_for_some_size_is_an_error_there(offered, usual, needs_gradient):
    f = offered("f(Tensor x) -> Tensor", lambda x: x.sum().expand([usual(x.numel()) + (x.numel() == 777)]))

    def function(x):
        y = f(x)
        return y.mean() * y.shape[0]

    x, odd = (rand(n, requires_grad=needs_gradient) for n in (5, 777))
    graph = exported(function, x).module()
    torch.testing.assert_close(graph(x), function(x))
    with pytest.raises(RuntimeError, match=r"Runtime assertion failed|sizes mismatch"):
        graph(odd)


@pytest.mark.parametrize("name", ["dtype", "dimensions"])
def test_an_exported_program_checks_more_than_sizes(offered, name):
    f = with_special_case(offered, name)
    graph, x = exported(lambda x: f(x)[0], rand(4, 3)).module(), rand(5, 3)
    assert torch.equal(graph(x), x * 2)
    with pytest.raises(RuntimeError, match="mismatch"):
        graph(rand(777, 3))


@pytest.mark.parametrize("name", ["size", "dtype", "dimensions"])
def test_a_special_case_at_a_size_that_depends_on_data_is_an_error(offered, name):
    f = with_special_case(offered, name)
    compiled = torch.compile(
        lambda x: f(x[x[:, 0] >= 0])[0], backend="aot_eager", fullgraph=True, dynamic=True
    )
    x = rand(5, 3)
    assert torch.equal(compiled(x), x * 2)
    with pytest.raises(RuntimeError, match=r"Runtime assertion failed|mismatch"):
        compiled(rand(777, 3))


def test_an_exported_program_takes_any_size_and_can_be_saved(offered):
    f = offered("f(Tensor x) -> Tensor", lambda x: ops.aten.cat([x, x * 2]))
    program, file = exported(f, rand(4, 3)), io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    for module in program.module(), torch.export.load(file).module():
        for x in rand(0, 3), rand(1, 3), rand(50, 3):
            assert torch.equal(module(x), torch.cat([x, x * 2]))


def test_sizes_that_the_meta_kernel_refuses_are_its_error(offered):
    f = offered("f(Tensor x, Tensor y) -> Tensor", lambda x, y: x @ y)
    with pytest.raises(RuntimeError, match="aten::m"):
        torch.compile(lambda x: f(x, x), backend="eager", dynamic=True, fullgraph=True)(rand(2, 3))


@pytest.fixture
def fakes():
    library = torch.library.Library("t", "FRAGMENT")
    yield library
    library._destroy()


@pytest.mark.parametrize("needs_gradient", [False, True])
def test_the_users_fake_kernel_wins(offered, fakes, needs_gradient):
    def kernel(x):
        assert x.device.type != "meta"
        return x.repeat([x.numel()])

    f = offered("f(Tensor x) -> Tensor", kernel)
    torch.library.register_fake("t::f", lambda x: x.new_empty(x.shape[0] ** 2), lib=fakes)
    assert compilations(lambda x: f(x).sin(), lambda n: (rand(n, requires_grad=needs_gradient),)) == 1


def test_a_size_that_depends_on_data(offered, fakes):
    large = offered("large(Tensor x) -> Tensor", lambda x: x[x > 0.5], "CPU")
    square = offered("square(Tensor x) -> Tensor", lambda x: x * x)
    with pytest.raises(opyard.DispatchError, match=r'register_fake\("t::large"\)'):
        large(torch.empty(2, device="meta"))

    @torch.library.register_fake("t::large", lib=fakes)
    def _(x):
        return x.new_empty(torch.library.get_ctx().new_dynamic_size())

    def function(x):
        y = large(x)
        return square(y) + y

    assert compilations(function, lambda n: (rand(n),)) == 1
