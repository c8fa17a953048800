"""Plugins that are found through the entry point group opyard.plugins."""

import shutil
import subprocess
import sys

import pytest

import opyard


@pytest.fixture
def install(tmp_path, monkeypatch, build):
    """Lays out a distribution as pip would, with one of the build's plugins under another name."""
    monkeypatch.syspath_prepend(tmp_path)

    def install_one(distribution, entry, file=None, plugin="demo"):
        info = tmp_path / f"{distribution}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[opyard.plugins]\n{entry}\n")
        if file:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(build / f"lib/lib{plugin}.so", tmp_path / file)

    return install_one


@pytest.mark.parametrize(
    ("package", "file"), [("acme", "acme/libfast.so"), ("acme.native", "acme/native/libopyard_fast.so")]
)
def test_a_plugin_is_loaded_by_name_without_running_its_package(install, tmp_path, package, file):
    install("acme", f"fast = {package}", file)
    (tmp_path / "acme/__init__.py").write_text("raise SystemExit('imported')")
    plugin = opyard.load_plugin("fast")
    try:
        assert plugin.path == str(tmp_path / file)
        assert opyard.ops.demo.axpy(opyard.tensor([1.0]), opyard.tensor([2.0]), a=3).tolist() == [5.0]
    finally:
        plugin.unload()


def test_a_device_loads_only_a_plugin_with_the_prefix(install, tmp_path, run_script):
    install("acme", "sim = acme", "acme/libsim.so", plugin="sim")
    script = f"""
        import sys
        sys.path.insert(0, {str(tmp_path)!r})
        try:
            print(opyard.tensor([1.0, 2.0]).to("sim").device.type)
        except opyard.Error as error:
            print(error)
    """
    assert "there is no device 'sim'" in run_script(script)
    (tmp_path / "acme/libsim.so").rename(tmp_path / "acme/libopyard_sim.so")
    assert run_script(script) == "sim\n"


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("fast = absent", "fast = absent' of acme names no package that is installed"),
        ("fast = acme.absent", "names no package that is installed"),
        ("fast = acme:path", "must name just a package"),
        ("fast = acme", "acme, which has neither libfast.so nor libopyard_fast.so"),
    ],
)
def test_a_broken_entry_point_says_whose_it_is(install, entry, complaint):
    install("acme", entry, "acme/libslow.so")
    with pytest.raises(opyard.PluginError, match=f"cannot load fast: the entry point .*{complaint}"):
        opyard.load_plugin("fast")


def test_two_entry_points_of_one_name_are_refused_and_spare_the_others(install):
    install("acme", "fast = acme", "acme/libfast.so")
    install("bolt", "fast = bolt\nother = bolt", "bolt/libother.so")
    with pytest.raises(opyard.PluginError, match="acme and bolt each have an entry point 'fast'"):
        opyard.load_plugin("fast")
    opyard.load_plugin("other").unload()


def test_the_loaders_folders_come_first(install, tmp_path, monkeypatch, build):
    install("acme", "fast = acme", "acme/libfast.so")
    shutil.copy(build / "lib/libdemo.so", tmp_path / "libfast.so")
    monkeypatch.setenv("OPYARD_PLUGIN_PATH", str(tmp_path))
    plugin = opyard.load_plugin("fast")
    plugin.unload()
    assert plugin.path == str(tmp_path / "libfast.so")


def test_an_unknown_name_says_where_it_was_sought():
    with pytest.raises(opyard.PluginError, match="or in an installed package"):
        opyard.load_plugin("nowhere")


def test_importing_opyard_reads_no_metadata():
    code = "import sys, opyard; print({'importlib.metadata', 'opyard._entry_points'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-B", "-c", code], text=True) == "set()\n"
