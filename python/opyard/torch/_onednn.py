"""Turns PyTorch's oneDNN off while any thread is in a mode.

PyTorch takes an LSTM apart before a mode sees it. With oneDNN the parts are `mkldnn_rnn_layer`, whose
backward pass reads a workspace that only oneDNN can write. Without it they are ordinary operators. The switch
is one for the whole process.
"""

import os
import threading

import torch

_lock = threading.Lock()
_modes = 0
_was_enabled = False
# The thread that holds it may not exist in a forked child.
os.register_at_fork(after_in_child=lambda: globals().update(_lock=threading.Lock()))


def suspend() -> None:
    global _modes, _was_enabled
    with _lock:
        if _modes == 0:
            _was_enabled = torch._C._get_mkldnn_enabled()
            torch._C._set_mkldnn_enabled(False)
        _modes += 1


def resume() -> None:
    global _modes
    with _lock:
        _modes -= 1
        if _modes == 0 and _was_enabled:
            torch._C._set_mkldnn_enabled(True)
