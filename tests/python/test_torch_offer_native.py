"""A plain call of an offered operator runs none of the bridge's Python, and gives what that would."""

import gc
import itertools
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import opyard
from opyard import _core, ops

torch = pytest.importorskip("torch")
bridge = pytest.importorskip("opyard.torch")
pytestmark = pytest.mark.torch

MODES = [torch.enable_grad, torch.no_grad, torch.inference_mode]


def frames_of(function, *args, **kwargs):
    """Its result, and the code of the Python functions that it runs."""
    seen = []
    gc.disable()  # Finalisers have frames too.
    sys.setprofile(lambda frame, event, _: seen.append(frame.f_code) if event == "call" else None)
    try:
        return function(*args, **kwargs), seen
    finally:
        sys.setprofile(None)
        gc.enable()


def natively(function, *args, **kwargs):
    result, seen = frames_of(function, *args, **kwargs)
    assert [code for code in seen if Path(code.co_filename).parent == Path(bridge.__file__).parent] == []
    return result


@pytest.mark.parametrize("mode", MODES)
def test_a_plugins_operator_runs_no_python_but_pytorchs_own_entry(load, mode):
    load("demo")
    x = torch.ones(2, requires_grad=mode is not torch.enable_grad)
    with bridge.offer("demo"), mode():
        for given in x, torch.ones(2):
            y, seen = frames_of(torch.ops.demo.axpy, given, given, a=2)
            assert (y.tolist(), y.requires_grad) == ([3, 3], False)
            assert seen == [type(torch.ops.demo.axpy).__call__.__code__]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("int", -(1 << 63)),
        ("SymInt", -(1 << 63)),
        ("float", -0.5),
        ("bool", True),
        ("str", "a\0é"),
        ("int[]", []),
        ("SymInt[]", [2, -1]),
        ("float[]?", [0.0, 1.5]),
        ("bool[]", [True, False]),
        ("str[]", ["", "b"]),
        ("int?[]", [0, None]),
        ("int[][]", [[1], [2, 3]]),
        ("int?", 0),
        ("Tensor?", None),
        ("Device", torch.device("cpu")),
        ("Scalar", 2),
        ("Scalar", 1j),
        ("Scalar?", True),
        ("Scalar[]", [1, 2.5]),
    ],
)
def test_values_cross_both_ways_on_either_path(offered, kind, value):
    f = offered(f"f(Tensor x, *, {kind} value) -> (Tensor, {kind})", lambda x, value: (x * 2, value))
    x = torch.ones(1)
    assert repr(natively(f, x, value=value)) == repr((2 * x, value))
    y, found = f(x.requires_grad_(), value=value)
    assert (repr(found), y.requires_grad) == (repr(value), True)


@pytest.mark.parametrize("factor", ["int", "Scalar"])
def test_enumerators_and_defaults(offered, factor):
    seen = []
    f = offered(
        f"f(Tensor x, {factor} n=3, str s='a', *, ScalarType t=long, Layout? l=None, MemoryFormat? m=None, "
        "Generator? g=None, int[2] k=1) -> Tensor",
        lambda x, n, s, t, l, m, g, k: seen.append((n, s, l, m, g, k)) or x.to(t),  # noqa: E741
    )
    x = torch.ones(1)
    assert natively(f, x).dtype == torch.int64
    assert natively(f, x, 4, t=torch.half, l=torch.strided, m=torch.channels_last).dtype == torch.half
    assert f(x.requires_grad_(), t=torch.double).dtype == torch.double
    plain = 3, "a", None, None, None, [1, 1]
    assert seen == [
        plain,
        (4, "a", _core.Layout.strided, _core.MemoryFormat.channels_last, None, [1, 1]),
        plain,
    ]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("factor", ["int", "Scalar"])
def test_writes_and_lists_of_tensors(offered, mode, factor):
    def kernel(out, more, holed, n):
        out.mul_(n)
        more[0].add_(holed[1])
        return [out + 1, more[0] + 1]

    f = offered(f"f(Tensor! out, Tensor(a!)[]? more, Tensor?[] holed, {factor} n) -> Tensor[]", kernel)
    out, other, x = (torch.ones(1) for _ in range(3))
    with mode():
        assert [y.item() for y in natively(f, out, [other], [None, x], 3)] == [4, 3]
        natively(f, torch.ones(1), [torch.ones(1)], [None, x], 3)
    assert [(y.item(), y._version) for y in (out, other, x)] == [(3, 1), (2, 1), (1, 0)]


def test_a_kernel_sees_which_arguments_overlap(offered):
    f = offered(
        "f(Tensor a, Tensor b) -> (bool, bool, int, Tensor)",
        lambda a, b: (a.is_same(b), _core.shares_storage(a, b), b.storage_offset(), b * 1),
    )
    x = torch.arange(6.0).view(2, 3)
    assert natively(f, x, x)[:3] == (True, True, 0)
    assert natively(f, x, x + 0)[:3] == (False, False, 0)
    *facts, column = natively(f, x[0], x[:, 1])
    assert (facts, column.tolist()) == ([False, True, 1], [1, 4])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("is_plain", [True, False])
def test_a_view_shares_its_bases_version(offered, mode, is_plain):
    f = offered("f(Tensor(a) x, Tensor! n, Generator? g) -> Tensor(a)", lambda x, n, g: x[1:])
    x = torch.ones(3)
    with mode():
        view = natively(f, x, torch.ones(1), None) if is_plain else f(x, torch.ones(1), torch.Generator())
        view.zero_()
    assert (x.tolist(), x._version) == ([1, 0, 0], 1)


def test_a_view_of_another_dtype_and_a_grown_argument(offered):
    bits = offered("bits(Tensor(a) x) -> Tensor(a)", lambda x: x.view(opyard.int32))
    fill = offered("fill(Tensor x, Tensor! out) -> ()", lambda x, out: ops.aten.neg(x, out=out) and None)
    x, out = torch.ones(1), torch.empty(0)
    fill(x, out)
    bits(x).zero_()
    assert (x.item(), out.tolist()) == (0, [-1])


@pytest.mark.parametrize(
    "kernel", [lambda x: x.t() * 2, lambda x: x.t()[::2], lambda x: x[:1].expand([3, -1]), lambda x: x[:0]]
)
@pytest.mark.parametrize("size", [4, 100])
def test_results_have_the_strides_of_the_fake_kernel(offered, kernel, size):
    f = offered("f(Tensor x) -> Tensor", kernel)
    x = torch.rand(size, size)
    y = natively(f, x)
    assert torch.equal(y, kernel(x))
    assert y.stride() == f(x.to("meta")).stride()
    assert not torch._C._is_alias_of(x, y)


def test_a_large_result_is_not_copied_and_can_grow(offered):
    made = []

    def kernel(x, keeps):
        y = x * 2
        made.append(y if keeps else y.data_ptr())
        return y

    f = offered("f(Tensor x, bool keeps) -> Tensor", kernel)
    x = torch.ones(1 << 16)
    y = natively(f, x, False)
    assert y.data_ptr() == made[0]
    assert torch.equal(y.resize_(1 << 18)[: 1 << 16], 2 * x)
    f(x, True).zero_()
    assert made[1].min().item() == 2


def test_an_argument_that_a_kernel_keeps_stays_alive_until_it_is_dropped(offered):
    kept = []
    f = offered("f(Tensor x) -> ()", lambda x: kept.append(x[1:]))
    array = np.arange(3, dtype=np.float32)
    alive, x = weakref.ref(array), torch.from_numpy(array)
    natively(f, x)
    x.set_()
    del array, x
    assert alive() is not None
    assert kept.pop().tolist() == [1, 2]
    assert alive() is None


def test_tensors_that_are_not_plain_get_the_python_kernel(offered):
    f = offered("f(Tensor x) -> Tensor", lambda x: x * 2)
    unaligned = torch.frombuffer(bytearray(9), dtype=torch.float32, offset=1).fill_(1)
    assert f(unaligned).tolist() == [2, 2]
    assert f(torch.ones(3)[3:]).shape == (0,)
    freed = torch.ones(3)
    freed.untyped_storage().resize_(0)
    for wrong in torch.ones(2).to_sparse(), torch.empty(2, dtype=torch.float8_e5m2fnuz), freed:
        with pytest.raises(opyard.ArgumentError):
            f(wrong)


@pytest.mark.parametrize("error", [opyard.ArgumentError, KeyError, AttributeError, KeyboardInterrupt])
def test_an_error_keeps_its_class(offered, error):
    def kernel(_):
        raise error("no")

    with pytest.raises(error, match="no"):
        offered("f(Tensor x) -> Tensor", kernel)(torch.ones(1))


def test_a_plugins_error_and_its_unloading(load):
    plugin = load("demo")
    with bridge.offer("demo"):
        with pytest.raises(opyard.ArgumentError, match="need one shape"):
            torch.ops.demo.axpy(torch.ones(1), torch.ones(2))
        plugin.unload()
        with pytest.raises(opyard.LookupError, match="demo::axpy"):
            torch.ops.demo.axpy(torch.ones(1), torch.ones(1))


def test_a_call_after_close_is_an_error_until_the_next_offer(load):
    load("demo")
    x = torch.ones(1)
    with bridge.offer("demo"):
        kept = torch.ops.demo.axpy, torch.ops.demo.axpy.default
    for f in kept:
        with pytest.raises(opyard.DispatchError, match="demo::axpy has been closed"):
            f(x, x)
    with bridge.offer("demo"):
        assert [f(x, x).item() for f in kept] == [2, 2]


def test_an_overload_outlives_the_offer_of_another(lib):
    for overload, kind in ("a", "int"), ("b", "str"):
        lib.define(f"f.{overload}(Tensor x, {kind} value) -> {kind}")
        lib.impl(f"f.{overload}", lambda _, value: value * 2)
    x = torch.ones(1)
    with bridge.offer("t::f.a"):
        with bridge.offer("t::f.b"):
            first = torch.ops.t.f
        assert first(x, 2) == first.a(x, 2) == 4
        kept = first, first.a, torch.ops.t.f, torch.ops.t.f.a
    for f in kept:
        with pytest.raises(opyard.DispatchError, match="has been closed"):
            f(x, 2)


@pytest.mark.parametrize("factor", ["int", "Scalar"])
@pytest.mark.parametrize("needs_gradient", [False, True])
def test_closing_an_offer_fails_the_call_that_is_running(lib, factor, needs_gradient):
    lib.define(f"f(Tensor x, {factor} n) -> Tensor")
    lib.impl("f", lambda x, n: offer.close() or x * n)
    with bridge.offer("t::f") as offer, pytest.raises(opyard.DispatchError, match="closed during a call"):
        torch.ops.t.f(torch.ones(1, requires_grad=needs_gradient), 2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["f", "f.other"])
def test_a_cpu_kernel_that_is_registered_with_pytorch_wins(lib, mode, name):
    lib.define(f"{name}(Tensor x) -> Tensor")
    lib.impl(name, lambda x: x * 2)
    x = torch.ones(1)
    with bridge.offer("t"), mode():
        with torch.library._scoped_library("t", "FRAGMENT") as theirs:
            theirs.impl(name, lambda x: x * 3, "CPU")
            assert torch.ops.t.f(x).item() == 3
        assert natively(torch.ops.t.f, x).item() == 2


def test_a_kernel_that_calls_pytorch_is_below_its_autograd(offered):
    weight = torch.full([1], 3.0, requires_grad=True)
    f = offered("f(Tensor x) -> Tensor", lambda x: opyard.from_dlpack(torch.from_dlpack(x) * weight), "CPU")
    assert natively(f, torch.ones(1)).item() == 3
    assert (weight * 2).requires_grad


def test_each_thread_has_its_own_modes(load):
    load("demo")
    x = torch.ones(1)

    def work(is_watched):
        if not is_watched:
            return sum(torch.ops.demo.axpy(x, x).item() for _ in range(50)) / 2
        with bridge.Mode() as mode:
            for _ in range(50):
                torch.ops.demo.axpy(x, x)
        return mode.report.opyard["demo::axpy"]

    with bridge.offer("demo"), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [False, True] * 2)) == [50] * 4


def test_trampolines_may_run_out_and_are_reused(lib, offered):
    def is_stable(name):
        return "registered at opyard.torch" in torch._C._dispatch_dump(f"t::{name}")

    first = offered("first(Tensor x) -> Tensor", lambda x: x + 1)
    fillers = []
    try:
        for i in itertools.count():
            lib.define(f"filler{i}() -> ()")
            fillers.append(_core.NativeKernel(f"t::filler{i}", True, print, ()))
            if not fillers[-1].register_stable("CPU"):
                break
        second = offered("second(Tensor x) -> Tensor", lambda x: x + 2)
    finally:
        fillers.clear()
    third = offered("third(Tensor x) -> Tensor", lambda x: x + 3)
    assert list(map(is_stable, ["first", "second", "third"])) == [True, False, True]
    assert [natively(f, torch.ones(1)).item() for f in (first, second, third)] == [2, 3, 4]


def test_a_pytorch_that_lacks_something_gets_python_kernels(run_script):
    output = run_script("""
        import warnings, torch, opyard.torch

        opyard.torch._native.TENSOR_BYTES = 0
        opyard.load_plugin(f"{BUILD}/lib/libdemo.so")
        with warnings.catch_warnings(record=True) as caught:
            opyard.torch.offer("demo")
        print(torch.ops.demo.axpy(torch.ones(1), torch.ones(1)).item(), caught[0].message)
    """)
    assert output.startswith("2.0 offered operators will run through Python")
