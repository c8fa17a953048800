"""The fake kernel of an offered operator, which is its Meta kernel.

A Meta kernel takes plain sizes. For symbolic ones it runs at many, and each size of a result gets the formula
that fits them all. That is no proof, so torch.compile asks the Meta kernel again at each new size, and any
graph checks the real result against the formula.
"""

import weakref
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import sympy
from torch._library.simple_registry import singleton as registry
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only, tree_unflatten

import torch

from .. import _core
from .._errors import DispatchError
from .._ops import aten
from .._tensor import Tensor
from ._crossing import Crossing
from ._formulas import Formula, fit, gives
from ._kernels import Args, Kwargs, OfferedCrossing, may_alias, tensors_in
from ._memory import THEIR_DTYPES, Memory, Theirs, our_dtype, our_geometry, reach, their_geometry
from ._probes import Axis, Point, Prober, Symbol
from ._size_checks import checked, guard_compilation, note_formulas

# The first value to try for a size that depends on data.
SOME_SIZE = 48
# The form of a view, and of a result that is no tensor, which a graph could not check.
NO_FORMULA = object()


def _meta_tensor(dtype: _core.DType, sizes: tuple[int, ...], strides: tuple[int, ...], offset: int) -> Tensor:
    whole: Tensor = aten.empty([reach(sizes, strides, offset)], dtype=dtype, device="meta")
    return _core.make_view(whole, sizes, strides, offset)


def _clone_of(ours: Tensor, device: Any) -> Theirs:
    """With no data, and the strides that CopyingMemory gives."""
    sizes, strides, _ = our_geometry(ours)
    return torch.empty_strided(sizes, strides, dtype=THEIR_DTYPES[ours.dtype], device=device).clone()


class FakeMemory(Memory):
    """Pairs PyTorch's fake and meta tensors with Meta tensors. That fixes any symbolic size."""

    def __init__(self) -> None:
        super().__init__()
        self.their_device = torch.device("cpu")

    def device(self, device: Any) -> _core.Device:
        self.their_device = device
        return _core.Device("meta")

    def generator(self, theirs: Any) -> _core.Generator:
        return _core.Generator(0)

    def lend(self, theirs: Theirs) -> Tensor:
        self.device(theirs.device)
        return _meta_tensor(our_dtype(theirs.dtype), *their_geometry(theirs))

    def adopt(self, ours: Tensor) -> Theirs:
        return _clone_of(ours, self.their_device)


@dataclass(eq=False)
class SymbolicTensor:
    """Each number is an int or an expression of SymPy's."""

    dtype: _core.DType
    sizes: list[Any]
    strides: list[Any]
    offset: Any

    def at(self, values: dict[Any, int]) -> Tensor:
        sizes, strides = (tuple(values.get(x, x) for x in numbers) for numbers in (self.sizes, self.strides))
        return _meta_tensor(self.dtype, sizes, strides, values.get(self.offset, self.offset))


class SymbolicMemory(FakeMemory):
    """Describes the arguments of a call, and leaves their sizes symbolic."""

    def __init__(self) -> None:
        super().__init__()
        self.expressions: set[Any] = set()

    def integer(self, theirs: Any) -> Any:
        if not _is_symbolic(theirs):
            return int(theirs)
        self.expressions.add(theirs.node.expr)
        return theirs.node.expr

    def lend(self, theirs: Theirs) -> Any:
        self.device(theirs.device)
        sizes, strides = (list(map(self.integer, numbers)) for numbers in (theirs.shape, theirs.stride()))
        return SymbolicTensor(our_dtype(theirs.dtype), sizes, strides, self.integer(theirs.storage_offset()))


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

    def fits(self, probe: Probe | None) -> bool:
        return (
            probe is not None
            and probe.form == self.form
            and all(map(partial(gives, probe.given), self.formulas, probe.numbers))
            and all(map(_has_order, probe.sizes, probe.strides, self.orders))
        )


def _has_order(sizes: Sequence[int], strides: Sequence[int], order: list[int]) -> bool:
    steps = [strides[i] for i in order if sizes[i] != 1]
    return 0 in sizes or steps == sorted(steps)


def _order(sizes: Sequence[Sequence[int]], strides: Sequence[Sequence[int]]) -> list[int] | None:
    """The one order of dimensions that gives all these dense tensors their strides."""
    pairs = list(zip(sizes, strides, strict=True))
    size, stride = min(pairs, key=lambda pair: (0 in pair[0], pair[0].count(1)))
    order = sorted(range(len(size)), key=lambda i: (stride[i], size[i], -i))
    return order if all(_has_order(*pair, order) for pair in pairs) else None


class MetaCall:
    """Runs the Meta kernel at any values of a call's symbols. A guard keeps it, so it has no fake tensor."""

    def __init__(
        self, op: _core.Operator, their_op: Any, args: Args, kwargs: Kwargs, given: list[Any]
    ) -> None:
        memory = SymbolicMemory()
        self._arguments = Crossing(memory, keeps_identity=True).ours([args, kwargs])
        self._tensors = [x for x in tree_leaves(self._arguments) if isinstance(x, SymbolicTensor)]
        self._expressions, self._device = memory.expressions, memory.their_device
        self._op, self._given = op, given
        self._may_alias = list(map(may_alias, their_op._schema.returns))
        self.symbols = sorted({symbol for x in self._expressions for symbol in x.free_symbols}, key=str)

    def probe(self, point: Point) -> Probe | None:
        """None if the kernel refuses."""
        try:
            values = {x: _value_at(point, x) for x in self._expressions}
            tensors = {x: x.at(values) for x in self._tensors}
            args, kwargs = tree_map_only(
                (SymbolicTensor, sympy.Expr), (values | tensors).get, self._arguments
            )
            results = self._op(*args, **kwargs)
        except Exception:  # A kernel in Python may refuse sizes with any class.
            return None
        probe = Probe([values[x] for x in self._given], (tree_flatten(results)[1], []), [], [], [])
        for i, shares in enumerate(self._may_alias):
            for leaf in tree_leaves(results[i] if len(self._may_alias) > 1 else results):
                form = self._form_of(leaf, [tensors[x] for x in self._tensors] if shares else [])
                sizes = leaf.shape if isinstance(form, NewTensor) else ()
                probe.form[1].append(form)
                probe.numbers.extend(sizes)
                probe.sizes.append(sizes)
                probe.strides.append(_their_strides(leaf) if sizes else ())
        return probe

    def _form_of(self, leaf: Any, tensors: list[Tensor]) -> object:
        if not isinstance(leaf, Tensor):
            return None if leaf is None else NO_FORMULA
        for place, given in enumerate(tensors):
            if given.is_same(leaf):
                return GivenTensor(place)
            if _core.shares_storage(given, leaf):
                return NO_FORMULA
        return NewTensor(THEIR_DTYPES[leaf.dtype], self._device, leaf.ndim)


def _their_strides(result: Tensor) -> tuple[int, ...]:
    if result.is_contiguous():
        return result.strides
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        return tuple(_clone_of(result, "meta").stride())


class SymbolicCall:
    def __init__(self, op: _core.Operator, their_op: Any, args: Args, kwargs: Kwargs) -> None:
        self._op, self._their_op, self._args, self._kwargs = op, their_op, args, kwargs
        self._tensors = tensors_in((args, kwargs))
        sizes = _sizes_in(args, kwargs)
        steps = [step for x in self._tensors for step in (*x.stride(), x.storage_offset())]
        # By its expression, each symbolic size's place among `sizes`.
        self._places = {x.node.expr: i for i, x in enumerate(sizes) if _is_symbolic(x)}
        self._env = next((x.node.shape_env for x in sizes + steps if _is_symbolic(x)), None)

    def is_symbolic(self) -> bool:
        return self._env is not None

    def results(self) -> tuple[Any] | None:
        """What the operator returns, as the only item. None if no formulas fit."""
        env: Any = self._env
        known = _known_shapes.setdefault(env, {})
        if (key := self._key()) not in known:
            call = MetaCall(self._op, self._their_op, self._args, self._kwargs, list(self._places))
            known[key] = found = self._find_shapes(env, call)
            if found is not None:
                name = self._their_op.name()
                guard_compilation(env, name, call.symbols, lambda point: found.fits(call.probe(point)))
        if (shapes := known[key]) is None:
            return None
        for condition in shapes.conditions:
            env.guard_or_defer_runtime_assert(condition, f"{self._their_op.name()} needs {condition}")
        places = list(self._places.values())

        def numbers(args: Args, kwargs: Kwargs) -> list[Any]:
            sizes = _sizes_in(args, kwargs)
            return [formula([sizes[place] for place in places]) for formula in shapes.formulas]

        tree, forms = shapes.form
        note_formulas(self._their_op, numbers, [x.ndim if isinstance(x, NewTensor) else None for x in forms])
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

    def _find_shapes(self, env: Any, call: MetaCall) -> Shapes | None:
        symbols = call.symbols
        if not all(symbol.is_integer for symbol in symbols):
            return None
        start, bounds = {}, {}
        for symbol in symbols:
            start[symbol], bounds[symbol] = _start_and_bounds(env, symbol)
        if (first := call.probe(start)) is None or NO_FORMULA in first.form[1]:
            return None
        prober = Prober(call.probe, start, bounds)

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
    crossing = OfferedCrossing(FakeMemory(), their_op)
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
