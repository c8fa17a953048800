import gc
import re
import traceback
import weakref

import pytest

import opyard
from opyard import ops, tensor


def test_an_operator_lasts_as_long_as_its_library():
    with opyard.Library("t") as lib:
        lib.define("axpy(Tensor x, Tensor y, *, float a=1.0) -> Tensor")

        @lib.kernel("axpy", "CPU")
        def axpy(x, y, *, a):
            return a * x + y

        op = ops.t.axpy
        assert op(tensor([1.0]), tensor([10.0]), a=2).tolist() == [12.0]
        with pytest.raises(opyard.DispatchError, match=r"no kernel for Meta(.|\n)*test_library\.py:\d+"):
            op(tensor([1.0], device="meta"), tensor([1.0], device="meta"))
    with pytest.raises(opyard.LookupError):
        op(tensor([1.0]), tensor([10.0]))
    with pytest.raises(opyard.RegistrationError, match="closed"):
        lib.define("more() -> ()")


def test_a_definition_gives_tags(lib):
    lib.define("f(Tensor(a) x) -> Tensor(a)", tags=("t::own", "pointwise"))
    lib.define("g() -> ()", tags="one")
    assert (ops.t.f.tags, ops.t.g.tags) == (["pointwise", "t::own", "view"], ["one"])
    with pytest.raises(opyard.RegistrationError, match="'two words' cannot be a tag"):
        lib.define("h() -> ()", tags=["two words"])
    with pytest.raises(opyard.ArgumentError, match="a tag is a str"):
        lib.define("h() -> ()", tags=[1])
    with pytest.raises(opyard.LookupError, match="each with its own tags"):
        _ = ops.aten.add.tags


def test_a_library_that_only_its_kernels_refer_to_is_collected():
    def make():
        lib = opyard.Library("t")
        lib.define("cyclic() -> int")
        lib.impl("cyclic", lambda: id(lib))
        return weakref.ref(lib)

    alive = make()
    gc.collect()
    assert alive() is None
    with pytest.raises(opyard.LookupError):
        opyard.call("t::cyclic")


def test_overrides_stack_and_come_off():
    x = tensor([-1.0, 2.0])
    with opyard.Library("aten") as lib:
        doubling = lib.impl("relu", lambda call: 2 * call.call_next(), "CPU", boxed=True, priority=1)
        lib.impl("relu.default", lambda x: -x, "CPU", when=lambda x: x.numel() == 2)
        assert (x.relu().tolist(), x[1:].relu().tolist()) == ([2.0, -4.0], [4.0])
        doubling.remove()
        doubling.remove()
        assert x.relu().tolist() == [1.0, -2.0]
    assert x.relu().tolist() == [0.0, 2.0]


def test_a_layer_sees_and_changes_calls():
    seen = []

    def log(call):
        seen.append((call.op.name, call.keys, len(call.args), call.kwargs))
        return call.redispatch(*call.args, alpha=10) if call.op is ops.aten.add.Tensor else call.redispatch()

    x = tensor([1.0])
    with opyard.Library("_") as lib:
        lib.layer("Log", above="Autograd")
        lib.fallback(log, "Log")
        lib.impl("aten::neg", opyard.fallthrough, "Log")
        with opyard.include_keys("Log"):
            y = -(x + x).relu()
            with opyard.exclude_keys("Log"):
                x.exp()
        x.exp()
    assert y.tolist() == [-11.0]
    assert seen == [
        ("aten::add.Tensor", ["Log", "CPU"], 2, {"alpha": 1}),
        ("aten::relu.default", ["Log", "CPU"], 1, {}),
    ]


def test_scopes_that_end_out_of_order_leave_nothing_behind(lib):
    lib.layer("Refusing", below="Autograd")
    outer, inner = opyard.include_keys("Refusing"), opyard.exclude_keys("Tracer")
    outer.__enter__(), inner.__enter__()
    with pytest.raises(opyard.DispatchError, match="Refusing"):
        tensor([1]).neg()
    outer.__exit__(None, None, None), inner.__exit__(None, None, None)
    assert tensor([1]).neg().tolist() == [-1]


def test_a_scope_ends_with_its_block_while_a_generator_holds_a_later_one(lib):
    def steps():
        with opyard.include_keys("Refusing"):
            yield

    lib.layer("Refusing", below="Autograd")
    running = steps()
    with opyard.no_grad():
        next(running)
    assert opyard.is_grad_enabled()
    with pytest.raises(opyard.DispatchError, match="Refusing"):
        tensor([1]).neg()
    running.close()
    assert (opyard.is_grad_enabled(), tensor([1]).neg().tolist()) == (True, [-1])


def test_a_fallback_can_run_a_back_ends_call_on_the_cpu(load):
    load("sim")
    x = tensor([0.0]).to("sim")
    with opyard.Library("_") as lib:
        lib.fallback(lambda call: call.run_on_cpu(), "Sim")
        result = x.exp()
    assert (result.device.type, result.tolist()) == ("sim", [1.0])
    assert "aten::exp" not in ops.sim.fallback_counts()


def test_a_call_that_is_kept_can_be_read_but_not_passed_on():
    kept = []
    with opyard.Library("aten") as lib:
        lib.impl("neg", lambda call: kept.append(call) or call.call_next(), "CPU", boxed=True)
        tensor([1]).neg()
    assert kept[0].args[0].tolist() == [1]
    with pytest.raises(opyard.DispatchError, match="while it runs"):
        kept[0].call_next()


@pytest.mark.parametrize(
    ("returns", "result", "expected"),
    [
        ("()", None, None),
        ("float", 1, 1.0),
        ("(int, float[])", [1, (2, 3)], (1, [2.0, 3.0])),
        ("Tensor[]", (), []),
        ("...", (1, "a"), [1, "a"]),
    ],
)
def test_results_convert_as_arguments_do(lib, returns, result, expected):
    lib.define(f"give() -> {returns}")
    lib.impl("give", lambda: result)
    assert repr(ops.t.give()) == repr(expected)


@pytest.mark.parametrize(
    ("returns", "result", "message"),
    [
        ("Tensor", None, "returned None"),
        ("int", "a", "schema says int"),
        ("()", 1, "more values"),
        ("(int, int)", 1, "returned 1 values"),
        ("(int, int)", (1, 2, 3), "more values"),
        ("Tensor", object(), "no schema type holds"),
    ],
)
def test_a_kernel_is_held_to_its_schema(lib, returns, result, message):
    lib.define(f"give() -> {returns}")
    lib.impl("give", lambda: result)
    with pytest.raises(opyard.DispatchError, match=f"t::give.*{message}"):
        ops.t.give()


def test_faulty_registrations_are_refused(lib):
    with pytest.raises(opyard.SchemaError) as caught:
        lib.define("f(Tensr x) -> ()")
    assert caught.value.column == 3
    lib.define("f() -> ()")
    for attempt, error in [
        (lambda: lib.define("f(int a) -> ()"), opyard.RegistrationError),
        (lambda: lib.impl("other::f", print), opyard.RegistrationError),
        (lambda: lib.impl("", print), opyard.RegistrationError),
        (lambda: lib.impl("f", "CPU", print), opyard.ArgumentError),
        (lambda: lib.impl("f", None), opyard.ArgumentError),
        (lambda: lib.layer("Nowhere"), opyard.ArgumentError),
        (lambda: opyard.Library("a.b"), opyard.RegistrationError),
    ]:
        with pytest.raises(error):
            attempt()


class OwnError(Exception):
    pass


@pytest.mark.parametrize("error", [OwnError("mine"), KeyboardInterrupt(), opyard.ArgumentError("ours")])
def test_an_exception_crosses_cpp_as_itself_with_its_traceback(lib, load, error):
    load("version1")

    def failing_kernel():
        raise error

    lib.define("fail() -> int")
    lib.impl("fail", failing_kernel)
    with pytest.raises(type(error)) as caught:
        ops.fixture.around("t::fail")
    assert caught.value is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "failing_kernel"


@pytest.mark.parametrize(
    ("error", "seen"),
    [(OwnError("mine"), "Error, OwnError: mine"), (opyard.ArgumentError("ours"), "ArgumentError, ours")],
)
def test_cpp_catches_a_python_exception(lib, load, error, seen):
    load("python_fixture")

    def fail():
        raise error

    lib.define("fail() -> ()")
    lib.impl("fail", fail)
    assert ops.across.caught("t::fail") == seen


@pytest.mark.parametrize(
    ("how", "error", "message"),
    [
        (0, opyard.Error, "plugin's own"),
        (1, opyard.Error, "a literal"),
        (2, opyard.ArgumentError, "opyard's own"),
    ],
)
def test_a_cpp_exception_becomes_its_python_class(load, how, error, message):
    load("version1")
    with pytest.raises(error, match=re.escape(message)):
        ops.fixture.fail(how)


def test_endless_recursion_is_an_error(lib):
    lib.define("again() -> ()")
    lib.impl("again", lambda: ops.t.again())
    with pytest.raises((opyard.DispatchError, RecursionError)):
        ops.t.again()


def test_a_kernel_may_close_its_own_library(lib):
    lib.define("last() -> int")
    lib.impl("last", lambda: lib.close() or 7)
    assert ops.t.last() == 7


def test_an_operator_stands_for_its_name():
    with opyard.Library("aten") as lib:
        lib.impl(ops.aten.neg.default, lambda x: x * 5, "CPU")
        assert opyard.call(ops.aten.neg, tensor(1)).item() == 5
    with pytest.raises(opyard.ArgumentError, match="an Operator or its name"):
        opyard.call(3)
