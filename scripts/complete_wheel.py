"""Usage: complete_wheel.py WHEEL BUILD, for scripts/wheel.

Adds what auditwheel would not: nanobind's backend for the other versions of Python, OpenMP's runtime under
its own name, and the notices. auditwheel then writes the wheel's RECORD anew.
"""

import importlib.metadata
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import wheel_notices

ROOT = Path(__file__).resolve().parent.parent


def versions_of_python() -> range:
    """The minor versions from the oldest that is allowed, up to the first whose backend pip installs."""
    project = (ROOT / "pyproject.toml").read_text()
    [first] = re.findall(r'requires-python = ">=3\.(\d+)"', project)
    [last] = re.findall(r"nanobind-backend.*python_version >= '3\.(\d+)'", project)
    return range(int(first), int(last))


def backend_for(minor: int, build: Path) -> tuple[str, bytes]:
    """The name and the contents of nanobind's own build of it, since only one Python's headers are here."""
    version = importlib.metadata.version("nanobind-backend")
    folder = build / "nanobind-backend" / f"{version}-cp3{minor}"
    if not any(folder.glob("*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        target = [f"--python-version=3.{minor}", f"--platform=manylinux_2_28_{platform.machine()}"]
        subprocess.run([*pip, *target, f"--dest={folder}", f"nanobind-backend=={version}"], check=True)
    [path] = folder.glob("*.whl")
    with zipfile.ZipFile(path) as wheel:
        [name] = (name for name in wheel.namelist() if Path(name).match("_nb_backend_v1.*.so"))
        return Path(name).name, wheel.read(name)


def complete(path: Path, build: Path) -> None:
    libraries = wheel_notices.loaded_libraries(build)
    notices = wheel_notices.gather(ROOT, build, set(libraries.values()))
    with zipfile.ZipFile(path, "a") as wheel:

        def add(name: str, contents: bytes | str) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, contents)

        for minor in versions_of_python():
            if minor != sys.version_info.minor:
                name, contents = backend_for(minor, build)
                add(f"opyard/{name}", contents)
        # PyTorch has a library of this name too, and a process loads only the first. Two runtimes would mix
        # their symbols, spin on the same cores, and leave threads that are not ended before a fork.
        add("opyard/lib/libgomp.so.1", libraries["libgomp.so.1"].read_bytes())
        [info] = {name.partition("/")[0] for name in wheel.namelist() if ".dist-info/" in name}
        for name, text in notices.items():
            add(f"{info}/licenses/{name}.txt", text)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    complete(Path(sys.argv[1]), Path(sys.argv[2]))
