"""Checking and timing kernels, as the tool `check_op` does."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from . import _core
from ._choices import overload_name
from ._creation import tensor
from ._errors import ArgumentError, type_name
from ._library import Library
from ._ops import name_of
from ._safetensors import load_safetensors
from .views import View

_Item = TypeVar("_Item")
_Path = str | os.PathLike[str]
_SOURCE_OR_LIBRARY = (".cpp", ".cc", ".cxx", ".c", ".cu", ".so")


class CheckReport(View):
    """What `check_op` found. It prints as the tool would, and is true if the check passed."""

    def __init__(self, results: _core.CheckResults) -> None:
        super().__init__(results)
        self._results = results

    @property
    def passed(self) -> bool:
        """Whether something was checked, and no kernel is faulty or unchecked."""
        return bool(self.data["passed"])

    def __bool__(self) -> bool:
        return self.passed

    def failing_arguments(self) -> dict[str, object]:
        """The arguments, by name, of the call that shows the first fault."""
        for kernel in self.data["kernels"]:
            if kernel["fault"] and "arguments" in kernel["fault"]:
                return {name: _value_of(value) for name, value in kernel["fault"]["arguments"].items()}
        raise ArgumentError("the report has no failing call")

    def save(self, path: _Path) -> None:
        """Writes the fastest right kernel for each call that was timed, for `load_choices`."""
        self._results.save(path)


def _value_of(value: Any) -> object:
    if isinstance(value, list):
        return [_value_of(item) for item in value]
    if not isinstance(value, dict):
        return float(value) if value in ("nan", "inf", "-inf") else value
    if isinstance(value["data"], str):
        path, _, name = value["data"].rpartition(":")
        dense = load_safetensors(path)[name]
    else:
        parse = complex if "complex" in value["dtype"] else float
        numbers = [parse(item) if isinstance(item, str) else item for item in value["data"]]
        dense = tensor(numbers, value["dtype"]).reshape(value["shape"])
    shape, offset = list(dense.shape), value.get("offset", 0)
    strides = value.get("strides", list(dense.stride()))
    extent = offset + 1 + sum(max(size - 1, 0) * stride for size, stride in zip(shape, strides, strict=True))
    storage = dense.new_zeros([extent])
    # Along a stride of 0 there is only one element to write.
    distinct = [min(size, 1) if stride == 0 else size for size, stride in zip(shape, strides, strict=True)]
    storage.as_strided(distinct, strides, offset).copy_(dense.as_strided(distinct, dense.stride()))
    return storage.as_strided(shape, strides, offset)


def _listed(items: _Item | Iterable[_Item], *kinds: type) -> list[_Item]:
    return [items] if isinstance(items, (str, os.PathLike, *kinds)) else list(items)  # type: ignore[list-item, arg-type]


def _only(ops: list[str], option: str) -> str:
    if len(ops) != 1:
        raise ArgumentError(f"{option} needs one operator to be named, not {len(ops)}")
    return overload_name(ops[0])


def _reference_from(function: Callable[..., object], op: str, scope: contextlib.ExitStack) -> str:
    """Defines an operator with the arguments of `op`, whose kernel is the function."""
    schema = str(_core.find_operator(op).schema)
    library = scope.enter_context(Library("check_op"))
    library.define("reference" + schema[schema.index("(") :])
    library.impl("reference", function, "CPU")
    return "check_op::reference"


def check_op(
    *targets: str | _core.Operator | _core.Plugin | os.PathLike[str],
    plugins: _Path | _core.Plugin | Iterable[_Path | _core.Plugin] = (),
    kernel: str = "",
    against: str | _core.Operator | Callable[..., object] | None = None,
    inputs: str = "",
    examples: Iterable[tuple[object, ...] | Mapping[str, object]] = (),
    graph: _Path | None = None,
    dtypes: str | _core.DType | Iterable[str | _core.DType] = (),
    device: str | _core.Device | None = None,
    families: str | Iterable[str] = (),
    seed: int = 0,
    effort: int = 1,
    tolerance: float = 1,
    gradients: bool = True,
    time: bool = False,
    timeout: float | None = None,
    isolate: bool = True,
    progress: Callable[[str], object] | None = None,
) -> CheckReport:
    """Holds kernels against their references, and with `time` times them.

    A target is an operator, a glob of them, a plugin, or the file of one. `against` is an operator, or a
    function of the operator's arguments, which gets opyard's tensors. An example is a tuple of arguments,
    or a dict of them by name. The other options are those of the tool.
    """
    options = _core.CheckOptions()
    ops: list[str] = []
    paths: list[str] = []
    named: list[object] = _listed(plugins, _core.Plugin)
    for target in targets:
        is_file = isinstance(target, str) and ("/" in target or target.endswith(_SOURCE_OR_LIBRARY))
        if is_file or isinstance(target, _core.Plugin | os.PathLike):
            named.append(target)
        else:
            ops.append(name_of(target))
    for plugin in named:
        if isinstance(plugin, _core.Plugin):
            options.add_loaded(plugin)
        elif isinstance(plugin, str | os.PathLike):
            paths.append(os.fspath(plugin))
            _core.load_plugin(plugin)
        else:
            raise ArgumentError(f"a plugin is a Plugin, a path or a name, not a {type_name(plugin)}")
    for example in examples:
        if not isinstance(example, tuple | list | Mapping):
            raise ArgumentError(f"an example is a tuple of arguments or a dict, not a {type_name(example)}")
        args, kwargs = ((), dict(example)) if isinstance(example, Mapping) else (tuple(example), {})
        options.add_example(_only(ops, "an example"), args, kwargs)
    for dtype in dtypes if isinstance(dtypes, Iterable) and not isinstance(dtypes, str) else [dtypes]:
        options.add_dtype(str(dtype).rpartition(".")[2])  # Also PyTorch's and NumPy's.
    if device is not None:
        options.set_device(str(device))
    options.plugins, options.ops, options.families = paths, ops, _listed(families)
    options.kernel, options.inputs, options.graph = kernel, inputs, os.fspath(graph or "")
    options.seed, options.effort, options.tolerance, options.timeout = seed, effort, tolerance, timeout
    options.gradients, options.time, options.isolate = gradients, time, isolate
    with contextlib.ExitStack() as scope:
        if isinstance(against, str | _core.Operator):
            options.against = name_of(against)
        elif against is not None:
            op = _only(ops, "a function to be against")
            if any(each.name == f"{op}.default" for each in _core.find_operator(op).overloads):
                op += ".default"  # One function has one signature.
            options.ops, options.against = [op], _reference_from(against, op, scope)
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()  # Or a kernel that prints in a child would print this too.
        return CheckReport(options.run(progress))
