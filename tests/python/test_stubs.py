"""Holds _core.pyi to the module. mypy's stubtest cannot see into nanobind's functions."""

import ast
import enum
import inspect
from pathlib import Path

import pytest

from opyard import _core

STUB = Path(_core.__file__).with_name("_core.pyi").read_text()


def parameters(arguments):
    """How many are positional, the names of those that may be given by name, and which kinds are variadic."""
    named = [argument.arg for argument in arguments.args + arguments.kwonlyargs if argument.arg != "self"]
    return len(arguments.posonlyargs + arguments.args), named, bool(arguments.vararg), bool(arguments.kwarg)


def differences(body, owner):
    declared = {}
    for node in body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            declared[node.name] = node
        elif isinstance(node, ast.Assign | ast.AnnAssign) and "TypeVar(" not in ast.unparse(node):
            declared[ast.unparse(getattr(node, "target", None) or node.targets[0])] = node
    members = owner.__members__ if isinstance(owner, enum.EnumType) else vars(owner)
    yield from (f"{name} is not declared" for name in members if name[0] != "_" and name not in declared)
    for name, node in declared.items():
        member = members.get(name)
        if member is None:
            yield f"{name} does not exist"
        elif isinstance(node, ast.ClassDef):
            yield from differences(node.body, member)
        elif isinstance(node, ast.Assign) and member.value != node.value.value:
            yield f"{name} has another value"
        elif isinstance(node, ast.FunctionDef):
            if ("property" in map(ast.unparse, node.decorator_list)) != inspect.isdatadescriptor(member):
                yield f"{name} is of another kind"
            for text, *_ in getattr(member, "__nb_signature__", []):
                [bound] = ast.parse(text.rpartition(" -> ")[0].replace("\\", "") + ": ...").body
                if parameters(bound.args) != parameters(node.args):
                    yield f"{name} has other parameters"


def test_the_stub_matches_the_module():
    assert list(differences(ast.parse(STUB).body, _core)) == []


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("def unload(", "def _unload(", "unload is not declared"),
        ("def unload(", "def drop(", "drop does not exist"),
        ("manual_seed(seed", "manual_seed(number", "manual_seed has other parameters"),
        ("@property\n    def path", "def path", "path is of another kind"),
        ("bool = 11", "bool = 12", "bool has another value"),
    ],
)
def test_a_stub_that_has_drifted_is_found(right, wrong, complaint):
    assert complaint in differences(ast.parse(STUB.replace(right, wrong)).body, _core)
