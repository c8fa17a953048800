"""The wheel of scripts/wheel shares a process with PyPI's PyTorch and NumPy, whichever is imported first."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("torch")
pytestmark = pytest.mark.torch

PROGRAM = """
import os, re, signal, sys
from pathlib import Path

site, *order = sys.argv[1:]
for name in order:
    __import__(name)
import numpy, opyard, torch
assert Path(opyard.__file__).is_relative_to(site), opyard.__file__

# Small integers, so that every order of summing gives the same result.
random = numpy.random.default_rng(0)
a, b, image, weight = (
    random.integers(-3, 4, shape).astype("float32")
    for shape in [(300, 400), (400, 200), (2, 16, 40, 40), (8, 16, 5, 5)]
)

def work():
    ours, theirs = ([of(x) for x in (a, b, image, weight)] for of in (opyard.from_dlpack, torch.from_numpy))
    assert numpy.array_equal(numpy.from_dlpack(ours[0] @ ours[1]), a @ b)
    assert numpy.array_equal((theirs[0] @ theirs[1]).numpy(), a @ b)
    convolved = torch.from_dlpack(opyard.ops.aten.conv2d(*ours[2:]))
    torch.testing.assert_close(convolved, torch.conv2d(*theirs[2:]), rtol=0, atol=1e-2)
    torch.testing.assert_close(torch.from_dlpack(ours[0].sin()), theirs[0].sin())

work()
if os.fork() == 0:
    signal.alarm(60)
    work()
    os._exit(0)
assert os.wait()[1] == 0, "the child of a fork failed"
work()

runtimes = set(re.findall(r"/\\S*/lib[gi]?omp[^/\\s]*", Path("/proc/self/maps").read_text()))
assert len(runtimes) == 1, runtimes
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([Path(__file__).parents[2] / "scripts/wheel", folder], check=True)
    [wheel] = folder.glob("*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-compile"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True)
    return folder / "site"


@pytest.mark.parametrize("order", ["opyard numpy torch", "torch numpy opyard"])
def test_results_agree_and_forks_work_on_one_openmp_runtime(site, order):
    environment = os.environ | {"PYTHONPATH": str(site), "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", PROGRAM, site, *order.split()], env=environment, check=True)
