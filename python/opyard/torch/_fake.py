"""The fake kernel of an offered operator, which is its Meta kernel.

A Meta kernel takes plain sizes. For symbolic ones it runs at many, and each size of a result gets the formula
that fits them all. That is no proof, so PyTorch's graph checks the real result against the formula.
"""

import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy
from torch._library.simple_registry import singleton as registry
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

import torch

from .. import _core
from .._errors import DispatchError
from .._ops import aten
from .._tensor import Tensor
from ._formulas import Formula, fit
from ._kernels import Args, Kwargs, OfferedCrossing, may_alias, tensors_in
from ._memory import THEIR_DTYPES, Memory, Theirs, our_dtype, our_geometry, reach
from ._probes import Axis, Point, Prober, Symbol
from ._size_checks import checked, note_formulas

# The first value to try for a size that depends on data.
SOME_SIZE = 48
# The form of a view, and of a result that is no tensor, which a graph could not check.
NO_FORMULA = object()


class FakeMemory(Memory):
    """Pairs PyTorch's fake and meta tensors with Meta tensors. `integer` makes a size into a plain one."""

    def __init__(self, integer: Callable[[Any], int]) -> None:
        super().__init__()
        self._integer = integer
        self.their_device = torch.device("cpu")

    def integer(self, theirs: Any) -> int:
        return self._integer(theirs)

    def device(self, device: Any) -> _core.Device:
        self.their_device = device
        return _core.Device("meta")

    def generator(self, theirs: Any) -> _core.Generator:
        return _core.Generator(0)

    def lend(self, theirs: Theirs) -> Tensor:
        sizes, strides = (tuple(map(self.integer, values)) for values in (theirs.shape, theirs.stride()))
        geometry = sizes, strides, self.integer(theirs.storage_offset())
        whole: Tensor = aten.empty(
            [reach(*geometry)], dtype=our_dtype(theirs.dtype), device=self.device(theirs.device)
        )
        return _core.make_view(whole, *geometry)

    def adopt(self, ours: Tensor) -> Theirs:
        """With the strides that CopyingMemory gives."""
        sizes, strides, _ = our_geometry(ours)
        return torch.empty_strided(
            sizes, strides, dtype=THEIR_DTYPES[ours.dtype], device=self.their_device
        ).clone()


class NewTensor(NamedTuple):
    dtype: Any
    device: Any
    ndim: int

    def make(self, env: Any, sizes: list[Any], order: list[int]) -> Theirs:
        strides, stride = [1] * self.ndim, 1
        for i in order:
            strides[i], stride = stride, stride * torch.sym_max(sizes[i], 1)
        return checked(
            env,
            sizes,
            lambda sizes: torch.empty_strided(sizes, strides, dtype=self.dtype, device=self.device),
        )


class GivenTensor(NamedTuple):
    place: int  # Among the tensors of the arguments.


class Probe(NamedTuple):
    """One run of the Meta kernel."""

    given: list[int]  # The values of the call's symbolic sizes.
    form: tuple[Any, list[object]]  # The tree of the results, and for each leaf all that must not vary.
    numbers: list[int]  # The sizes of the new tensors.
    strides: list[tuple[int, ...]]  # Of each leaf. Empty but for a new tensor.
    sizes: list[tuple[int, ...]]  # Likewise.


@dataclass
class Shapes:
    """How the results of a call follow from its symbolic sizes, wherever the `conditions` hold."""

    form: tuple[Any, list[object]]
    formulas: list[Formula]  # For each of a probe's numbers.
    orders: list[list[int]]  # For each leaf its dimensions, from the innermost.
    conditions: list[Any]


def _order(sizes: Sequence[Sequence[int]], strides: Sequence[Sequence[int]]) -> list[int] | None:
    """The one order of dimensions that gives all these dense tensors their strides."""
    filled = [pair for pair in zip(sizes, strides, strict=True) if 0 not in pair[0]]
    size, stride = min(filled, key=lambda pair: pair[0].count(1), default=(sizes[0], strides[0]))
    order = sorted(range(len(size)), key=lambda i: (stride[i], size[i], -i))
    for size, stride in filled:
        steps = [stride[i] for i in order if size[i] != 1]
        if steps != sorted(steps):
            return None
    return order


class SymbolicCall:
    def __init__(self, op: _core.Operator, their_op: Any, args: Args, kwargs: Kwargs) -> None:
        self._op, self._their_op, self._args, self._kwargs = op, their_op, args, kwargs
        self._tensors = tensors_in((args, kwargs))
        sizes = _sizes_in(args, kwargs)
        steps = [step for x in self._tensors for step in (*x.stride(), x.storage_offset())]
        # By their expressions: each symbolic size's place among `sizes`, and all that is symbolic.
        self._places = {x.node.expr: i for i, x in enumerate(sizes) if _is_symbolic(x)}
        self._all = {x.node.expr: x for x in sizes + steps if _is_symbolic(x)}

    def is_symbolic(self) -> bool:
        return bool(self._all)

    def results(self) -> tuple[Any] | None:
        """What the operator returns, as the only item. None if no formulas fit."""
        env = next(iter(self._all.values())).node.shape_env
        known = _known_shapes.setdefault(env, {})
        if (key := self._key()) not in known:
            known[key] = self._find_shapes(env)
        if (shapes := known[key]) is None:
            return None
        for condition in shapes.conditions:
            env.guard_or_defer_runtime_assert(condition, f"{self._their_op.name()} needs {condition}")
        places = list(self._places.values())

        def numbers(args: Args, kwargs: Kwargs) -> list[Any]:
            sizes = _sizes_in(args, kwargs)
            return [formula([sizes[place] for place in places]) for formula in shapes.formulas]

        tree, forms = shapes.form
        note_formulas(self._their_op, numbers, [len(order) for order in shapes.orders])
        left = iter(numbers(self._args, self._kwargs))
        leaves = []
        for form, order in zip(forms, shapes.orders, strict=True):
            if isinstance(form, NewTensor):
                leaves.append(form.make(env, [next(left) for _ in order], order))
            elif isinstance(form, GivenTensor):
                leaves.append(self._tensors[form.place])
            else:
                leaves.append(None)
        return (tree_unflatten(leaves, tree),)

    def _key(self) -> Hashable:
        def described(x: object) -> str:
            if isinstance(x, torch.Tensor):
                first = next(i for i, other in enumerate(self._tensors) if other is x)
                return repr((first, x.shape, x.stride(), x.storage_offset(), x.dtype, x.device))
            return repr(x)

        leaves, tree = tree_flatten((self._args, self._kwargs))
        return self._their_op, str(tree), *map(described, leaves)

    def _find_shapes(self, env: Any) -> Shapes | None:
        symbols = sorted({symbol for size in self._all for symbol in size.free_symbols}, key=str)
        if not all(symbol.is_integer for symbol in symbols):
            return None
        start, bounds = {}, {}
        for symbol in symbols:
            start[symbol], bounds[symbol] = _start_and_bounds(env, symbol)
        if (first := self._probe(start)) is None or NO_FORMULA in first.form[1]:
            return None
        prober = Prober(self._probe, start, bounds)

        def attempt(axes: list[Axis[Probe]]) -> Shapes | None:
            probes = [first, *(probe for axis in axes for probe in axis.outcomes.values())]
            moving = {symbol for axis in axes for symbol in axis.steps}
            fixed = [symbol for symbol in symbols if symbol not in moving]
            if not axes or any(map(free_unbacked_symbols, fixed)):
                return None
            conditions = [sympy.Eq(symbol, start[symbol]) for symbol in fixed]
            conditions += [condition for axis in axes for condition in _ties(axis, start)]
            # A negative number often has a meaning of its own, which no probe has seen.
            conditions += [size >= 0 for size in self._places if size in moving]
            return self._fit(probes + prober.jointly(axes), conditions)

        axes = prober.axes()
        if shapes := attempt(axes):
            return shapes
        kept: list[Axis[Probe]] = []  # As many as can stay dynamic.
        for axis in axes:
            if found := attempt([*kept, axis]):
                shapes = found
                kept.append(axis)
        return shapes

    def _fit(self, probes: list[Probe], conditions: list[Any]) -> Shapes | None:
        if any(probe.form != probes[0].form for probe in probes):
            return None
        rows = [probe.given for probe in probes]
        formulas, orders = [], []
        for column in zip(*(probe.numbers for probe in probes), strict=True):
            if (formula := fit(rows, column)) is None:
                return None
            formulas.append(formula)
        for i in range(len(probes[0].sizes)):
            if (order := _order([p.sizes[i] for p in probes], [p.strides[i] for p in probes])) is None:
                return None
            orders.append(order)
        return Shapes(probes[0].form, formulas, orders, conditions)

    def _probe(self, point: Point) -> Probe | None:
        values = {size: _value_at(point, size) for size in self._all}
        memory = FakeMemory(lambda x: values[x.node.expr] if _is_symbolic(x) else int(x))
        crossing = OfferedCrossing(memory, self._their_op)
        try:
            results = self._op(*crossing.ours(self._args), **crossing.ours(self._kwargs))
        except Exception:  # A kernel in Python may refuse sizes with any class.
            return None
        probe = Probe([values[size] for size in self._places], (tree_flatten(results)[1], []), [], [], [])
        returns = self._their_op._schema.returns
        for i, declared in enumerate(returns):
            for leaf in tree_leaves(results[i] if len(returns) > 1 else results):
                form = self._form_of(leaf, crossing, memory, may_alias(declared))
                sizes = leaf.shape if isinstance(form, NewTensor) else ()
                strides = () if not sizes else leaf.strides if leaf.is_contiguous() else None
                probe.form[1].append(form)
                probe.numbers.extend(sizes)
                probe.sizes.append(sizes)
                probe.strides.append(memory.adopt(leaf).stride() if strides is None else strides)
        return probe

    def _form_of(self, leaf: Any, crossing: OfferedCrossing, memory: FakeMemory, shares: bool) -> object:
        if not isinstance(leaf, Tensor):
            return None if leaf is None else NO_FORMULA
        for theirs, ours in crossing.pairs if shares else ():
            if ours.is_same(leaf):
                return GivenTensor(next(i for i, x in enumerate(self._tensors) if x is theirs))
            if _core.shares_storage(ours, leaf):
                return NO_FORMULA
        return NewTensor(THEIR_DTYPES[leaf.dtype], memory.their_device, leaf.ndim)


# For each ShapeEnv. One compilation runs the fake kernel of a call many times.
_known_shapes: weakref.WeakKeyDictionary[Any, dict[Hashable, Shapes | None]] = weakref.WeakKeyDictionary()


def _is_symbolic(x: Any) -> bool:
    return isinstance(x, torch.SymInt) and not x.node.expr.is_number


def _sizes_in(args: Args, kwargs: Kwargs) -> list[Any]:
    """Those of the tensors, and the other arguments."""
    leaves = tree_leaves((args, kwargs))
    return [size for x in leaves for size in (x.shape if isinstance(x, torch.Tensor) else [x])]


def _value_at(point: Point, size: Any) -> int:
    if size in point:
        return point[size]
    return int(size.xreplace({symbol: sympy.Integer(value) for symbol, value in point.items()}))


def _start_and_bounds(env: Any, symbol: Symbol) -> tuple[int, tuple[int, int]]:
    """As PyTorch does, this leaves out the sizes 0 and 1."""
    known = env.var_to_range[symbol]
    least, most = int(max(known.lower, 2)), int(min(known.upper, 1 << 40))
    start = int(env.backed_var_to_val.get(symbol, min(max(SOME_SIZE, least), most)))
    return start, (start, start) if start < 0 else (min(least, start), max(most, start))


def _ties(axis: Axis[Probe], start: Point) -> list[Any]:
    (first, first_step), *others = axis.steps.items()
    return [
        sympy.Eq(first_step * symbol, step * first + first_step * start[symbol] - step * start[first])
        for symbol, step in others
    ]


def fake_kernel(op: _core.Operator, their_op: Any, /, *args: object, **kwargs: object) -> Any:
    call = SymbolicCall(op, their_op, args, kwargs)
    has_results = bool(their_op._schema.returns)
    if call.is_symbolic():
        if not has_results:
            return None
        if found := call.results():
            return found[0]
    # `int` makes PyTorch compile for this size alone.
    crossing = OfferedCrossing(FakeMemory(int), their_op)
    try:
        return crossing.results(op(*crossing.ours(args), **crossing.ours(kwargs)))
    except DispatchError as error:
        if not has_results:
            return None
        error.add_note(f'torch.library.register_fake("{their_op.name()}") can give PyTorch the shapes.')
        raise


def call_registered(their_op: Any, args: Args, kwargs: Kwargs) -> Any:
    """The user's fake kernel if there is one, and otherwise ours."""
    return registry.find(their_op.name()).fake_impl.kernel(*args, **kwargs)
