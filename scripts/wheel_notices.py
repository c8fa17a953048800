"""The notices of all that goes into the wheel from outside this project.

No list is kept. Ninja knows which headers and libraries the build read, the dynamic linker which it loads,
and dpkg whose they are. A file that has no notice ends the program.
"""

import importlib.metadata
import platform
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

COMMON_LICENSES = Path("/usr/share/common-licenses")


def _output(*command: str | Path, check: bool = True) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout


def loaded_libraries(build: Path) -> dict[str, Path]:
    """What the build's libraries and programs load, directly or not, by soname."""
    binaries = [*build.glob("bin/*"), *build.glob("lib/**/*.so"), *build.glob("python/opyard/*.so")]
    # It fails for a script, and goes on to the rest.
    listing = _output("ldd", *binaries, check=False)
    return {name: Path(path) for name, path in re.findall(r"^\t(\S+) => (.+) \(0x", listing, re.MULTILINE)}


def files_read(build: Path) -> set[Path]:
    """Every header that was compiled, and every library that was linked."""
    headers = re.findall(r"^    (.+)", _output("ninja", "-C", build, "-t", "deps"), re.MULTILINE)
    inputs = _output("ninja", "-C", build, "-t", "inputs", "all").splitlines()
    libraries = [name for name in inputs if re.search(r"\.(a|so[.\d]*)$", name)]
    return {build / name for name in {*headers, *libraries}}


def owners(files: set[Path]) -> set[str]:
    """The packages that these files belong to."""
    # dpkg knows some files of /usr/lib as /lib.
    spellings = {name: file for file in files for name in (str(file), str(file).removeprefix("/usr"))}
    found: dict[Path, str] = {}
    listing = _output("dpkg-query", "--search", *spellings, check=False)
    for package, name in re.findall(r"^([^\s,]+)(?:, \S+)*: (/.*)", listing, re.MULTILINE):
        if name in spellings:
            found[spellings[name]] = package
    if strays := sorted(map(str, files - found.keys())):
        sys.exit(f"No package of dpkg's owns these, so their notices are unknown: {', '.join(strays[:5])}")
    return set(found.values())


def package_notice(package: str) -> str:
    """Its copyright file, and in full the licences to which that only refers."""
    path = Path("/usr/share/doc", package.partition(":")[0], "copyright")
    if not path.is_file():
        sys.exit(
            f"There is no {path}, the notice of a package that goes into the wheel. Install {package} again."
        )
    fields = "${Package} ${Version}, from the source package ${source:Package} ${source:Version}"
    title = _output("dpkg-query", "--show", f"--showformat={fields}", package)
    text = path.read_text(errors="replace")
    cited = sorted({name.rstrip(".") for name in re.findall(r"common-licenses/([\w.+-]+)", text)})
    licences = [COMMON_LICENSES / name for name in cited if (COMMON_LICENSES / name).is_file()]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    parts = [f"{title} of {system}", text, *(f"==== {file}\n\n{file.read_text()}" for file in licences)]
    return "\n\n".join(parts)


def nanobind_notices() -> dict[str, str]:
    """Its own, and those at the top of the headers that it carries."""
    nanobind = importlib.metadata.distribution("nanobind")
    licence = nanobind.read_text("licenses/LICENSE")
    if licence is None:
        sys.exit("nanobind's package has no LICENSE.")
    notices = {"nanobind": f"nanobind {nanobind.version}\n\n{licence}"}
    for folder in Path(str(nanobind.locate_file("nanobind/ext"))).iterdir():
        tops = {header.read_text().partition("*/")[0] for header in folder.rglob("*.h")}
        if not tops or not all("Copyright" in top for top in tops):
            sys.exit(f"The headers in {folder} do not begin with a notice.")
        notices[folder.name] = "\n".join(f"{top}*/\n" for top in sorted(tops))
    return notices


def python_notice() -> str:
    path = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
    if not path.is_file():
        sys.exit(f"There is no {path}, the notice of Python's headers.")
    return path.read_text()


def gather(root: Path, build: Path, libraries: set[Path]) -> dict[str, str]:
    """The text of each notice, by a name for its file."""
    # Python need not be the system's. nanobind's sources are copied into the build.
    covered = root, build.resolve(), Path(sysconfig.get_path("include")).resolve()
    files = {file.resolve() for file in files_read(build) | libraries}
    foreign = {file for file in files if not any(file.is_relative_to(folder) for folder in covered)}
    notices = {package.partition(":")[0]: package_notice(package) for package in owners(foreign)}
    return dict(sorted((notices | nanobind_notices() | {"python": python_notice()}).items()))
