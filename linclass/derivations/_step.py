"""Decide whether one step holds at one point."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np

from linclass._support.chains import Chain, Line
from linclass._support.expressions import BadText
from linclass.derivations._evaluate import Context, Scope
from linclass.derivations._functions import Misfit
from linclass.derivations._points import Point

_SAFETY = 30  # a gap must be this many times the noise before it counts


@dataclass(frozen=True, eq=False)
class Step:
    """The claim that `before`, which stands on the line `origin`, relates to `line.right`."""

    before: ast.expr
    origin: Line
    line: Line
    rtol: float  # a gap under this share of the value needs no closer look
    conditions: list[ast.expr]  # its own, and those of the lines above

    def shapes_fit(self, a: Any, b: Any) -> bool:
        """A bare number, such as 0, or a lone NaN, stands for an array of any shape."""
        return a.shape == b.shape or any(
            not value.ndim
            and (np.isnan(value) or not any(isinstance(n, ast.Name) for n in ast.walk(side)))
            for value, side in ((a, self.before), (b, self.line.right))
        )


def steps(chain: Chain) -> list[Step]:
    """A line that ends in O(...) has no value of its own, so the next looks further back."""
    called = {ast.unparse(node.func) for node in chain.nodes if isinstance(node, ast.Call)}
    rtol = 1e-8 if called & {"d", "grad", "integral"} else 1e-12
    found, origin, before = [], chain.lines[0], chain.lines[0].right
    conditions: list[ast.expr] = []
    for line in chain.lines:
        conditions = conditions + line.conditions
        if line.left is not None:
            origin, before = line, line.left
        if line.relation and not line.unknown:
            found.append(Step(before, origin, line, rtol, conditions))
        if line.remainder is None:
            origin, before = line, line.right
    return found


class Trial:
    """One point, and the values of the lines there. `scope` is None if "solve for" has no root."""

    def __init__(self, chain: Chain, context: Context, point: Point) -> None:
        self.chain, self.context, self.point = chain, context, point
        self.scope = self._scope(point.values, None)
        self._values: dict[ast.expr, Any] = {}
        self.misfits: dict[ast.expr, Misfit] = {}

    def value(self, node: ast.expr) -> Any:
        if node not in self._values:
            try:
                value = self.scope.or_nan(node) if self.scope else np.nan
            except Misfit as cause:
                value, self.misfits[node] = np.nan, cause
            self._values[node] = np.asarray(value, float)
        return self._values[node]

    def meets(self, step: Step) -> bool:
        return all(self.scope and np.all(self.scope(test)) for test in step.conditions)

    def misfit(self, step: Step) -> Misfit | None:
        """Why a side of this step's own line has no value."""
        return next((self.misfits[side] for side in step.line.sides if side in self.misfits), None)

    def holds(self, step: Step) -> bool | None:
        """None if this point cannot tell."""
        a, b, line = self.value(step.before), self.value(step.line.right), step.line
        if self.misfit(step):
            return False
        if step.before in self.misfits:
            return None
        if not (np.isfinite(a).any() or np.isfinite(b).any()):
            return None
        if not step.shapes_fit(a, b) or (np.isfinite(a) != np.isfinite(b)).any():
            return None if self.point.on_edge or self._overflows(step) else False
        if line.remainder is not None:
            return self._is_of_order(step, line.remainder)
        a, b = (np.where(np.isfinite(side), side, 0) for side in (a, b))
        size = np.maximum(np.abs(a), np.abs(b))
        excess = {"<": a - b, ">": b - a}.get(line.relation[0], np.abs(a - b))
        if line.within:
            allowed = float(line.within.rstrip("%"))
            excess = excess - (allowed / 100 * size.max() if "%" in line.within else allowed)
        if line.relation in ("<", ">"):
            finite = np.isfinite(self.value(step.before))
            if (excess < -step.rtol * size)[np.broadcast_to(finite, size.shape)].all():
                return True
            tied = (finite & (excess == 0)).any()
            return False if tied or self._is_rounding(step, excess) is False else None
        if (excess <= step.rtol * size).all():
            return True
        holds = self._is_rounding(step, excess - step.rtol * size)
        return None if holds is False and self._overflows(step) else holds

    def _overflows(self, step: Step) -> bool:
        """Where we chose the values, a number too large or too small for a float is our fault."""
        if not self.context.names.declared or not self.scope:
            return False
        events: list[str] = []
        with np.errstate(
            over="call", under="call", divide="call", call=lambda e, _: events.append(e)
        ):
            for side in (step.before, step.line.right):
                Scope(self.context, self.scope.values).or_nan(side)
        return bool(events)

    def _is_rounding(self, step: Step, excess: Any) -> bool | None:
        """Whether noise explains `excess`. None if it does, but would explain anything."""
        sides = step.before, step.line.right
        values = [np.nan_to_num(self.value(side), posinf=0, neginf=0) for side in sides]
        noises: list[Any] = [0.0, 0.0]
        for seed in range(5):
            noisy = self.scope and self._scope(self.scope.values, np.random.default_rng(seed))
            for i, side in enumerate(sides):
                moved = np.abs((noisy.or_nan(side) if noisy else np.nan) - values[i])
                moved = np.where(np.isfinite(self.value(side)), moved, 0)
                noises[i] = np.maximum(
                    noises[i], _SAFETY * np.where(np.isnan(moved), np.inf, moved)
                )
            tolerance = noises[0] + noises[1]
            if (excess <= tolerance).all():
                # The largest value that is known not to be zero. If there is none, both are zero.
                known = max(
                    np.max(np.abs(v) * (np.abs(v) > n)) for v, n in zip(values, noises, strict=True)
                )
                return bool(tolerance.max() < (1e-3 * known or np.inf)) or None
        return False

    def _is_of_order(self, step: Step, remainder: ast.expr) -> bool | None:
        """Shrink the remainder fourfold, twice. The gap, as a multiple of it, must not grow."""
        names = self.context.names.free(remainder) & self.point.values.keys()

        def scaled(factor: float) -> Trial:
            values = {k: v * factor if k in names else v for k, v in self.point.values.items()}
            return Trial(self.chain, self.context, Point(values))

        halved, doubled = (np.abs(scaled(f).value(remainder)).max() for f in (0.5, 2))
        if halved == doubled and not self.point.on_edge:
            raise BadText("what is inside O(...) must shrink as its values shrink, or grow.")
        trials = [scaled(1 / f if halved < doubled else f) for f in (16, 64, 256)]
        gaps = [np.abs(t.value(step.before) - t.value(step.line.right)) for t in trials]
        first, second, third = (
            gap.max() / np.abs(trial.value(remainder)).max()
            for gap, trial in zip(gaps, trials, strict=True)
        )
        if not np.isfinite([first, second, third]).all():
            return None
        grows = third > 1.8 * second > 1.8**2 * first
        return not grows or trials[-1]._is_rounding(step, gaps[-1])

    def _scope(self, values: dict[str, Any], noise: np.random.Generator | None) -> Scope | None:
        scope, first = Scope(self.context, values, noise), self.chain.lines[0]
        return scope.solving(first) if first.unknown else scope
