"""A PyTorch model as an opyard graph, by way of `torch.export` and the reader of .pt2 files."""

import contextlib
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch.utils._pytree import tree_is_leaf, tree_leaves

import torch

from .. import _core
from .._errors import ArgumentError, DispatchError, Error
from ._decompose import decompose_missing
from ._export_check import Trials, check_export
from ._flat_arguments import FlatArguments
from ._model_state import REGISTRIES, ModelState
from ._value_reads import ValueReads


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


class _WithoutData(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """`torch.export` loses track of a tensor at `.data`."""

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        if getattr(func, "__self__", None) is not torch._C.TensorBase.data:
            return func(*args, **kwargs or {})
        if func.__name__ == "__get__":
            return args[0].detach()
        raise ArgumentError(
            "export: the model assigns to a tensor's `data`, which a graph cannot. Use `copy_`."
        )


class _Flat(torch.nn.Module):  # type: ignore[misc]
    """Calls the model on a list of inputs. It has the model's own parameters, buffers and parts."""

    def __init__(
        self, model: Callable[..., Any], arguments: FlatArguments, reads: ValueReads | None = None
    ) -> None:
        super().__init__()
        owner = getattr(model, "__self__", model)
        if isinstance(owner, torch.nn.Module):
            self.__dict__.update(
                {name: vars(owner)[name] for name in (*REGISTRIES, "_non_persistent_buffers_set")}
            )
        # PyTorch would look into an attribute that held them.
        self._parts: Callable[[], tuple[Any, ...]] = lambda: (model, arguments, reads)

    def eager(self, *inputs: Any, reads: ValueReads | None = None) -> Any:
        model, arguments, _ = self._parts()
        with _WithoutData(), reads or contextlib.nullcontext():
            return _plain(arguments.call(model, inputs))

    def call(self, *inputs: Any) -> Any:
        return self.eager(*inputs, reads=self._parts()[2])

    def forward(self, *flat_args: Any) -> Any:
        with ModelState(self._parts()[0]) as state:
            try:
                return self.call(*flat_args)
            finally:
                # PyTorch has yet to see which buffers were replaced, and then puts them back itself.
                state.restore(keeping={id(module._buffers) for module in self.modules()})


def _graph(
    model: Callable[..., Any], flat: _Flat, arguments: FlatArguments, shapes: Sequence[Any]
) -> _core.Graph:
    # PyTorch prints all of a graph that it could not finish.
    with torch.random.fork_rng(devices=[]), contextlib.redirect_stderr(io.StringIO()):
        program = torch.export.export(
            flat, tuple(arguments.examples), dynamic_shapes=(tuple(shapes),) if shapes else None
        )
    check_export(model, flat.eager, program.module(check_guards=False), arguments.examples)
    decompose_missing(program)
    program.module_call_graph[0].signature.forward_arg_names = arguments.names
    program.example_inputs = None
    file = io.BytesIO()
    torch.export.save(program, file)
    return _core.graph_from_bytes(file.getvalue())


def _graph_for_shapes(
    model: Callable[..., Any], arguments: FlatArguments, shapes: Sequence[Any]
) -> _core.Graph:
    """Values that the model reads stay symbols if PyTorch can follow that, and else are the example's."""
    try:
        return _graph(model, _Flat(model, arguments), arguments, shapes)
    except Error:
        raise
    except Exception:
        reads = ValueReads()
        flat = _Flat(model, arguments, reads)
        Trials(model).results(flat.call, [arguments.examples])
        if not reads.values:
            raise
    return _graph(model, flat, arguments, shapes)


def _graph_for_example(model: Callable[..., Any], arguments: FlatArguments) -> _core.Graph:
    """With symbols for its sizes, `with_any_sizes` knows which are right. Not every model allows that."""
    with contextlib.suppress(Exception):
        automatic = [[torch.export.Dim.AUTO] * example.dim() for example in arguments.examples]
        return _graph_for_shapes(model, arguments, automatic).with_example_sizes()
    return _graph_for_shapes(model, arguments, ())


def export(
    model: Callable[..., Any],
    args: tuple[object, ...],
    kwargs: Mapping[str, object] | None = None,
    *,
    dynamic_shapes: object = None,
) -> _core.Graph:
    """The graph of `model(*args, **kwargs)`. The arguments are those of `torch.export.export`.

    Its inputs are the tensors among the arguments, in their order, and its outputs those in the result. The
    parameters and buffers of a Module are copied under their own names, and tied ones under the first.
    The model is left as it was.
    """
    if not isinstance(args, tuple):
        raise ArgumentError(f"export: `args` is a tuple, such as (x,), not a {type(args).__name__}")
    if hasattr(dynamic_shapes, "dynamic_shapes"):  # A ShapesCollection, or AdditionalInputs.
        dynamic_shapes = dynamic_shapes.dynamic_shapes(model, args, kwargs)
    arguments = FlatArguments(model, args, kwargs or {}, dynamic_shapes)
    try:
        with warnings.catch_warnings():
            # These are about steps that the caller did not take.
            warnings.filterwarnings("ignore", module=r"torch\.|copyreg")
            if dynamic_shapes is None:
                return _graph_for_example(model, arguments)
            return _graph_for_shapes(model, arguments, arguments.shapes)
    except (ArgumentError, DispatchError):
        raise
    except Error as error:
        raise DispatchError(f"export: {str(error).removeprefix('the bytes of a graph: ')}") from None
    except Exception as error:
        raise DispatchError(f"export: torch.export cannot follow the model: {error}") from error
