"""Pickles and copies of tensors, devices, generators, graphs and operators.

Pickles are stored data. They name this module and its `_v1` functions, which therefore keep their names and
their meaning. Another format takes new functions.
"""

from __future__ import annotations

import copy
import copyreg
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from . import _core
from ._core import Device, DType, TensorBase
from ._errors import ArgumentError, GradientError, LookupError
from ._memory_blocks import Ints, Memory, block_for, follow_gradient, set_gradient_state
from ._ops import aten

Recipe: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...]]


def _from_plugin(plugin: str, name: str) -> _core.Operator:
    """Loads the plugin if need be, as naming its device does: a spawned process has none."""
    try:
        return _core.find_operator(f"aten::{name}")
    except LookupError:
        _core.load_plugin(plugin)
        return _core.find_operator(f"aten::{name}")


def tensor_v1(memory: Memory, dtype: str, shape: Ints, strides: Ints, start: int, requires_grad: bool) -> Any:
    """`start` is the byte of the storage at which the first element was."""
    try:
        tensor = memory.view(DType[dtype], shape, strides, start)
        _core.set_requires_grad(tensor, requires_grad)
    except (KeyError, TypeError) as error:  # An ArgumentError is one too.
        raise ArgumentError(f"a pickled tensor is damaged: {error}") from None
    memory.members.append((tensor, strides, start))
    return tensor


def sparse_v1(
    indices: TensorBase, values: TensorBase, shape: Ints, coalesced: bool, requires_grad: bool
) -> Any:
    tensor = _from_plugin("sparse", "sparse_coo_tensor")(indices, values, shape, is_coalesced=coalesced)
    _core.set_requires_grad(tensor, requires_grad)
    return tensor


def quantized_v1(integers: TensorBase, scale: object, zero_point: object, axis: int | None) -> Any:
    """With an axis, the scale and the zero point are tensors."""
    if axis is None:
        return _from_plugin("quantized", "_make_per_tensor_quantized_tensor")(integers, scale, zero_point)
    return _from_plugin("quantized", "_make_per_channel_quantized_tensor")(integers, scale, zero_point, axis)


def named_v1(tensor: TensorBase, names: Sequence[str | None], requires_grad: bool) -> Any:
    _from_plugin("named", "rename_")(tensor, names)
    _core.set_requires_grad(tensor, requires_grad)
    return tensor


def generator_v1(seed: int, position: int) -> _core.Generator:
    if _core.is_recording():
        raise ArgumentError(
            "a Generator cannot be copied inside a trace, since a replay would not know its place in the "
            "stream. Make one from a seed, or copy it before the trace."
        )
    return _core.generator_at(seed, position)


def graph_v1(data: bytes) -> _core.Graph:
    return _core.graph_from_bytes(data)


def operator_v1(name: str) -> _core.Operator:
    return _core.find_operator(name)


def _quantized_recipe(tensor: TensorBase) -> Recipe:
    try:
        parts = aten.q_scale(tensor), aten.q_zero_point(tensor), None
    except ArgumentError:
        scales, zero_points = aten.q_per_channel_scales(tensor), aten.q_per_channel_zero_points(tensor)
        parts = scales, zero_points, aten.q_per_channel_axis(tensor)
    return quantized_v1, (aten.int_repr(tensor), *parts)


def recipe(tensor: TensorBase) -> Recipe:
    """The call that makes the tensor again, as a leaf with no gradient."""
    keys, requires_grad = _core.foreign_keys(tensor), _core.requires_grad(tensor)
    if not keys:
        block, start = block_for(tensor)
        return tensor_v1, (block, tensor.dtype.name, tensor.shape, tensor.strides, start, requires_grad)
    if "Named" in keys:
        return named_v1, (aten.rename(aten.detach(tensor), None), aten.names(tensor), requires_grad)
    if keys == ["SparseCPU"]:
        plain = aten.detach(tensor)
        parts = aten._indices(plain), aten._values(plain), plain.shape, aten.is_coalesced(plain)
        return sparse_v1, (*parts, requires_grad)
    if keys == ["QuantizedCPU"]:
        return _quantized_recipe(tensor)
    raise ArgumentError(
        f"a tensor of {', '.join(keys)} cannot be pickled or deep-copied, since only its plugin knows its "
        "state. Use clone(), or pickle its parts."
    )


def shallow_copy(tensor: TensorBase) -> Any:
    alias = aten.detach(tensor)
    _core.set_requires_grad(alias, _core.requires_grad(tensor))
    return alias


def deep_copy(tensor: TensorBase, memo: dict[int, Any]) -> Any:
    if not tensor.is_leaf:
        raise GradientError(
            "deepcopy takes only leaves, and this tensor is the result of a recorded call. Copy its "
            "detach(), or use clone() to keep the gradient's path."
        )
    if _core.varies(tensor):  # A replay must make the copy too.
        made = aten.clone(aten.detach(tensor))
    else:
        function, args = recipe(tensor)
        made = function(*copy.deepcopy(args, memo))
        _core.note_new_constant(made)
    memo[id(tensor)] = made
    gradient = copy.deepcopy(_core.grad_of(tensor), memo)
    set_gradient_state(made, _core.requires_grad(tensor), gradient)
    if gradient is not None:
        follow_gradient(made, gradient)
    return made


def register() -> None:
    """Teaches `pickle` and `copy` the classes that C++ defines."""
    copyreg.pickle(Device, lambda device: (Device, (str(device),)))
    copyreg.pickle(_core.Generator, lambda stream: (generator_v1, (stream.seed, _core.position_of(stream))))
    copyreg.pickle(_core.Graph, lambda graph: (graph_v1, (_core.graph_to_bytes(graph),)))
    copyreg.pickle(_core.Operator, lambda op: (operator_v1, (op.name,)))
