"""Usage: inline_loads.py SYSTEM CACHE [EDITS]

Loads one small kernel from its text, calls it, and prints the seconds that the load took. With EDITS, it
loads that many edited versions, and prints what the process holds before and after them. compile_table.py
runs it, in the Python that has the system.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

# Each adds NUMBER to a float32 vector, with the lightest headers that its system's load_inline allows.
OPYARD = """
#include <opyard/kernel.h>
static void add(const opyard::Tensor& x) {
  float* data = x.data<float>();
  for (std::int64_t i = 0; i < x.numel(); ++i) data[i] += NUMBER;
}
OPYARD_LIBRARY(edited, m) { m.def("add(Tensor(a!) x) -> ()"); }
OPYARD_LIBRARY_IMPL(edited, CPU, m) { m.impl("add", add); }
"""
TORCH = """
#include <ATen/core/Tensor.h>
#include <torch/library.h>
static void add(const at::Tensor& x) {
  float* data = x.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); ++i) data[i] += NUMBER;
}
TORCH_LIBRARY(edited, m) { m.def("add(Tensor(a!) x) -> ()"); }
TORCH_LIBRARY_IMPL(edited, CPU, m) { m.impl("add", add); }
"""
TVM_FFI = """
void add(tvm::ffi::TensorView x) {
  float* data = static_cast<float*>(x.data_ptr());
  for (int64_t i = 0; i < x.numel(); ++i) data[i] += NUMBER;
}
"""

Loader = Callable[[str], Any]


def with_opyard(cache: str) -> tuple[Loader, Any]:
    os.environ["OPYARD_CACHE_DIR"] = cache
    opyard = importlib.import_module("opyard")

    def load(number: str) -> object:
        opyard.load_inline(OPYARD.replace("NUMBER", number))
        return opyard.ops.edited.add

    return load, opyard.tensor([0.0])


def with_torch(cache: str) -> tuple[Loader, Any]:
    os.environ["TORCH_EXTENSIONS_DIR"] = cache
    torch, extension = map(importlib.import_module, ["torch", "torch.utils.cpp_extension"])

    def load(number: str) -> object:
        source = TORCH.replace("NUMBER", number)
        extension.load_inline(
            "edited", source, extra_cflags=["-O3"], is_python_module=False, no_implicit_headers=True
        )
        return torch.ops.edited.add

    return load, torch.zeros(1)


def with_tvm_ffi(cache: str) -> tuple[Loader, Any]:
    os.environ["TVM_FFI_CACHE_DIR"] = cache
    cpp, numpy = map(importlib.import_module, ["tvm_ffi.cpp", "numpy"])
    modules = []  # A function does not keep its library loaded.

    def load(number: str) -> object:
        modules.append(
            cpp.load_inline("edited", cpp_sources=TVM_FFI.replace("NUMBER", number), functions="add")
        )
        return modules[-1].add

    return load, numpy.zeros(1, "float32")


def held() -> dict[str, int]:
    process = Path("/proc/self")
    return {
        "memory": int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE"),
        "descriptors": len(list((process / "fd").iterdir())),
        "mappings": (process / "maps").read_text().count("\n"),
    }


def main(system: str, cache: str, edits: str = "0") -> None:
    load, x = {"opyard": with_opyard, "torch": with_torch, "tvm_ffi": with_tvm_ffi}[system](cache)

    def timed(number: int) -> float:
        start, before = time.perf_counter(), x.tolist()[0]
        add = load(str(number))
        seconds = time.perf_counter() - start
        add(x)
        if x.tolist()[0] != before + number:
            sys.exit(f"{system} did not run the version that it was given")
        return seconds

    if edits == "0":
        print(json.dumps({"time": timed(1)}))
        return
    for number in range(-5, 0):  # The allocator takes a few loads to settle.
        timed(number)
    before = held()
    for number in range(int(edits)):
        timed(number)
    print(json.dumps({"before": before, "after": held()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
