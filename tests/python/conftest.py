import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import opyard


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A module skips itself if it cannot import PyTorch. With `-m torch` that is a failure."""
    report = yield
    if report.skipped and collector.config.option.markexpr == "torch":
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("OPYARD_TEST_BUILD", Path(__file__).parents[2] / "build"))


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps what the tests compile out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPYARD_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def load(build):
    """Loads one of the build's plugins, for this test."""
    plugins = []

    def load_one(name):
        [path] = (
            path for folder in ("lib", "tests/fixtures") for path in build.glob(f"{folder}/lib{name}.so")
        )
        plugins.append(opyard.load_plugin(path))
        return plugins[-1]

    yield load_one
    for plugin in plugins:
        plugin.unload()


@pytest.fixture
def lib():
    with opyard.Library("t") as library:
        yield library


@pytest.fixture
def offered(lib):
    """Defines an operator with a kernel, by default a composite one, and gives PyTorch's."""
    torch, bridge = pytest.importorskip("torch"), pytest.importorskip("opyard.torch")
    offers = []

    def offer(schema, kernel, *key):
        name = schema.partition("(")[0]
        lib.define(schema)
        lib.impl(name, kernel, *key)
        offers.append(bridge.offer(f"t::{name}"))
        return getattr(torch.ops.t, name)

    yield offer
    torch.compiler.reset()
    for one in offers:
        one.close()


@pytest.fixture
def run_script(build):
    """Runs code in a new interpreter, which must end with 0 and no complaint. Returns its output."""

    def run(code):
        script = f"import opyard\nBUILD = {str(build)!r}\n{textwrap.dedent(code)}"
        done = subprocess.run(
            [sys.executable, "-B", "-X", "dev", "-c", script],
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
