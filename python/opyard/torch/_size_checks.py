"""Has PyTorch's graphs check the sizes that a fake kernel has only inferred.

torch.compile gets a guard, and compiles anew where the Meta kernel departs from the inference. No guard can
serve an exported program or a size that depends on data, so the graphs have assertions too. Those also put
the formulas into the keys of PyTorch's caches.

Dynamo and torch.export are told that a size depends on data, and then that it equals its formula. So they
assert that in the graph, and reason with the formula. When AOTAutograd traces such a graph again it takes
most of those assertions for true. So there, and in an exported program, each result gets one that cannot be
folded, and that covers its dtype and number of dimensions too.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import sympy
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

import torch

from ._kernels import Args, Kwargs
from ._probes import Point, Symbol

# How many of the latest sizes a guard knows without asking.
REMEMBERED_SIZES = 4096


@dataclass
class _Call:
    """One that is passing the key Autograd or PreDispatch, and what its fake kernel has said of it."""

    their_op: Any
    is_traced: bool
    numbers: Callable[[Args, Kwargs], list[Any]] | None = None
    ndims: Sequence[int | None] = ()


_call: ContextVar[_Call | None] = ContextVar("call", default=None)
_may_bind: ContextVar[bool] = ContextVar("may_bind", default=True)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def guard_compilation(env: Any, name: str, symbols: list[Symbol], holds: Callable[[Point], bool]) -> None:
    """Has the graph that torch.compile is making, if any, run only at values for which it `holds`."""
    from torch._dynamo import guards, source, symbolic_convert  # Slow to import.

    translator = getattr(symbolic_convert.tls, "current_tx", None)
    if translator is None or (output := translator.output).shape_env is not env:
        return
    # These save their guards, and a function cannot be saved.
    if output.export or output.package is not None or torch.compiler.is_exporting():
        return
    if not all(symbol in env.backed_var_to_val and env.var_to_sources.get(symbol) for symbol in symbols):
        return
    sources = [env.var_to_sources[symbol][0] for symbol in symbols]

    @lru_cache(REMEMBERED_SIZES)
    def check(*values: int) -> bool:
        return holds(dict(zip(symbols, values, strict=True)))

    def meta_kernel_agrees(builder: Any, _guard: Any) -> None:
        try:
            for one in sources:
                builder.get(one)
        except Exception:  # It does not come from the frame, as a random number does not.
            return
        values = ", ".join(one.name for one in sources)
        builder.add_python_lambda_leaf_guard_to_root(
            [f"___opyard_check({values})"],
            [f"the Meta kernel of {name} gives the inferred results at ({values})"],
            {**guards._get_closure_vars(), "___opyard_check": check},
        )

    output.guards.add(source.ShapeEnvSource().make_guard(meta_kernel_agrees))


def inside_effect() -> Any:
    """For an operator with an effect and several results, in which Inductor fails to find a new symbol."""
    call = _call.get()
    return _setting(_may_bind, call is not None and not call.is_traced)


def checked(env: Any, expected: list[Any], make: Callable[[list[Any]], Any]) -> Any:
    """`make(expected)`, for the result of a fake kernel. The graph compares the real one's sizes."""
    if not _may_bind.get():
        return make(expected)
    unknowns = [env.create_unbacked_symint() for _ in expected]
    symbols = [unknown.node.expr for unknown in unknowns]
    env.ignorable_fresh_unbacked_symbols += symbols  # Another operator's fake kernel may drop this result.
    for unknown in unknowns:
        torch._check(unknown >= 0)
    result = make(unknowns)  # While they are still symbols, which is how PyTorch finds them in it.
    for unknown, symbol, number in zip(unknowns, symbols, expected, strict=True):
        torch._check(unknown == number)
        formula = number.node.expr if isinstance(number, torch.SymInt) else sympy.Integer(number)
        if not free_unbacked_symbols(formula):
            env._set_replacement(symbol, formula, "opyard")
            # The graph would assert this range too, which is that for sizes from 2. An exported one takes 1.
            env.var_to_range[symbol] = env._default_unspecified_value_range()
    return result


def note_formulas(
    their_op: Any, numbers: Callable[[Args, Kwargs], list[Any]], ndims: Sequence[int | None]
) -> None:
    """`numbers` gives the sizes of all new tensors. `ndims` has None for the other leaves of the results."""
    if (call := _call.get()) is not None and call.their_op is their_op:
        call.numbers, call.ndims = numbers, ndims


def _is_functionalizing() -> bool:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL) is not None


def _run_and_check(call: _Call, run: Callable[[], Any], args: Args, kwargs: Kwargs, *, asserts: bool) -> Any:
    with _setting(_call, call):
        results = run()
    if call.numbers is None:
        return results
    note_formulas(call.their_op, call.numbers, call.ndims)  # For the same call at a higher key.
    if asserts:
        numbers = iter(call.numbers(args, kwargs))
        for leaf, ndim in zip(tree_leaves(results), call.ndims, strict=True):
            if ndim is not None:
                sizes = [next(numbers) for _ in range(ndim)]
                torch.ops.aten._assert_tensor_metadata(leaf, sizes, dtype=leaf.dtype)
    return results


def with_traced_checks(their_op: Any, run: Callable[[], Any], args: Args, kwargs: Kwargs) -> Any:
    """At the Autograd key, where the calls that a kernel makes are traced."""
    call = _Call(their_op, is_traced=get_proxy_mode() is not None)
    # Only AOTAutograd functionalizes. Inductor traces its graph again, and must get no more nodes.
    return _run_and_check(call, run, args, kwargs, asserts=call.is_traced and _is_functionalizing())


def check_in_exports(their_op: Any) -> None:
    """torch.export traces at the key PreDispatch, above any kernel. So this wraps PyTorch's own handler."""
    get_handler = their_op._get_dispatch

    def checking(handler: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        run, asserts = partial(handler, *args, **kwargs), torch.compiler.is_exporting()
        return _run_and_check(_Call(their_op, is_traced=False), run, args, kwargs, asserts=asserts)

    def get_checking_handler(key: Any) -> Any:
        handler = get_handler(key)
        is_tracer = key == torch._C.DispatchKey.PreDispatch and callable(handler)
        return partial(checking, handler) if is_tracer else handler

    their_op._get_dispatch = get_checking_handler
