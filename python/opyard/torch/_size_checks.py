"""Has PyTorch's graphs check the sizes that a fake kernel has only inferred.

Dynamo and torch.export are told that a size depends on data, and then that it equals its formula. So they
assert that in the graph, and reason with the formula. When AOTAutograd traces such a graph again it takes
most of those assertions for true, so there each result gets one that it cannot fold.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import sympy
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_leaves

import torch

from ._kernels import Args, Kwargs


@dataclass
class _Call:
    """One that is passing the Autograd key, and what its fake kernel has said of it."""

    their_op: Any
    is_traced: bool
    numbers: Callable[[Args, Kwargs], list[Any]] | None = None
    counts: Sequence[int] = ()


_call: ContextVar[_Call | None] = ContextVar("call", default=None)
_may_bind: ContextVar[bool] = ContextVar("may_bind", default=True)


@contextmanager
def _setting(variable: ContextVar[Any], value: object) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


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


def note_formulas(their_op: Any, numbers: Callable[[Args, Kwargs], list[Any]], counts: Sequence[int]) -> None:
    """`numbers` gives those of all the results' leaves from the arguments, and `counts` how many each has."""
    if (call := _call.get()) is not None and call.their_op is their_op:
        call.numbers, call.counts = numbers, counts


def _is_functionalizing() -> bool:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.FUNCTIONAL) is not None


def with_traced_checks(their_op: Any, run: Callable[[], Any], args: Args, kwargs: Kwargs) -> Any:
    """At the Autograd key, where the calls that a kernel makes are traced."""
    with _setting(_call, call := _Call(their_op, is_traced=get_proxy_mode() is not None)):
        results = run()
    # Only AOTAutograd functionalizes. Inductor traces its graph again, and must get no more nodes.
    if call.is_traced and call.numbers is not None and _is_functionalizing():
        numbers = iter(call.numbers(args, kwargs))
        for leaf, count in zip(tree_leaves(results), call.counts, strict=True):
            sizes = [next(numbers) for _ in range(count)]
            if sizes:
                torch.ops.aten._assert_tensor_metadata(leaf, sizes)
    return results
