"""Replaces the calls that opyard lacks with PyTorch's decompositions of them.

`run_decompositions` would also drop the model's `no_grad` blocks and `detach` calls, which changes gradients.
"""

import contextlib
from typing import Any

from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_flatten, tree_unflatten

import torch

from ._mode import find_operator

MOST_ROUNDS = 8  # A decomposition may call other operators that opyard lacks.


def _is_missing(node: Any) -> bool:
    op = node.target
    return isinstance(op, torch._ops.OpOverload) and not find_operator(
        op._schema.name, op._schema.overload_name
    )


def _replace(node: Any, fake_mode: Any) -> None:
    op = node.target
    function = op.decompose if op._can_decompose() else torch._decomp.decomposition_table[op]
    leaves, spec = tree_flatten((node.args, node.kwargs))
    inputs = node.all_input_nodes

    def call(*values: Any) -> Any:
        given = [values[inputs.index(leaf)] if isinstance(leaf, torch.fx.Node) else leaf for leaf in leaves]
        args, kwargs = tree_unflatten(given, spec)
        return function(*args, **kwargs)

    examples = [source.meta["val"] for source in inputs]
    with fake_mode, torch._dispatch.python.enable_python_dispatcher():
        parts = make_fx(call)(*examples).graph
    if parts.find_nodes(op="get_attr"):
        return  # It makes a constant, for which the program has no place.
    with node.graph.inserting_before(node):
        result = node.graph.graph_copy(
            parts, dict(zip(parts.find_nodes(op="placeholder"), inputs, strict=True))
        )
    if isinstance(result, torch.fx.Node):
        node.replace_all_uses_with(result)
    for item in list(node.users):  # Each takes one of several results.
        item.replace_all_uses_with(result[item.args[1]])
        node.graph.erase_node(item)
    node.graph.erase_node(node)


def decompose_missing(program: Any) -> None:
    """What PyTorch cannot take apart stays, and the load then names it."""
    fake_mode = torch._guards.detect_fake_mode([node.meta.get("val") for node in program.graph.nodes])
    with program.graph_module._set_replace_hook(program.graph_signature.get_replace_hook()):
        for _ in range(MOST_ROUNDS):
            for module in program.graph_module.modules():
                for node in list(filter(_is_missing, module.graph.nodes)):
                    with contextlib.suppress(KeyError, RuntimeError):
                        _replace(node, fake_mode)
