"""State that `torch.export` does not see, such as a counter or a tensor that is kept in an attribute."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from torch.utils._pytree import tree_leaves

import torch

from .._errors import ArgumentError
from ._flat_arguments import FlatArguments
from ._model_state import ModelState


def _varied(example: Any, shift: float) -> Any:
    """An example of zeros would hide a running sum. This keeps probabilities within their range."""
    if not isinstance(example, torch.Tensor):
        return example
    return example / 2 + shift if example.is_floating_point() else example.clone()


def _is_same(a: Any, b: Any) -> bool:
    if not isinstance(a, torch.Tensor) or not isinstance(b, torch.Tensor):
        return type(a) is type(b) and repr(a) == repr(b)
    return (a.shape, a.dtype) == (b.shape, b.dtype) and bool(torch.allclose(a, b, equal_nan=True))


def refuse_hidden_state(
    model: Callable[..., Any], arguments: FlatArguments, changes: Mapping[str, Any], registries: Collection[int]
) -> None:
    """Only another call can tell state from a cache, or from a note that the model never reads.

    `changes` are the attributes that a call changed. The graph keeps the elements of tensors, and the buffers in
    `registries`, so those are put back before each call.
    """
    state = ModelState(model)
    copies = [(tensor, tensor.clone()) for tensor in map(torch.Tensor.detach, state.tensors())]
    state.on_tensor = lambda tensor: copies.append((tensor.detach(), tensor.detach().clone()))

    def call(shift: float) -> list[Any]:
        try:
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                results = arguments.call(model, [_varied(example, shift) for example in arguments.examples])
            return [leaf.clone() if isinstance(leaf, torch.Tensor) else leaf for leaf in tree_leaves(results)]
        finally:
            state.restore(only=registries)
            for tensor, copy in copies:
                if not torch.equal(tensor, copy):  # Memory that is mapped from a file may be read-only.
                    tensor.copy_(copy)

    with state:
        try:
            first = call(0.25)
            state.restore()
            call(0.5)
            later = call(0.25)
        finally:
            state.restore()
    if len(first) != len(later) or not all(map(_is_same, first, later)):
        raise ArgumentError(
            f"export: the model updates '{next(iter(changes))}', which a graph cannot keep between its runs. Make it "
            "a buffer of the exported Module, or take it as an argument and return the new value."
        )
