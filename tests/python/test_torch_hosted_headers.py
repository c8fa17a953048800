"""All of torch/csrc/stable/, through a library that is built on those headers, against PyTorch."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

import opyard

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.torch

from hosted_calls import Host, assert_same  # noqa: E402

TORCH = Path(torch.__file__).parent
TARGETS = {"oldest": 10, "newest": 16}
LOW = -(2**63) + 5  # Not its own word as a SymInt.


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder, source = tmp_path_factory.mktemp("stable"), Path(__file__).with_name("stable_library.cpp")
    compiler = [
        *filter(None, [shutil.which("ccache")]),
        "c++",
        "-std=c++20",
        "-fPIC",
        f"-I{TORCH}/include",
        "-c",
        source,
    ]
    jobs = [
        subprocess.Popen(
            [*compiler, f"-DTORCH_TARGET_VERSION={2 << 56 | minor << 48}ULL", "-o", folder / f"{name}.o"]
        )
        for name, minor in TARGETS.items()
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    for name in TARGETS:
        link = ["c++", "-shared", f"{name}.o", f"-L{TORCH}/lib", "-ltorch_cpu", "-o", f"{name}.so"]
        subprocess.run(link, cwd=folder, check=True)
        torch.ops.load_library(folder / f"{name}.so")
    return [folder / f"{name}.so" for name in TARGETS]


@pytest.fixture
def host(build, libraries):
    torch.manual_seed(0)
    return Host(build, *libraries)


@pytest.mark.parametrize("target", TARGETS)
class TestEachTarget:
    @pytest.mark.parametrize("name", ["describe", "relay"])
    def test_arguments_of_every_type(self, host, target, name):
        x = torch.arange(6.0).reshape(2, 3).T
        enumerators = torch.bfloat16, torch.strided, torch.channels_last, torch.device("cpu")
        host.check(
            f"{target}::{name}", x, x, 2.5, True, "a\0é", *enumerators, [[1, 2], []], [3, -1, LOW], ["x", ""]
        )
        host.check(f"{target}::{name}", x, None, -0.0, False, "", *enumerators, [], [], None)

    def test_results_of_every_type(self, host, target):
        x = torch.randn(2)
        host.check(f"{target}::echo", [x, x], [None, x], [0.5], [True, False], ["a", "b"], 0, LOW, [LOW, 1])
        host.check(f"{target}::echo", [x], [], [], [], [], None, 7, None)

    def test_every_operator_of_the_headers(self, host, target):
        assert len(host.check(f"{target}::operators", torch.randn(3, 4) * 3, torch.tensor([2, 1]))) > 45

    def test_from_file(self, host, target, tmp_path):
        (tmp_path / "shorts").write_bytes(bytes(range(8)))
        host.check(f"{target}::read", str(tmp_path / "shorts"), 3)

    def test_parallel_for(self, host, target):
        for count, grain in (100_003, 10), (9, 0), (9, 100), (2, 1):
            assert host.call(f"{target}::parallel_sum", count, grain, -1) == sum(range(3, count))
        assert "index 99 is cursed" in host.answer(f"{target}::parallel_sum", 100, 1, 99)["error"]

    def test_a_refused_call_back_gives_its_cause(self, host, target):
        error = host.answer(f"{target}::misuse", torch.ones(2))["error"]
        assert re.match(rf"{target}::misuse: aten::view: .*\[5, 7\]", error)


def test_products(host):
    host.check(
        "newest::products", torch.randn(4, 4).bfloat16(), torch.randn(4, 4).bfloat16(), torch.randn(4, 4)
    )
    a, b = torch.randint(256, (2, 4)), torch.randint(-128, 128, (4, 3))
    assert_same(host.call("newest::packed_product", a.byte(), b.T.contiguous().char()), (a @ b).int())


def test_the_processor_and_the_modes(host):
    host.check("newest::surroundings", torch.ones(1))


def test_python_objects_are_refused_by_name(host):
    assert "torch_tensor_to_pyobject needs" in host.answer("newest::to_python", torch.ones(1))["error"]


def test_tags_and_generators(libraries):
    plugin = opyard.load_plugin(libraries[1])
    assert list(opyard.find_operator("newest::draw").tags) == ["nondeterministic_seeded", "view_copy"]
    x, generator = opyard.tensor([0.0] * 3), opyard.Generator(5)
    first, second = (opyard.ops.newest.draw(x, generator).tolist() for _ in range(2))
    assert first == opyard.ops.aten.uniform_(x, generator=opyard.Generator(5)).tolist() != second
    plugin.unload()


def test_every_shim_that_the_headers_name_is_there(build, tmp_path):
    headers = TORCH / "include/torch/csrc"
    paths = [*(headers / "stable").rglob("*.h"), headers / "inductor/aoti_torch/generated/c_shim_aten.h"]
    code = re.sub(r"//.*|/\*[\s\S]*?\*/", "", "".join(path.read_text() for path in paths))
    # What a later release adds is for a later target.
    code = re.sub(r"#if [^\n]*>= TORCH_VERSION_2_(1[7-9]|[2-9]\d)_0[\s\S]*?#endif", "", code)
    names = set(re.findall(r"\b((?:aoti_)?torch_\w+)\(", code)) - {
        "torch_shim_bc_const_char_ptr",
        "torch_mps_set_arg_bytes",
    }
    assert len(names) > 200
    source = "".join(f"void {name}(void); void use_{name}(void) {{ {name}(); }}\n" for name in names)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "all.so"], input=source, text=True, check=True
    )
    assert Host(build, tmp_path / "all.so").call("aten::ones", [1]) == 1
