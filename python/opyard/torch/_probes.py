"""Chooses the sizes at which to run a Meta kernel, to learn how its results depend on them."""

import itertools
import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeAlias, TypeVar

Symbol: TypeAlias = Any  # Of SymPy's.
Point: TypeAlias = Mapping[Symbol, int]
Outcome = TypeVar("Outcome")

NEAR = (*range(1, 17), -1, -2, -3)
LARGEST = 1 << 26
# A kernel that is not only about shapes takes longer with size, and gets no larger one after this long.
PATIENCE_SECONDS = 0.02


@dataclass
class Axis(Generic[Outcome]):
    """Symbols that the kernel takes only if they move together, each by multiples of its step."""

    steps: dict[Symbol, int]
    outcomes: dict[int, Outcome] = field(default_factory=dict)  # By the number of steps.


class Prober(Generic[Outcome]):
    """`run` gives None where the kernel refuses. `start` is a point that it takes."""

    def __init__(
        self, run: Callable[[Point], Outcome | None], start: Point, bounds: Mapping[Symbol, tuple[int, int]]
    ) -> None:
        self._run, self._start, self._bounds = run, start, bounds

    def axes(self) -> list[Axis[Outcome]]:
        """A symbol that is on none has only its value at the start."""
        found: list[Axis[Outcome]] = []
        left = list(self._start)
        for group in self._groups(left):
            if not all(symbol in left for symbol in group):
                continue
            unit = math.gcd(*(self._start[symbol] for symbol in group)) or 1
            in_proportion = {symbol: self._start[symbol] // unit or 1 for symbol in group}
            for steps in in_proportion, dict.fromkeys(group, 1):
                # One other point may be a chance, such as a size of 1 that is broadcast.
                counts = {1, 2, -1, -2, unit, 2 * unit, -unit // 2}
                if sum(self._at([(steps, count)]) is not None for count in counts) > 1:
                    found.append(self._explored(steps, unit))
                    left[:] = (symbol for symbol in left if symbol not in group)
                    break
        return found

    def jointly(self, axes: Sequence[Axis[Outcome]]) -> list[Outcome]:
        """At points that are off the start on all these axes at once."""
        if len(axes) < 2:
            return []
        chance = random.Random(0)
        counts = [sorted(axis.outcomes, key=abs)[:24] for axis in axes]
        moves = (
            [(axis.steps, chance.choice(some)) for axis, some in zip(axes, counts, strict=True)]
            for _ in range(16 + 8 * len(axes))
        )
        return [outcome for move in moves if (outcome := self._at(move)) is not None]

    def _groups(self, left: list[Symbol]) -> Iterator[Sequence[Symbol]]:
        """The smallest first. `left` shrinks meanwhile."""
        for size in 1, 2, 3:
            if math.comb(len(left), size) <= 200:
                yield from itertools.combinations(left, size)
        for value in {self._start[symbol] for symbol in left}:
            yield [symbol for symbol in left if self._start[symbol] == value]
        if left:
            yield tuple(left)

    def _at(self, moves: Sequence[tuple[dict[Symbol, int], int]]) -> Outcome | None:
        point = dict(self._start)
        for steps, count in moves:
            for symbol, step in steps.items():
                point[symbol] += step * count
                least, most = self._bounds[symbol]
                if not least <= point[symbol] <= most:
                    return None
        return self._run(point) if point != self._start else None

    def _explored(self, steps: dict[Symbol, int], unit: int) -> Axis[Outcome]:
        """Multiples of `unit` steps keep whatever divides the sizes at the start."""
        axis: Axis[Outcome] = Axis(steps)

        def probe(*counts: int) -> None:
            for count in counts:
                if count not in axis.outcomes and (outcome := self._at([(steps, count)])) is not None:
                    axis.outcomes[count] = outcome

        down = min((self._start[symbol] - self._bounds[symbol][0]) // step for symbol, step in steps.items())
        up = min((self._bounds[symbol][1] - self._start[symbol]) // step for symbol, step in steps.items())
        probe(*NEAR, unit, 2 * unit, 4 * unit, -unit // 2, -down, 1 - down, -down // 2)
        size = 64
        while size < min(4 * up, LARGEST):
            began = time.thread_time()
            probe(min(size, up) // unit * unit, min(size + size // 3, up), size - unit, size - unit + 1)
            if time.thread_time() - began > PATIENCE_SECONDS:
                break
            size *= 4
        return axis
