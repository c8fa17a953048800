#!/usr/bin/env python3
"""Writes the registry of the PyTorch that this Python imports, as a snapshot for dump_registry."""

import argparse
import importlib
import json
import os
import re
import signal
import sys
from typing import Any

__all__: list[str] = []  # It is a program.

EXAMPLE = """example:
  python opyard_torch_snapshot.py torchvision > torch.json
  dump_registry explain add.Tensor --keys Autograd,CUDA --snapshot torch.json"""

Json = dict[str, Any]

# Their order of precedence and their labels are fixed in PyTorch's code, and no function gives them.
ALIAS_LABELS = {
    "CompositeExplicitAutogradNonFunctional": "default backend kernel",
    "CompositeExplicitAutograd": "default backend kernel",
    "CompositeImplicitAutogradNestedTensor": "nested kernel",
    "CompositeImplicitAutograd": "math kernel",
    "Autograd": "autograd kernel",
    "FuncTorchBatchedDecomposition": "batched kernel",
}
# PyTorch gives these the key Undefined too, though it says that no alias includes it.
COVER_UNDEFINED = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)
# The enumeration is 16 bits wide, and has fewer than 200 members.
MAX_KEY_CODE = 512

HEADING = re.compile(
    r"name: .*\nschema: (?:\(none\)\n|"
    r"(?P<schema>.*)\ndebug: (?P<debug>(?s:.*?))\nalias analysis kind: (?P<analysis>.*)\n)"
)
KERNEL = re.compile(
    r"(?P<key>\w+)(?:\[alias\])?(?: \(inactive\))?: (?P<debug>(?s:.*?)) :: (?P<signature>.*) "
    r"\[ (?P<forms>[a-z ]*)\]\n"
)
FALLBACK = re.compile(
    r"(?P<key>\w+): (?P<fallthrough>fallthrough )?(?P<debug>(?s:.*?)) \[backend fallback\]\n"
)


class Registry:
    """PyTorch's dispatcher, through its private functions."""

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.c = self.torch._C
        # Python names only some of the keys, so they are found by their codes. The lowest code has the name.
        keys = [self.c.DispatchKey(code) for code in reversed(range(MAX_KEY_CODE))]
        self.keys = {self.c._dispatch_key_name(key): key for key in keys}
        every_key = self.c._dispatch_keyset_to_string(self.c._dispatch_keyset_full())
        self.key_names: list[str] = re.findall(r"\w+", every_key.partition("(")[2])

    def runtime_key(self, name: str) -> Json:
        key: Json = {"name": name}
        beneath = self.c._dispatch_get_backend_keyset_from_autograd(self.keys[name])
        if name.startswith("Autograd") and (over := [n for n in self.key_names if beneath.has(self.keys[n])]):
            key["over"] = over
        if name == "AutogradOther":
            key["shared"] = True
        return key

    def alias(self, name: str) -> Json:
        includes = self.c._dispatch_is_included_in_alias
        covers = [key for key in self.key_names if includes(self.keys[key], self.keys[name])]
        if name in COVER_UNDEFINED:
            covers.insert(0, "Undefined")
        alias: Json = {"name": name, "label": ALIAS_LABELS[name], "covers": covers}
        if name == "CompositeImplicitAutograd":
            alias["yields_to"] = ["CompositeExplicitAutograd"]
        return alias

    def tags(self, name: str) -> list[str]:
        base, _, overload = name.partition(".")
        found = self.c._get_operation_overload(base, overload)
        return [] if found is None else sorted({tag.name for tag in found[2]})

    def operator(self, name: str) -> Json:
        dump = self.c._dispatch_dump(name)
        heading = HEADING.match(dump)
        if heading is None:
            raise ValueError(f"this PyTorch dumps {name} in a form that is not known:\n{dump}")
        operator: Json = {"name": name, "schema": heading["schema"]}
        if heading["schema"] is not None:
            operator |= {"debug": heading["debug"], "alias_analysis": heading["analysis"]}
            if tags := self.tags(name):
                operator["tags"] = tags
        operator["kernels"] = [
            {
                "key": kernel["key"],
                "debug": kernel["debug"],
                "forms": kernel["forms"].split(),
                "signature": None if kernel["signature"] == "(none)" else kernel["signature"],
            }
            for kernel in KERNEL.finditer(dump, heading.end())
        ]
        return operator

    def fallbacks(self) -> list[Json]:
        """They make up the table of an operator that has no kernel."""
        library = self.torch.library.Library("opyard_snapshot", "FRAGMENT")
        library.define("probe() -> ()")
        return [
            {
                "key": row["key"],
                "debug": row["debug"],
                "forms": ["fallthrough", "boxed"] if row["fallthrough"] else ["boxed"],
            }
            for row in FALLBACK.finditer(self.c._dispatch_dump_table("opyard_snapshot::probe"))
        ]

    def snapshot(self) -> Json:
        operators = [self.operator(name) for name in sorted(self.c._dispatch_get_all_op_names())]
        return {
            "format": "opyard-registry",
            "version": 1,
            "source": f"torch {self.torch.__version__}",
            "keys": [self.runtime_key(name) for name in ["Undefined", *self.key_names]],
            "aliases": [self.alias(name) for name in ALIAS_LABELS if name in self.keys],
            "fallbacks": self.fallbacks(),
            "operators": operators,
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=EXAMPLE, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "modules", nargs="*", metavar="MODULE", help="import this first, for what it registers"
    )
    modules = parser.parse_args().modules

    sys.path.append("")  # As `python -m` would, find a module in the current folder.
    # Whatever a module prints, from C++ too, goes to standard error.
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        registry = Registry()
        for module in modules:
            importlib.import_module(module)
        snapshot = registry.snapshot()
    except (ImportError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with output:
        print(json.dumps(snapshot), file=output)


if __name__ == "__main__":
    main()
