"""Turn declarations and values into the points at which a chain is tested."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from linclass._support.chains import Declaration
from linclass._support.expressions import BadText, blaming
from linclass.derivations._evaluate import Context, Index, Scope, numeric
from linclass.derivations._functions import MOST_TERMS, Misfit, Undefined
from linclass.derivations._sets import REACH, REACH_OF_ENTRIES, SETS, ends

MOST_COMBINATIONS = 2_000
LEAST_POINTS = 12
MOST_SIZE = 100  # of one axis of a declared array
_MOST_CORNERS = 200  # beyond this, a corner meets one combination of choices and not all
_HEAVY_WORK = 20_000  # operations: about a tenth of a second
_WORK_OF_A_MATRIX = 15  # operations, to draw one, or a vector with a rule to meet
_OUTCOMES = 3  # of a variable that is declared `random`

Values = dict[str, Any]


class Point(NamedTuple):
    values: Values
    combination: int  # which of the combinations of choices it has
    on_edge: bool = False  # at the very end of a range, or at 0, where a formula may be undefined


class Points:
    """Seeded, so that a chain meets the same points each time."""

    def __init__(self, context: Context) -> None:
        self._context, self._names = context, context.names
        self._rng = np.random.default_rng(0)
        self.ranges: dict[str, tuple[float, float]] = {}
        self._fixed: Values = {}
        self._choices: dict[str, Callable[[Values], Any]] = {}
        self._draws: dict[str, Callable[[Values], Any]] = {}
        self._words: dict[str, str] = {}  # for the note, with {} for the name
        for name, value in self._names.given.items():
            self._add_value(name, value)
        for declaration in self._names.declared.values():
            with blaming(declaration.title):
                self._add_declaration(declaration)
        self.choices = [*self._choices, *self._names.indices]

        # Sizes are unequal, so that a lost transpose shows. A few points have other sizes, so
        # that n cannot pass for 3.
        smallest_first = list(enumerate(reversed(self._names.sizes)))
        self.combinations = self._combine({name: 3 + i for i, name in smallest_first})
        larger = {name: 4 + 2 * i for i, name in smallest_first}
        self._larger = self._combine(larger, sample=4) if larger else []
        self._inequalities = any(
            line.relation[:1] in ("<", ">") for line in self._names.chain.lines
        )
        self._varied = bool(self.ranges or self._draws)

    def planned(self) -> Iterator[Point]:
        """Each combination of choices and indices comes first, and the corners of ranges last."""
        count = len(self.combinations)
        for turn in range(count * math.ceil(LEAST_POINTS / count) if self._varied else count):
            if turn < max(count, LEAST_POINTS // 2) or not self._heavy():
                yield self._point(turn)
        for turn, picks in enumerate(self._larger):
            if not turn or not self._heavy():
                yield self._point(turn, picks)
        corners, turns = list(self._corners()), itertools.count()
        each = count if len(corners) * count < _MOST_CORNERS else 1
        for values, on_edge in corners:
            yield from (self._point(turn, values, on_edge) for turn in islice(turns, each))

    def more(self, combination: int | None = None) -> Iterator[Point]:
        for turn in itertools.count() if self._varied else ():
            yield self._point(turn if combination is None else combination)

    def _heavy(self) -> bool:
        """A false equation fails at nearly every random point, so a slow one can do with fewer."""
        return self._context.work > _HEAVY_WORK and not self._inequalities

    def _point(self, turn: int, fixed: Values | None = None, on_edge: bool = False) -> Point:
        turn %= len(self.combinations)
        return Point(self._fill(self.combinations[turn] | (fixed or {})), turn, on_edge)

    def describe(self) -> str:
        """Such as "a, b from -5 to 5; y = 0 or 1; every j; random w"."""
        words = self._words | dict.fromkeys(self._names.indices, "every {}")
        words |= dict.fromkeys(self._names.sizes, "small {}")
        words.pop(self._names.chain.lines[0].unknown, None)
        alike: dict[str, list[str]] = {}
        for name, form in words.items():
            alike.setdefault(form, []).append(name)
        return "; ".join(form.format(", ".join(names)) for form, names in alike.items())

    def _add_value(self, name: str, value: Any) -> None:
        if callable(value):
            self._draws[name] = lambda values: _drawn(name, value, self._rng)
            self._words[name] = "random {}"
        elif isinstance(value, list | range):
            picks = [_number(pick, name) for pick in value[: MOST_COMBINATIONS + 1]]
            self._choices[name], self._words[name] = lambda values: picks, _listed(picks)
        elif isinstance(value, tuple) and [isinstance(v, Real) for v in value] == [True, True]:
            if not -math.inf < value[0] < value[1] < math.inf:
                raise ValueError(f"{name}={value} must be a finite range, (low, high).")
            self.ranges[name] = float(value[0]), float(value[1])
            self._words[name] = "{{}} from {:g} to {:g}".format(*self.ranges[name])
        else:
            self._fixed[name] = _number(value, name)
            if not np.ndim(value):
                self._words[name] = _listed([self._fixed[name]])

    def _add_declaration(self, declaration: Declaration) -> None:
        name, kind = declaration.name, declaration.kind
        if kind in ("R", "interval"):
            reach = REACH_OF_ENTRIES if declaration.shape else REACH
            low, high = ends(self._interval(declaration), reach)
            self._words[name] = f"{{}} from {low:g} to {high:g}"
            if not declaration.shape:
                self.ranges[name] = low, high
                return
        if kind in ("choices", "range") and not declaration.shape:
            self._choices[name] = lambda values: self._members(declaration, values)
            self._words[name] = "every {}"
        else:
            self._draws[name] = lambda values: self._draw(declaration, values)
            self._words.setdefault(name, "random {}" if kind != "smooth" else "various {}")

    def _interval(self, declaration: Declaration) -> list[float]:
        used = set().union(*map(self._names.free, declaration.arguments))
        if used & {*self._names.declared, *self._names.given, *self._names.sizes} - {*self._fixed}:
            raise BadText("the ends of a range are fixed numbers. End a step with `where a < b`.")
        scope = Scope(self._context, self._fixed)
        interval = [scope.number(end, "an end of a range") for end in declaration.arguments]
        if interval and not interval[0] < interval[1]:
            raise BadText("a range is written (low, high), with the lower end first.")
        return interval

    def _members(self, declaration: Declaration, values: Values) -> Any:
        scope = Scope(self._context, self._fixed | values)
        with blaming(declaration.title):
            if declaration.kind == "range":
                return range(*map(scope.whole, declaration.arguments))[: MOST_COMBINATIONS + 1]
            return [scope(item) for item in declaration.arguments]

    def _draw(self, declaration: Declaration, values: Values) -> Any:
        scope, kind = Scope(self._context, values), declaration.kind
        with blaming(declaration.title):
            shape = [scope.whole(size) for size in declaration.shape]
            arguments: list[Any] = [scope(item) for item in declaration.arguments]
            if kind not in ("interval", "choices"):
                arguments = [scope.whole(size) for size in declaration.arguments]
            if kind == "range" and not range(*arguments):
                raise BadText("its range is empty.")
            sizes = [*shape, *(arguments[0] for _ in range(SETS[kind].axes))]
            if not all(0 < size <= MOST_SIZE for size in sizes):
                raise BadText(f"a size runs from 1 to the limit of {MOST_SIZE}.")
            if math.prod(sizes) > MOST_TERMS:
                raise BadText(f"an array passes the limit of {MOST_TERMS:,} entries.")

        def member() -> Any:
            self._context.work += math.prod(shape) * (_WORK_OF_A_MATRIX if SETS[kind].axes else 1)
            picks = [SETS[kind].pick(self._rng, *arguments) for _ in range(math.prod(shape))]
            return np.reshape(picks, (*shape, *np.shape(picks[0]))) if shape else picks[0]

        if kind == "random":
            return [(member(), chance) for chance in self._rng.dirichlet(np.ones(_OUTCOMES))]
        return member()

    def _combine(self, sizes: Values, sample: int = 0) -> list[Values]:
        """Every combination of choices and free indices at these sizes, or a `sample` of them."""
        combinations = [sizes]
        for name, options in self._choices.items():
            every = (picks | {name: v} for picks in combinations for v in options(picks))
            combinations = self._within_limit(every, sample)
        if self._names.indices:
            every = (picks | place for picks in combinations for place in self._places(picks))
            combinations = self._within_limit(every, sample)
        return combinations

    def _within_limit(self, every: Iterator[Values], sample: int) -> list[Values]:
        found = list(islice(every, MOST_COMBINATIONS + 1))
        if sample and found:
            return [found[i] for i in self._rng.permutation(len(found))[:sample]]
        if not 0 < len(found) <= MOST_COMBINATIONS:
            raise ValueError(
                f"The choices for {', '.join(self.choices)} must make from 1 combination to the "
                f"limit of {MOST_COMBINATIONS:,}. A list gives choices; a vector is an np.array."
            )
        return found

    def _places(self, picks: Values) -> Iterator[Values]:
        """Every value of the free indices. Evaluating the lines shows the axis of each."""
        indices = {name: Index() for name in self._names.indices}
        scope = Scope(self._context, self._fill(picks | indices))
        for line in self._names.chain.lines:
            with blaming(line.title):
                for tree in line.expressions:
                    if not all(index.length for index in indices.values()):
                        with suppress(Misfit, Undefined):
                            scope(tree)
        lengths = [index.length or scope.stated_size(name) or 1 for name, index in indices.items()]
        return (dict(zip(indices, place, strict=True)) for place in np.ndindex(*lengths))

    def _corners(self) -> Iterator[tuple[Values, bool]]:
        """The ends and the middle of each range, zero, and points just beside the ends and zero."""
        edges = {}
        unknown = self._names.chain.lines[0].unknown  # its value is only a place to start
        for name, (low, high) in ((k, v) for k, v in self.ranges.items() if k != unknown):
            near_ends = [low + 1e-4 * (high - low), high - 1e-4 * (high - low)]
            # A declared range leaves out its ends, so that mu in (0, 1) has mu > 0.
            edges[name] = near_ends[:] if name in self._names.declared else [low, high]
            if low < 0 < high:
                edges[name].append(0.0)
            near = [*near_ends, 1e-3, -1e-3, 0.05, -0.05]
            yield from (({name: x}, False) for x in near if low < x < high and x not in edges[name])
            yield from (({name: x}, True) for x in sorted({*edges[name], (low + high) / 2}))
            if self._inequalities:  # bounds tend to be reached or broken very near zero, and at 1
                yield from (({name: x}, True) for x in (1e-6, -1e-6, 1.0, -1.0) if low < x < high)
        if len(edges) > 1:
            every = (
                product(*edges.values())
                if len(edges) < 4
                else ([self._rng.choice(ends) for ends in edges.values()] for _ in range(32))
            )
            yield from ((dict(zip(edges, ends, strict=True)), True) for ends in every)

    def _fill(self, picks: Values) -> Values:
        values = {name: self._rng.uniform(*ends) for name, ends in self.ranges.items()}
        values = self._fixed | values | picks
        self._context.work += len(values)
        for name, draw in self._draws.items():
            values[name] = draw(values)
        return values


def _listed(picks: list[Any]) -> str:
    if len(picks) > 2 or any(map(np.ndim, picks)):
        return "every {}"
    return f"{{}} = {' or '.join(f'{pick:g}' for pick in picks)}"


def _drawn(name: str, draw: Callable[[Any], Any], rng: np.random.Generator) -> Any:
    try:
        return _number(draw(rng), name)
    except Exception as error:
        raise ValueError(
            f"{name} could not be drawn: {error} A callable is given a random generator, "
            f"unless the text calls it, as in {name}(...)."
        ) from error


def _number(value: Any, name: str) -> Any:
    try:
        if np.ma.is_masked(value):
            raise ValueError
        return numeric(value, name)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a real number, or an array of them.") from None
