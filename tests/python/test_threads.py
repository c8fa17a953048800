import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import opyard
from opyard import ops, tensor


def lets_others_run(call, attempts):
    """With no forced switches, another thread runs only if `call` gives up the GIL."""
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        return any(call() is not None and ran.is_set() for _ in range(attempts))
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_only_long_calls_release_the_gil():
    small, large = tensor([1.0]), ops.aten.ones([1_000_000])
    assert not lets_others_run(lambda: small + small, 20_000)
    for call in lambda: large + large, lambda: ops.aten.arange(1_000_000), lambda: small.repeat(1_000_000):
        assert lets_others_run(call, 20_000)


def test_a_cpp_thread_runs_a_python_kernel(lib, load):
    load("python_fixture")
    lib.define("inverse(Tensor x) -> Tensor")
    lib.impl("inverse", lambda x: tensor(1 / x.item()))
    assert ops.across.on_thread("t::inverse", tensor(4.0)).item() == 0.25
    with pytest.raises(ZeroDivisionError):
        ops.across.on_thread("t::inverse", tensor(0.0))


@pytest.mark.parametrize("namespace", ["across", "aten"])
def test_a_cpp_thread_drops_an_array_without_waiting_for_the_gil(load, namespace):
    load("python_fixture")
    array = np.ones(3)
    alive = weakref.ref(array)
    ops.across.keep(opyard.from_dlpack(array))
    del array
    assert alive() is not None
    opyard.call(f"{namespace}::drop_on_thread")
    deadline = time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.001)
    assert alive() is None


def test_a_removed_kernel_finishes_and_is_then_freed(lib):
    entered, removed = threading.Event(), threading.Event()

    def kernel():
        entered.set()
        return removed.wait(30)

    alive = weakref.ref(kernel)
    lib.define("slow() -> bool")
    registration = lib.impl("slow", kernel)
    del kernel
    with ThreadPoolExecutor() as pool:
        result = pool.submit(ops.t.slow)
        entered.wait(30)
        registration.remove()
        assert alive() is not None
        removed.set()
        assert result.result()
    assert alive() is None


def test_calls_registrations_and_plugins_at_once(run_script):
    run_script("""
        import gc, sys
        from concurrent.futures import ThreadPoolExecutor

        sys.setswitchinterval(1e-5)
        plugin = opyard.load_plugin(BUILD + "/lib/libdemo.so")

        class Registering:
            def __call__(self, call):
                return call.call_next()

            def __del__(self):
                opyard.Library("dying").define("f() -> ()")

        def register():
            with opyard.Library("aten") as lib:
                lib.impl("neg", Registering(), "CPU", boxed=True)
                call()

        def call():
            for size in 1, 20000:
                assert opyard.ops.aten.ones([size]).neg().sum().item() == -size

        def repeat(job):
            for _ in range(300):
                job()

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(repeat, [register, register, call, call, plugin.reload, lambda: gc.collect(0)]))
    """)


def test_exit_with_everything_alive(run_script, tmp_path):
    run_script(f"""
        import numpy

        lib = opyard.Library("t")
        lib.define("f(Tensor x) -> Tensor")
        lib.impl("f", lambda x: x + offset)
        offset = opyard.from_dlpack(numpy.ones(1))
        array, capsule = offset.numpy(), offset.__dlpack__()
        opyard.load_plugin(BUILD + "/tests/fixtures/libpython_fixture.so")
        opyard.ops.across.keep(opyard.from_dlpack(numpy.ones(1)))
        scope = opyard.exclude_keys("Tracer")
        scope.__enter__()

        class Last:
            def __del__(self, open=open):
                with open({str(tmp_path / "last")!r}, "wb") as file:
                    file.write(b"finalised")

        last = Last()
    """)
    assert (tmp_path / "last").read_text() == "finalised"


@pytest.mark.parametrize("round_", range(3))
def test_exit_under_daemon_threads(run_script, round_):
    run_script("""
        import threading, time

        lib = opyard.Library("t")
        lib.define("nap(Tensor x) -> Tensor")
        lib.impl("nap", lambda x: time.sleep(0.001) or x)
        opyard.load_plugin(BUILD + "/tests/fixtures/libpython_fixture.so")
        x = opyard.ops.aten.ones([300, 300])
        jobs = [
            lambda: x @ x,
            lambda: x[0, 0] + 1,
            lambda: opyard.ops.t.nap(x),
            lambda: opyard.Library("u").impl("f", print),
        ]
        started = threading.Barrier(len(jobs) + 1)

        def work(job):
            job()
            started.wait()
            while True:
                job()

        for job in jobs:
            threading.Thread(target=work, args=[job], daemon=True).start()
        started.wait()
        time.sleep(0.02)
    """)


@pytest.mark.parametrize("count", [1, 3])
def test_set_num_threads_decides_how_many_threads_kernels_start(run_script, count):
    output = run_script(f"""
        import os, threading

        def threads():
            return len(os.listdir("/proc/self/task"))

        def work():
            before = threads()
            total = (opyard.ops.aten.ones([1 << 20]) * 2).sum().item()
            print(opyard.get_num_threads(), threads() - before, total)

        opyard.set_num_threads({count})
        worker = threading.Thread(target=work)
        worker.start()
        worker.join()
    """)
    assert output == f"{count} {count - 1} 2097152.0\n"


@pytest.mark.parametrize("count", [0, -1, 10**6, 2**31, 2.0, "2", True, None])
def test_a_wrong_number_of_threads_changes_nothing(count):
    before = opyard.get_num_threads()
    with pytest.raises(opyard.ArgumentError, match="number of threads"):
        opyard.set_num_threads(count)
    assert opyard.get_num_threads() == before
