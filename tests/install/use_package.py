"""Usage: use_package.py LIBDEMO, with the Python of a virtual environment in which opyard is installed."""

import sys
from pathlib import Path

import opyard

package = Path(opyard.__file__).resolve().parent
assert package.is_relative_to(Path(sys.prefix).resolve()), package
for part in "py.typed", "_core.pyi", "include/opyard/library.h", "include/dlpack/dlpack.h":
    assert (package / part).is_file(), part
assert not list(package.rglob("libopyard_cuda*"))

opyard.load_plugin(sys.argv[1])
result = opyard.ops.demo.axpy(opyard.tensor([1.0, 2.0]), opyard.tensor([20.0, 40.0]), a=3)
assert (result + 1).tolist() == [24.0, 47.0], result
table = str(opyard.views.table("demo::axpy"))
print(table)
assert "libdemo.so" in table

opyard.load_inline("""
    #include <opyard/opyard.h>
    OPYARD_LIBRARY(inlined, m) {
      m.def("twice(Tensor x) -> Tensor", [](const opyard::Tensor& x) { return x + x; });
    }
""")
assert opyard.ops.inlined.twice(result).tolist() == [46.0, 92.0]

mapped = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
cores = [Path(path) for path in mapped if Path(path).name.startswith("libopyard.so")]
assert cores == list(package.glob("lib/libopyard.so*")) and len(cores) == 1, cores
