"""Usage: check_wheel.py WHEEL, with the Python of a virtual environment in which it is installed."""

import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import opyard

# What every manylinux system has.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|z|stdc\+\+))\.so\.\d+")

wheel = Path(sys.argv[1])
package = Path(opyard.__file__).resolve().parent
assert wheel.stat().st_size < 30_000_000, wheel.stat().st_size

tag = re.fullmatch(rf"opyard-[\d.]+-cp311-abi3-manylinux_2_(\d+)_{platform.machine()}\.whl", wheel.name)
assert tag, wheel.name
if platform.libc_ver() == ("glibc", "2.36"):
    assert int(tag[1]) <= 34, f"a new symbol has shut out RHEL 9: {wheel.name}"

for minor in range(11, 16):
    assert list(package.glob(f"_nb_backend_v1.cpython-3{minor}-*.so")), minor

with zipfile.ZipFile(wheel) as archive:
    notices = {
        Path(name).stem: archive.read(name)
        for name in archive.namelist()
        if "/licenses/" in name and name.endswith(".txt")
    }
carried = [re.split(r"[-.]", path.name)[0] for path in package.glob("lib/*.so*") if "opyard" not in path.name]
assert {"libdnnl", "libgomp", "libsleef"} <= set(carried), carried
# A library is found by a package's name, or by that of its source.
titles = {name: f"{name} {text.splitlines()[0].decode()}".lower() for name, text in notices.items()}
for library in *carried, "nlohmann", "cli11", "dlpack", "kissfft", "nanobind", "robin_map":
    word = library.lower().removeprefix("lib").partition("_")[0]
    texts = [notices[name] for name, title in titles.items() if word in title]
    assert texts and all(b"copyright" in text.lower() for text in texts), library
assert b"END OF TERMS AND CONDITIONS" in notices["libdnnl-dev"], "a licence is cited, and not included"

binaries = [path for path in package.rglob("*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
assert package / "bin/opyard_codegen" in binaries
for binary in binaries:
    assert ".symtab" not in subprocess.check_output(["readelf", "--sections", binary], text=True), binary
    # ldd lists these with the library that loads them, whose search path they inherit.
    if binary.parent.name == "lib" and not binary.name.startswith("libopyard"):
        continue
    for name, place in re.findall(r"(\S+) => (\S+)", subprocess.check_output(["ldd", binary], text=True)):
        is_inside = Path(place).resolve().is_relative_to(package)
        assert is_inside or SYSTEM.fullmatch(name), f"{binary} takes {name} from {place}"

ones = opyard.ops.aten.ones
assert (ones([64, 64]) @ ones([64, 64])).sum().item() == 64**3
assert opyard.ops.aten.conv2d(ones([1, 4, 8, 8]), ones([2, 4, 5, 5])).sum().item() == 2 * 16 * 100
assert (ones([2]).to("lazy") + 1).tolist() == [2, 2]
