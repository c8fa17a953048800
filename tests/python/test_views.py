import subprocess

import pytest

import opyard
from opyard import tensor, views


@pytest.mark.parametrize(
    ("view", "command"),
    [
        ('views.listing("axpy", "add")', "list axpy add"),
        ('views.listing(tags="view")', "list --tag view"),
        ('views.table("demo::*")', "table demo::*"),
        ('views.explain("axpy", ["CPU"])', "explain axpy --keys CPU"),
        ('views.explain_call("aten::add", tensor([1]), 2, alpha=3)', "explain add [1] 2 alpha=3"),
        ('views.coverage("Meta")', "coverage --key Meta"),
        ("views.check()", "check"),
    ],
)
@pytest.mark.parametrize("form", ["text", "json"])
def test_a_view_is_what_the_tool_prints(build, run_script, view, command, form):
    # In a new process, since other tests leave keys behind.
    plugin = str((build / "lib/libdemo.so").resolve())
    printed = run_script(f"""
        from opyard import tensor, views
        opyard.load_plugin({plugin!r})
        print({view}.render({form!r}), end="")
    """)
    words = [build / "bin/dump_registry", *command.split(), "--plugin", plugin, "--format", form]
    assert printed == subprocess.check_output(words, text=True)


def test_snapshots_are_saved_loaded_and_compared(lib, tmp_path):
    path = tmp_path / "before.json"
    path.write_text(views.listing().render("json"))
    lib.define("new() -> ()")
    before = views.load_snapshot(path)
    assert "t::new" in views.take_snapshot().operators and "t::new" not in before.operators
    assert [op["name"] for op in views.diff(before).data["operators"]] == ["t::new"]
    assert views.coverage("CPU", ["t::new"]).data["missing"] == ["t::new"]
    with pytest.raises(opyard.LookupError):
        views.table("t::new", snapshot=before)


def test_a_python_kernel_shows_where_it_was_registered(lib):
    lib.define("f(Tensor x) -> ()")
    lib.impl("f", print, "CPU", when=lambda x: x.ndim > 0)
    assert f"{__file__}:" in str(views.table("t::f"))
    assert views.explain_call(opyard.ops.t.f, tensor([1])).data["winner"] is not None
    assert views.explain_call(opyard.ops.t.f, tensor(1)).data["winner"] is None


def test_what_if_and_formats():
    assert "math kernel" in str(views.what_if("CPU", "CompositeImplicitAutograd"))
    assert views.table("relu").render("html").lower().startswith("<!doctype html>")
    with pytest.raises(opyard.ArgumentError, match="no format"):
        views.check().render("yaml")
