"""Finds the formula that gives a column of integers from other columns."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import torch

Column: TypeAlias = Sequence[int]
# Of a row with a number for each column. The numbers may be symbolic.
Formula: TypeAlias = Callable[[Sequence[Any]], Any]

DIVISORS = (*range(1, 65), *(1 << power for power in range(7, 21)))
MAX_TERMS = 64


def _product(indices: Sequence[int]) -> Formula:
    return lambda row: reduce(operator.mul, (row[i] for i in indices))


def _products(count: int, most_factors: int) -> list[Formula]:
    """The simplest first. A column may be squared."""
    squares = ((i, i) for i in range(count))
    sets = (s for size in range(1, most_factors + 1) for s in itertools.combinations(range(count), size))
    return [_product(indices) for indices in (*itertools.islice(sets, MAX_TERMS), *squares)]


def _paired(function: Callable[[Any, Any], Any], first: Formula, second: int) -> Formula:
    return lambda row: function(first(row), row[second])


def _pairs(count: int, *functions: Callable[[Any, Any], Any]) -> list[Formula]:
    pairs = itertools.combinations(range(count), 2)
    return [_paired(function, _product([i]), j) for i, j in pairs for function in functions]


def _stepped(term: Formula, xs: Column, ys: Column) -> Formula | None:
    """`step * ((slope * term + shift) // divisor) + rest`, of which a straight line is the simplest case."""
    (low, low_y), (high, high_y) = min(zip(xs, ys, strict=True)), max(zip(xs, ys, strict=True))
    if low == high:
        return None
    step = math.gcd(*(y - low_y for y in ys))
    rise = Fraction(high_y - low_y, high - low)
    if rise.denominator == 1 and all(y - low_y == rise * (x - low) for x, y in zip(xs, ys, strict=True)):
        return lambda row: int(rise) * term(row) + (low_y - int(rise) * low)
    rest = low_y % step
    for divisor in DIVISORS[1:]:
        slope = round(rise * divisor / step)
        if slope == 0 or math.gcd(slope, divisor) != 1:
            continue
        gaps = [divisor * (y // step) - slope * x for x, y in zip(xs, ys, strict=True)]
        shifts = range(max(gaps), min(gaps) + divisor)
        # Where the rows leave a choice, only rounding down or up is likely.
        likely = shifts if len(shifts) == 1 else [s for s in shifts if s % divisor in (0, divisor - 1)]
        if likely:
            shift = likely[0]
            return lambda row: step * ((slope * term(row) + shift) // divisor) + rest
    return None


def _linear(terms: list[Formula], rows: Sequence[Column], ys: Column) -> Formula | None:
    """A sum of whole multiples of the terms, by Gaussian elimination."""
    terms = [lambda _: 1, *terms]
    solved: dict[int, list[Fraction]] = {}
    for row, y in zip(rows, ys, strict=True):
        equation = [*(Fraction(term(row)) for term in terms), Fraction(y)]
        for i, known in solved.items():
            equation = _without(equation, known, i)
        pivot = next((i for i, value in enumerate(equation) if value), None)
        if pivot == len(terms):
            return None
        if pivot is not None:
            equation = [value / equation[pivot] for value in equation]
            solved = {i: _without(known, equation, pivot) for i, known in solved.items()} | {pivot: equation}
    weights = {i: known[-1] for i, known in solved.items() if known[-1]}
    if 2 * len(weights) > len(rows) or any(weight.denominator != 1 for weight in weights.values()):
        return None
    return lambda row: sum(int(weight) * terms[i](row) for i, weight in weights.items())


def _without(equation: list[Fraction], known: list[Fraction], pivot: int) -> list[Fraction]:
    factor = equation[pivot]
    return [a - factor * b for a, b in zip(equation, known, strict=True)] if factor else equation


def _candidates(rows: Sequence[Column], ys: Column) -> Iterator[Formula | None]:
    count, least, most = len(rows[0]), min(ys), max(ys)
    yield lambda _: least
    yield from (_product([i]) for i in range(count))
    for term in _products(count, 5):
        yield _stepped(term, [term(row) for row in rows], ys)
    for i in range(count):
        yield lambda row, i=i: torch.sym_min(row[i], most)  # type: ignore[misc]
        yield lambda row, i=i: torch.sym_max(row[i], least)  # type: ignore[misc]
    yield _linear([_product([i]) for i in range(count)], rows, ys)
    yield from _pairs(count, torch.sym_min, torch.sym_max)
    for product, i in itertools.product(_products(count, 3), range(count)):
        yield _paired(operator.floordiv, product, i)
    for term in _pairs(count, operator.sub, operator.add):
        yield _stepped(term, [term(row) for row in rows], ys)
    yield _linear(_products(count, 3), rows, ys)


def gives(row: Column, formula: Formula, y: int) -> bool:
    try:
        return bool(formula(row) == y)
    except ZeroDivisionError:
        return False


def fit(rows: Sequence[Column], ys: Column) -> Formula | None:
    """The simplest formula that gives each of `ys` from its row. That does not prove it for other rows."""
    varying = [i for i, column in enumerate(zip(*rows, strict=True)) if len(set(column)) > 1]
    rows = [[row[i] for i in varying] for row in rows]
    for formula in _candidates(rows, ys):
        if formula is not None and all(gives(row, formula, y) for row, y in zip(rows, ys, strict=True)):
            return lambda row: formula([row[i] for i in varying])
    return None
