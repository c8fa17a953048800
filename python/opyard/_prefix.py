"""The package's folder is an installation prefix, with the tools, the headers and the CMake files."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _core
from ._errors import PluginError


def _part(path: str) -> Path:
    part = Path(_core.__file__).parent / path
    if not part.exists():
        raise FileNotFoundError(f"there is no {part}. Only a package that pip has installed has it.")
    return part


def cmake_dir() -> Path:
    """The value of `opyard_DIR` with which `find_package(opyard)` finds this package's libraries."""
    return _part("lib/cmake/opyard")


def include_dir() -> Path:
    """The folder of the C++ and C headers."""
    return _part("include")


def _offer_installed_plugins(tool: str) -> None:
    """A tool has no Python to ask, so it gets the folders of the entry points, after its own."""
    from . import _entry_points

    words = {word.rpartition("=")[2].partition(":")[0] for word in sys.argv[1:]}
    folders = []
    for name, declarations in _entry_points.declared().items():
        try:
            folders.append(str(_entry_points.library_of(name, declarations).parent))
        except PluginError as error:
            if name in words:
                print(f"{tool}: {error}", file=sys.stderr)
    if folders:
        earlier = os.environ.get("OPYARD_PLUGIN_PATH", "")
        os.environ["OPYARD_PLUGIN_PATH"] = ":".join([earlier, str(_part("lib/opyard")), *folders]).lstrip(":")


def _become(tool: str) -> NoReturn:
    _offer_installed_plugins(tool)
    # Python ignores these, and the tool would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(_part(f"bin/{tool}"), [tool, *sys.argv[1:]])


def call_op() -> NoReturn:
    _become("call_op")


def check_op() -> NoReturn:
    _become("check_op")


def dump_registry() -> NoReturn:
    _become("dump_registry")
