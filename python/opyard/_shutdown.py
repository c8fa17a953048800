"""Keeps the garbage collector out of daemon threads' calls at exit.

Python 3.11 collects inside any allocation, so a finaliser may run under the bindings' C++ frames. If it then
ends that thread, their destructors free Python objects without the GIL. Later versions collect only between
two instructions.
"""

import atexit
import gc
import sys
import time

PATIENCE_SECONDS = 5


def _is_collecting() -> bool:
    """A collection does nothing while another thread is in one."""
    before = gc.get_stats()
    gc.collect(0)
    return gc.get_stats() == before


def _end_collections() -> None:
    if len(sys._current_frames()) == 1:
        return
    gc.set_threshold(0)  # Unlike gc.disable, this leaves the interpreter its own last collections.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while _is_collecting() and time.monotonic() < deadline:
        time.sleep(0.001)


def guard_exit() -> None:
    if sys.version_info < (3, 12):
        atexit.register(_end_collections)
