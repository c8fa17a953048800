"""The package as a guest in its process: forks, memory, stacks, interrupts and exit."""

import pytest

import opyard
from opyard import ops, tensor


def test_a_forked_child_works_whatever_other_threads_were_doing(run_script):
    run_script("""
        import multiprocessing, os, signal, sys, threading, warnings
        from opyard import ops, tensor

        warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, about forks beside threads.
        sys.setswitchinterval(1e-4)
        opyard.load_plugin(BUILD + "/tests/fixtures/libpython_fixture.so")
        plugin = opyard.load_plugin(BUILD + "/lib/libdemo.so")
        lib, entered, stop = opyard.Library("t"), threading.Event(), threading.Event()
        lib.define("same(Tensor x) -> Tensor")
        lib.impl("same", lambda x: x * 1)
        lib.define("blocked() -> bool")
        lib.impl("blocked", lambda: entered.set() or stop.wait())
        shared = ops.aten.ones([20000]).requires_grad_()

        def differentiate(namespace):
            with opyard.Library(namespace) as own:
                own.define("triple(Tensor x) -> Tensor")
                own.impl("triple", lambda x: x * 3, "CPU")
                own.derivative("triple", opyard.Formula("x", lambda call: call.grad() * 3))
                y = opyard.call(f"{namespace}::triple", shared).sum()
                assert opyard.grad(y, shared, retain_graph=True)[0][0].item() == 3
                y.backward()

        def call_from_cpp():
            assert ops.across.on_thread("t::same", tensor(2.0)).item() == 2

        def repeat(job):
            while not stop.is_set():
                job()

        def child():
            signal.alarm(30)
            differentiate("child")
            call_from_cpp()
            assert ops.aten.rand([3]).shape == (3,)

        jobs = [
            ops.t.blocked,
            call_from_cpp,
            plugin.reload,
            lambda: differentiate("parent"),
            lambda: ops.aten.rand([20000]),
        ]
        threads = [threading.Thread(target=repeat, args=[job], daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        entered.wait()
        for _ in range(25):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
            process.join()
            assert process.exitcode == 0
        stop.set()
        for thread in threads:
            thread.join()
    """)


def test_a_kernel_may_fork_and_its_child_exit(run_script):
    run_script("""
        import os

        lib = opyard.Library("t")
        lib.define("fork() -> int")
        lib.impl("fork", os.fork)
        child = opyard.ops.t.fork()
        lib.close()
        assert (opyard.tensor(1) + 1).item() == 2
        assert child == 0 or os.waitpid(child, 0)[1] == 0
    """)


@pytest.mark.parametrize("on_thread", [False, True])
def test_running_out_of_memory_is_an_error_that_a_program_survives(run_script, on_thread):
    output = run_script(f"""
        import pathlib, resource, threading
        from opyard import ops

        one, kept = ops.aten.ones([1]), [None] * 2_000_000

        def hoard():
            for i in range(len(kept)):
                kept[i] = ops.aten.empty([1000])

        def run():
            used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (32 << 20), resource.RLIM_INFINITY))
            for job in hoard, lambda: ops.aten.ones([1 << 30]), one.expand(1 << 28).unbind:
                try:
                    job()
                except MemoryError as error:
                    for i in range(len(kept)):
                        kept[i] = None
                    if job is not hoard:  # There even the exception may find no room.
                        print(isinstance(error, opyard.Error), error)
            print((one + one).item())

        thread = threading.Thread(target=run)
        (thread.start() or thread.join()) if {on_thread} else run()
    """)
    assert output.splitlines() == [
        "True out of memory: could not allocate 4294967296 bytes on cpu",
        "True out of memory: opyard could not allocate what this call needs",
        "2.0",
    ]


def test_any_of_pythons_allocations_may_fail(run_script):
    pytest.importorskip("_testcapi")
    output = run_script("""
        import _testcapi
        from opyard import ops, tensor

        lib = opyard.Library("t")
        lib.define("f(Tensor x, *, int[] more) -> Tensor[]")
        lib.impl("f", lambda x, more: [x * more[0]], "CPU", when=lambda x, more: True)
        lib.derivative("f", opyard.Formula("x", lambda call: call.grad() * 2))
        x = tensor([1.0], requires_grad=True)

        def job():
            assert opyard.grad(ops.t.f(x, more=[2]), x)[0].tolist() == [2]

        job()
        failures = 0
        for allocation in range(200):
            try:
                _testcapi.set_nomemory(allocation, allocation + 1)
                job()
            except Exception:
                failures += 1
            _testcapi.remove_mem_hooks()
            job()
        print(failures)
    """)
    assert 10 < int(output) < 200


RECURSIONS = {
    "kernel": "lib.impl('f', ops.t.f, 'CPU')",
    "boxed kernel": "lib.impl('f', lambda call: ops.t.f(*call.args), 'CPU', boxed=True)",
    "predicate": "lib.impl('f', lambda x: x, 'CPU', when=lambda x: ops.t.f(x))",
    "formula": "lib.derivative('f', opyard.Formula('x', opyard.enable_grad(lambda call: start())))",
    "replay": "graph = opyard.trace(ops.t.f, {'x': tensor(1.0)}); lib.impl('f', graph.run, 'CPU')",
}


@pytest.mark.parametrize("name", RECURSIONS)
def test_runaway_recursion_is_an_error_on_any_stack(run_script, name):
    output = run_script(f"""
        import threading
        from opyard import ops, tensor

        lib = opyard.Library("t")
        lib.define("f(Tensor x) -> Tensor")
        lib.impl("f", lambda x: x * 1, "CPU", priority=-1)
        {RECURSIONS[name]}

        def start():
            ops.t.f(tensor(1.0, requires_grad=True)).backward()

        def run():
            try:
                start()
            except (opyard.DispatchError, opyard.GradientError, RecursionError):
                print((tensor(1) + 1).item())

        for kibibytes in 128, 200, 512, 8192:
            threading.stack_size(kibibytes << 10)
            thread = threading.Thread(target=run)
            thread.start()
            thread.join()
    """)
    assert output == "2\n" * 4


def checked():
    with opyard.check_contracts():
        ops.t.f(tensor(1.0))
    ops.t.f(tensor(1.0))


# Where the interrupt is raised, and a call that gets there.
INTERRUPTED = {
    "kernel": ("CPU", lambda: ops.t.f(tensor(1.0))),
    "formula": ("formula", lambda: ops.t.f(tensor(1.0, requires_grad=True)).backward()),
    "trace": ("CPU", lambda: opyard.trace(ops.t.f, {"x": tensor(1.0)})),
    "a C++ thread": ("CPU", lambda: ops.across.on_thread("t::f", tensor(1.0))),
    "C++ that rewords it": ("CPU", lambda: ops.across.reworded("t::g")),
    "C++ that swallows it": ("CPU", lambda: ops.across.caught("t::g") and checked()),
    "the contract checker": ("Meta", checked),
}


@pytest.mark.parametrize("kind", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupt_reaches_the_caller_as_itself(lib, load, name, kind):
    load("python_fixture")
    place, call = INTERRUPTED[name]
    interrupt = kind()
    pending = [interrupt]

    def interrupted_once(*args):
        if pending:
            raise pending.pop()
        return args[0] * 1

    lib.define("f(Tensor x) -> Tensor")
    lib.define("g() -> Tensor")
    lib.impl("g", lambda: ops.t.f(tensor(1.0)))
    lib.impl("f", lambda x: x * 1, "CPU")
    if place == "formula":
        lib.derivative("f", opyard.Formula("x", interrupted_once))
    else:
        lib.impl("f", interrupted_once, place)
    with pytest.raises(kind) as raised:
        call()
    assert raised.value is interrupt
    assert raised.value.__context__ is None
    assert ops.t.f(tensor(2.0)).item() == 2


def test_exit_under_a_daemon_thread_whose_kernel_never_ends(run_script):
    output = run_script("""
        import threading

        opyard.load_plugin(BUILD + "/tests/fixtures/libpython_fixture.so")
        lib, started = opyard.Library("t"), threading.Event()
        lib.define("started() -> ()")
        lib.impl("started", started.set)
        threading.Thread(target=opyard.ops.across.run_for_ever, args=["t::started"], daemon=True).start()
        started.wait()
        threading.Event().wait(0.5)
    """)
    assert output == "buffered"


@pytest.mark.parametrize("job", ["opyard.ops.t.f()", "collect()"])
def test_exit_under_a_daemon_thread_in_a_finaliser_that_a_call_ran(run_script, job):
    run_script(f"""
        import gc, sys, threading, time, types

        started, ending = threading.Event(), threading.Lock()
        ending.acquire()

        class Slow(list):
            def __del__(self):
                started.set()
                ending.acquire(timeout=0.1)

        class Last:
            def __del__(self, release=ending.release, sleep=time.sleep):
                release()
                sleep(0.2)

        def collect():
            rows = opyard.ops.aten.ones([5000, 1])
            gc.collect()
            cycle = Slow()
            cycle.append(cycle)
            del cycle
            rows.tolist()
            gc.collect()

        sys.modules["last"] = types.ModuleType("last")
        sys.modules["last"].last = Last()
        lib = opyard.Library("t")
        lib.define("f() -> int[]")
        lib.impl("f", Slow)
        threading.Thread(target=lambda: {job}, daemon=True).start()
        started.wait()
    """)
