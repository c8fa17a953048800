"""Plugins that pip has installed. An entry point `NAME = "package"` says that libNAME.so is in that package.

Nothing here runs until a name is in none of the loader's own folders, or a tool starts.
"""

import importlib.util
import os
import sys
from pathlib import Path

from ._errors import PluginError

GROUP = "opyard.plugins"


def _may_have_any() -> bool:
    """Spares an environment without plugins the 30 ms that it takes to import and ask importlib.metadata."""
    for folder in sys.path:
        try:
            names = [name for name in os.listdir(folder or ".") if name.endswith(("dist-info", "egg-info"))]  # noqa: PTH208
        except OSError:
            continue
        for name in names:
            try:
                if GROUP.encode() in Path(folder, name, "entry_points.txt").read_bytes():
                    return True
            except OSError:
                continue
    return False


def declared() -> dict[str, list[tuple[str, str]]]:
    """For each plugin's name, the distributions that declare it, each with the package that it gives."""
    if not _may_have_any():
        return {}
    from importlib.metadata import entry_points

    plugins: dict[str, list[tuple[str, str]]] = {}
    for entry in entry_points(group=GROUP):
        plugins.setdefault(entry.name, []).append((entry.dist.name if entry.dist else "?", entry.value))
    return plugins


def _folders_of(package: str) -> list[Path]:
    """Runs none of the package's code, nor its parents', since that may itself load the plugin."""
    top, *rest = package.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # It is imported, and has no spec.
        return []
    folders = (Path(folder, *rest) for folder in (spec and spec.submodule_search_locations) or ())
    return [folder.absolute() for folder in folders if folder.is_dir()]


def library_of(name: str, declarations: list[tuple[str, str]]) -> Path:
    """The file that the entry points of one name stand for. Raises PluginError unless that is exactly one."""
    if len(declarations) > 1:
        owners = " and ".join(sorted(owner for owner, _ in declarations))
        raise PluginError(
            f"{owners} each have an entry point '{name}' in {GROUP}. Uninstall all but one, or give a path."
        )
    [(owner, package)] = declarations
    entry = f"the entry point '{name} = {package}' of {owner}"
    if not all(part.isidentifier() for part in package.split(".")):
        raise PluginError(f"{entry} must name just a package, the one whose folder has lib{name}.so.")
    folders = _folders_of(package)
    if not folders:
        raise PluginError(f"{entry} names no package that is installed. Install {owner} again.")
    files = f"lib{name}.so", f"libopyard_{name}.so"
    for path in (folder / file for folder in folders for file in files):
        if path.is_file():
            return path
    raise PluginError(f"{entry} leads to {folders[0]}, which has neither {files[0]} nor {files[1]}.")


def find(name: str) -> Path | None:
    """The loader calls this."""
    declarations = declared().get(name)
    return library_of(name, declarations) if declarations else None
