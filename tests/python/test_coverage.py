import sys
import threading

from opyard import ops, views


def test_a_composite_in_python_is_followed_while_another_thread_runs(load, lib):
    load("sim")
    lib.define("wave(Tensor x) -> Tensor")
    lib.impl("wave", lambda x: ops.aten.cos(x.t()), "CompositeImplicitAutograd")
    done = threading.Event()

    def spin():
        while not done.is_set():
            pass

    thread = threading.Thread(target=spin)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # So that it is waiting for the GIL at the fork.
    thread.start()
    try:
        found = views.coverage("Sim", "t::wave").data
    finally:
        sys.setswitchinterval(interval)
        done.set()
        thread.join()
    assert found["fallback"] == found["reached"] == ["aten::cos"]
    assert found["followed"]["t::wave"]["state"] == "fallback"
    assert found["followed"]["t::wave"]["composites"] == ["aten::t"]


def test_casts_through_the_host_are_counted(load):
    load("sim")

    def casts():
        rows = [row for row in views.host_copies() if (row.device, row.reason) == ("sim:0", "cast")]
        return sum(row.calls for row in rows), sum(row.bytes for row in rows)

    x = ops.aten.ones([4], device="sim")
    calls, size = casts()
    ops.aten._to_copy(x, dtype="float64")
    assert casts() == (calls + 1, size + 48)
