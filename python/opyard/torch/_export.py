"""A PyTorch model as an opyard graph, by way of `torch.export` and the reader of .pt2 files."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils._pytree import tree_is_leaf, tree_leaves

import torch

from .. import _core
from .._errors import ArgumentError, DispatchError, Error
from ._flat_arguments import FlatArguments
from ._hidden_state import refuse_hidden_state
from ._mode import find_operator
from ._model_state import REGISTRIES, ModelState


def _plain(result: Any, name: str = "") -> Any:
    """In lists and dicts, which a file can describe with no class of the model's."""
    if isinstance(result, Mapping) and all(isinstance(key, str | int) for key in result):
        return {key: _plain(item, f"{name}[{key!r}]") for key, item in result.items()}
    if not tree_is_leaf(result):
        items = result if isinstance(result, list | tuple) else tree_leaves(result)
        return [_plain(item, f"{name}[{i}]") for i, item in enumerate(items)]
    if result is None or isinstance(result, (torch.Tensor, int, float, *torch.types.py_sym_types)):
        return result
    raise ArgumentError(
        f"export: the result{name} is a {type(result).__name__}, and a graph gives only tensors and numbers. "
        "Wrap the model in one that returns those that you need."
    )


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """Calls the model on a list of inputs. It has the model's own parameters, buffers and parts."""

    def __init__(self, model: Callable[..., Any], arguments: FlatArguments) -> None:
        super().__init__()
        owner = getattr(model, "__self__", model)
        if isinstance(owner, torch.nn.Module) and not isinstance(owner, torch.jit.ScriptModule):
            vars(self).update({name: vars(owner)[name] for name in (*REGISTRIES, "_non_persistent_buffers_set")})
        self.registries = {id(module._buffers) for module in self.modules()}
        self.changes: dict[str, Any] = {}
        # In a function, since PyTorch would take a Module for a part, and puts attributes back after its call.
        self.call = lambda inputs, changes=self.changes: self._call(model, arguments, inputs, changes)

    def _call(self, model: Callable[..., Any], arguments: FlatArguments, inputs: Any, changes: dict[str, Any]) -> Any:
        buffers = {name for name, _ in self.named_buffers(remove_duplicate=False)}
        with ModelState(model) as state:
            try:
                return _plain(arguments.call(model, inputs))
            finally:
                changes.update({name: None for name in state.changes() if name not in buffers})
                state.restore(keeping=self.registries)

    def forward(self, *flat_args: Any) -> Any:
        return self.call(flat_args)


def _traced(flat: _Flat, examples: tuple[Any, ...], shapes: tuple[Any, ...]) -> Any:
    """Where the model branches on a value, the example decides, and the graph asserts that."""
    dynamic_shapes = (shapes,) if shapes else None
    # PyTorch prints all of a graph that it could not finish.
    with contextlib.suppress(GuardOnDataDependentSymNode), contextlib.redirect_stderr(io.StringIO()):
        return torch.export.export(flat, examples, dynamic_shapes=dynamic_shapes)
    with torch._functorch.config.patch(fake_tensor_propagate_real_tensors=True):
        return torch.export.export(flat, examples, dynamic_shapes=dynamic_shapes)


def _traced_for_most_sizes(flat: _Flat, examples: tuple[Any, ...]) -> Any:
    """So that `with_any_sizes` knows which are right. Not every model can be followed with symbols for sizes."""
    with contextlib.suppress(Exception):
        return _traced(flat, examples, tuple([torch.export.Dim.AUTO] * example.dim() for example in examples))
    return _traced(flat, examples, ())


def _operators(program: Any) -> Iterator[Any]:
    for module in program.graph_module.modules():
        yield from (node.target for node in module.graph.nodes if isinstance(node.target, torch._ops.OpOverload))


def _with_known_operators(program: Any) -> Any:
    """PyTorch takes apart those that opyard lacks, as far as it can."""
    tried: set[Any] = set()
    while missing := {
        op for op in set(_operators(program)) - tried if not find_operator(op._schema.name, op._schema.overload_name)
    }:
        tried |= missing
        known = torch.export.default_decompositions()
        if table := {op: known[op] for op in missing if op in known}:
            program = program.run_decompositions(table)
    return program


@contextlib.contextmanager
def _watching_seeds() -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether PyTorch's generator has been seeded since. It then puts that back."""

    def is_just_seeded() -> bool:
        unused = torch.Generator().manual_seed(torch.initial_seed())
        return bool(torch.equal(torch.get_rng_state(), unused.get_state()))

    with torch.random.fork_rng(devices=[]):
        torch.rand(1, device="cpu")
        yield is_just_seeded


def _program(model: Callable[..., Any], arguments: FlatArguments, *, is_dynamic: bool) -> Any:
    flat, examples = _Flat(model, arguments), tuple(arguments.examples)
    with _watching_seeds() as was_seeded:
        program = (
            _traced(flat, examples, tuple(arguments.shapes)) if is_dynamic else _traced_for_most_sizes(flat, examples)
        )
        if was_seeded() and any(torch.Tag.nondeterministic_seeded in op.tags for op in _operators(program)):
            raise DispatchError(
                "export: the model draws from a generator that it has seeded, and a graph draws new numbers "
                "in every run. Draw them once, and keep them in a buffer."
            )
    if flat.changes:
        refuse_hidden_state(model, arguments, flat.changes, flat.registries)
    program = _with_known_operators(program)
    program.module_call_graph[0].signature.forward_arg_names = arguments.names
    program.example_inputs = None
    return program


def export(
    model: Callable[..., Any],
    args: tuple[object, ...],
    kwargs: Mapping[str, object] | None = None,
    *,
    dynamic_shapes: object = None,
) -> _core.Graph:
    """The graph of `model(*args, **kwargs)`. The arguments are those of `torch.export.export`.

    Its inputs are the tensors among the arguments, in their order, and its outputs those in the result. The
    parameters and buffers of a Module are copied under their own names, and tied ones under the first. The model
    is left as it was.
    """
    if not isinstance(args, tuple):
        raise ArgumentError(f"export: `args` is a tuple, such as (x,), not a {type(args).__name__}")
    if hasattr(dynamic_shapes, "dynamic_shapes"):  # A ShapesCollection, or AdditionalInputs.
        dynamic_shapes = dynamic_shapes.dynamic_shapes(model, args, kwargs)
    arguments = FlatArguments(model, args, kwargs or {}, dynamic_shapes)
    file = io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # Of PyTorch's use of itself.
            torch.export.save(_program(model, arguments, is_dynamic=dynamic_shapes is not None), file)
    except Error:
        raise
    except Exception as error:
        raise DispatchError(f"export: torch.export cannot follow the model: {error}") from error
    try:
        graph = _core.graph_from_bytes(file.getvalue())
    except Error as error:
        raise DispatchError(f"export: {str(error).partition(': ')[2]}") from None
    return graph if dynamic_shapes is not None else graph.with_example_sizes()
