"""Plugins from source. tests/core/plugin/source_test.cpp has the cache."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

import opyard

EXAMPLES = Path(__file__).parents[2] / "examples"
DEFINITION = 'host->define(library, "pick::which" SIGNATURE, 0);'
IN_C = """#include <opyard/c_api.h>
#define SIGNATURE "(Tensor x) -> int"
static opyard_status run(opyard_call* call) {{
  return call->host->add_result(call, opyard_box_integer(OPYARD_INT, {}));
}}
OPYARD_C_PLUGIN(host, library) {{
  const opyard_kernel kernel = {{.run = run, .signature = SIGNATURE}};
  {}
  return host->add_kernel(library, "pick::which", "CPU", &kernel);
}}
"""


def in_c(result, defines=True):
    return IN_C.format(result, DEFINITION if defines else "")


def which(size=1):
    return opyard.ops.pick.which(opyard.ops.aten.zeros([size]))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPYARD_CACHE_DIR", str(tmp_path / "the cache"))


@pytest.fixture
def keep():
    """Unloads the plugins that it is given when the test ends."""
    plugins = []
    yield lambda plugin: plugins.append(plugin) or plugin
    for plugin in plugins:
        plugin.unload()


def test_a_source_may_use_operators_intrinsics_and_openmp_and_rounds_as_written(keep, capfd):
    Path("local.h").write_text("constexpr float shift = -1;")
    source = """
        #include <opyard/opyard.h>
        #include "local.h"
        #warning as it is
        using namespace opyard;
        static double probe(const Tensor& x) {
          const Tensor y = x + x;
          const float* data = y.data<float>();
          float sum = 0;
          #pragma omp parallel for reduction(+ : sum) num_threads(2)
          for (int i = 0; i < _OPENMP / _OPENMP; ++i) sum += data[i] * data[i] + shift;
          return sum * SCALE * UNIT;
        }
        OPYARD_LIBRARY(inlined, m) { m.def("probe(Tensor x) -> float", probe); }"""
    has_avx = platform.machine() == "x86_64" and " avx " in Path("/proc/cpuinfo").read_text()
    flags = "-include immintrin.h '-DUNIT=_mm256_set1_ps(1)[7]'" if has_avx else "-DUNIT=1"
    plugin = keep(opyard.load_inline(source, name="probe", flags=f"{flags} '-DSCALE=(1 << 11)'"))
    assert capfd.readouterr().err.startswith("probe.cpp:4:")
    assert (plugin.name, plugin.path) == ("probe", "<inline>/probe")
    assert opyard.kernels_of("inlined::probe")[0].location == "probe.cpp:14"
    # A fused multiply-add would keep the square's last bit.
    assert opyard.ops.inlined.probe(opyard.tensor([(1 + 2**-12) / 2])) == 1


def test_a_cell_that_is_run_again_replaces_itself_and_no_other(keep):
    first = keep(opyard.load_inline(in_c(1), language="c"))
    override = keep(opyard.load_inline(in_c(2, defines=False), language="c"))
    assert (which(), first == override) == (2, False)
    assert opyard.load_inline(in_c(3, defines=False), language="c") == override
    with pytest.raises(opyard.PluginError, match=r"\ninline\.c:4:\d+: error: .*oops"):
        opyard.load_inline(in_c("oops", defines=False), language="c")
    assert opyard.load_inline(in_c(4), language="c") == first
    assert which() == 3
    override.unload()
    assert which() == 4


def cell(*kernels, defines=""):
    """Each kernel is (result, name, whether it takes a call)."""
    text = "#include <opyard/c_api.h>\n"
    body = f'host->define(library, "{defines}", 0);' if defines else ""
    for result, name, takes in kernels:
        text += f"""static opyard_status run{result}(opyard_call* call) {{
            return call->host->add_result(call, opyard_box_integer(OPYARD_INT, {result}));
        }}
        static bool when{result}(const opyard_host* host, void* data, const opyard_operator* op,
                                 const opyard_value* args, size_t count) {{
            const int64_t n = args[0].as.integer;
            return {takes or 0};
        }}"""
        body += f"""host->add_kernel(library, "t::f", "CompositeExplicitAutograd", &(opyard_kernel){{
            .run = run{result}, .when = {f"when{result}" if takes else 0}, .name = "{name}",
            .signature = "(int n) -> int"}});"""
    return f"{text} OPYARD_C_PLUGIN(host, library) {{ {body} return OPYARD_OK; }}"


@pytest.fixture
def f(lib):
    lib.define("f(int n) -> int")
    lib.impl("f", lambda n: 0, "CompositeExplicitAutograd")
    return opyard.ops.t.f


def test_an_edit_orders_a_plugins_kernels_anew_and_keeps_its_place_and_picks(f, keep):
    a, b, c = (1, "a", None), (2, "b", None), (3, "c", None)
    keep(opyard.load_inline(cell(a, b), name="k.c"))
    keep(opyard.load_inline(cell((9, "later", "n == 9")), name="later.c"))
    with opyard.use_kernel(f, "b"):
        opyard.load_inline(cell(c, b, a), name="k.c")
        assert f(0) == 2
    assert [kernel.name for kernel in opyard.kernels_of(f)] == ["later", "a", "b", "c", ""]
    opyard.order_kernels(f, ["b"])
    opyard.load_inline(cell(b, a, c), name="k.c")
    assert f(0) == 2
    opyard.order_kernels(f, [])
    assert (f(0), f(9)) == (3, 9)


def test_a_cell_is_still_itself_when_it_gains_or_loses_a_definition(f, keep, capfd):
    first = keep(opyard.load_inline(cell((1, "", None)), language="c"))
    assert opyard.load_inline(cell((2, "", "n == 2"), defines="t::helper() -> int"), language="c") == first
    assert (f(1), f(2)) == (0, 2)
    assert f"replaces {first.name}" in capfd.readouterr().err
    assert opyard.load_inline(cell((1, "", None)), language="c") == first


def test_cells_with_predicates_serve_side_by_side_and_the_last_run_comes_first(f, keep, capfd):
    low, high = cell((1, "", "n <= 2")), cell((2, "", "n >= 2"))
    first = keep(opyard.load_inline(low, language="c"))
    keep(opyard.load_inline(high, language="c"))
    assert (f(1), f(2), f(3)) == (1, 2, 2)
    assert f"{first.name} stays loaded" in capfd.readouterr().err
    assert opyard.load_inline(low, language="c") == first
    assert (f(1), f(2), f(3)) == (1, 1, 2)


def test_a_plugin_that_is_alone_is_picked_by_its_path(f, keep):
    for folder in "v1", "v2":
        Path(folder).mkdir()
        Path(folder, "k.c").write_text(cell((1, "", None)))
    keep(opyard.load_plugin("v1/k.c"))
    opyard.order_kernels(f, [opyard.kernels_of(f)[1]])
    assert f(0) == 0
    for path in "v1/k.c", "v1/k", "./v1/k.c", "v2/../v1/k.c", str(Path("v1/k.c").absolute()):
        with opyard.use_kernel(f, path):
            assert f(0) == 1
    for path in "v2/k.c", "./k.c":
        with pytest.raises(opyard.LookupError), opyard.use_kernel(f, path):
            pass
    opyard.order_kernels(f, [])


def test_a_plugins_own_library_follows_its_new_name(f, keep):
    Path("v1").mkdir()
    Path("v2").mkdir()
    Path("v1/k.cpp").write_text("""
        #include <opyard/library.h>
        static opyard::Library own("t", opyard::key("CompositeExplicitAutograd"));
        OPYARD_LIBRARY(inlined, m) {
          m.def("add(bool on) -> ()", [](bool on) {
            static opyard::Registration added;
            added.remove();
            if (on) added = own.impl("f", [](std::int64_t n) { return n; });
          });
        }""")
    Path("v2/k.cpp").write_text("#include <opyard/library.h>\nOPYARD_LIBRARY(inlined, m) { (void)m; }")
    keep(opyard.load_plugin("v1/k.cpp"))
    keep(opyard.load_plugin("v2/k.cpp"))
    opyard.ops.inlined.add(True)
    owner = opyard.kernels_of(f)[0].plugin
    opyard.ops.inlined.add(False)
    assert owner == "v1/k.cpp"


def test_fast_math_in_a_plugin_leaves_the_process_its_subnormals(keep):
    keep(opyard.load_inline(in_c(1), name="fast.c", flags=["-ffast-math"]))
    assert (opyard.tensor([1e-38]) / 4).item() > 0


@pytest.mark.parametrize(
    ("source", "options", "complaint"),
    [
        (Path("k.cpp"), {}, "use load_plugin"),
        ("", {"name": 3}, "'name' must be a str"),
        ("", {"flags": [3]}, "a flag is a str"),
        ("", {"flags": "-DX='"}, "cannot be split"),
    ],
)
def test_wrong_arguments_are_refused(source, options, complaint):
    with pytest.raises(opyard.ArgumentError, match=complaint):
        opyard.load_inline(source, **options)


def test_a_cuda_source_loads(build, keep):
    if not (build / "lib/libopyard_cuda.so").exists():
        pytest.skip("the build has no CUDA backend")
    Path("a b").mkdir()
    keep(opyard.load_plugin(shutil.copy(EXAMPLES / "cuda_kernel/axpy.cu", "a b")))
    assert ("CUDA", "axpy.cu") in [
        (kernel.key, kernel.plugin) for kernel in opyard.kernels_of("cuda_demo::axpy")
    ]


def test_a_definition_in_python_takes_a_description_of_its_inputs(lib, keep):
    with pytest.raises(opyard.ArgumentError, match="'inputs' is a str"):
        lib.define("f(Tensor x) -> Tensor", inputs=["x = [2]"])
    lib.define("f(Tensor x) -> Tensor", inputs="x = [2]")
    source = """
        #include <opyard/detail/described_inputs.h>
        #include <opyard/library.h>
        OPYARD_LIBRARY(inlined, m) {
          m.def("inputs() -> str", [] { return opyard::detail::described_inputs("t::f"); });
        }"""
    keep(opyard.load_inline(source))
    assert opyard.ops.inlined.inputs() == "x = [2]"


@pytest.fixture
def versions(keep):
    for number in 1, 2:
        Path(f"v{number}").mkdir()
        Path(f"v{number}/k.c").write_text(in_c(number))
    return keep(opyard.load_plugin("v1/k.c")), keep(opyard.load_plugin(Path("v2/k.c")))


def test_either_of_two_versions_can_be_picked(versions):
    old, _ = versions
    op = opyard.ops.pick.which
    kernels = opyard.kernels_of(op)
    assert [kernel.plugin for kernel in kernels] == ["v2/k.c", "v1/k.c"]
    for selector in old, old.name, kernels[1], kernels[1].id:
        with opyard.use_kernel(op, selector):
            assert which() == 1
        assert which() == 2
    assert opyard.use_kernel("pick::which", old)(which)() == 1
    with pytest.raises(opyard.LookupError, match="v1/k"), opyard.use_kernel(op, "v3/k.c"):
        pass
    with pytest.raises(opyard.ArgumentError, match="a kernel is given by"):
        opyard.use_kernel(op, 1)

    opyard.order_kernels(op, [old])
    assert (which(), opyard.kernels_of(op)[0].plugin) == (1, "v1/k.c")
    opyard.order_kernels(op, [])
    assert which() == 2


@pytest.mark.usefixtures("versions")
def test_saved_choices_are_loaded_and_cleared():
    new, old = opyard.kernels_of("pick::which")
    choices = [
        {
            "op": "pick::which",
            "key": "CPU",
            "tensors": [{"dtype": "float32", "shape": [size]}],
            "kernel": kernel.id,
        }
        for size, kernel in [(4, old), (4096, new)]
    ]
    Path("choices.json").write_text(
        json.dumps({"format": "opyard-choices", "version": 1, "choices": choices})
    )
    opyard.load_choices(Path("choices.json"))
    try:
        assert (which(4), which(4096)) == (1, 2)
    finally:
        opyard.clear_choices()
    assert which(4) == 2
    with pytest.raises(opyard.Error, match=r"absent\.json"):
        opyard.load_choices("absent.json")


def test_watch_follows_renames_headers_errors_crashes_and_hangs(build):
    def save(name, text):
        Path("draft").write_text(text)
        Path("draft").replace(name)

    save("k.c", '#include "value.h"\n' + in_c("VALUE"))
    command = [build / "bin/call_op", "--watch", "--plugin", "k.c", "pick::which", "[1.0]"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as tool:

        def next_round():
            lines = []
            while "watching for changes" not in (line := tool.stdout.readline()):
                assert line, lines
                lines.append(line)
            return "".join(lines)

        try:
            assert "value.h" in next_round()
            save("value.h", "#define VALUE 11\n")
            assert next_round().endswith("value.h changed\n11\n")
            save("k.c", '#include "value.h"\n' + in_c("oops"))
            assert "k.c:5:" in next_round()
            save("k.c", '#include "value.h"\n' + in_c("VALUE + 1"))
            assert next_round().endswith("k.c changed\n12\n")
            save("k.c", "#include <stdlib.h>\n" + in_c("(abort(), 0)"))
            assert "the run crashed (Aborted)" in next_round()
            save("k.c", "#include <stdio.h>\n#include <unistd.h>\n" + in_c('(puts("hangs"), pause())'))
            while (line := tool.stdout.readline()) != "hangs\n":
                assert line
            save("k.c", in_c(13))
            assert next_round().endswith("the unfinished run is stopped\n13\n")
        finally:
            tool.terminate()
