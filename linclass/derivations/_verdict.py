"""Test every step of a chain at every point, and say what was found."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain as in_turn
from typing import Any, Literal

import numpy as np

from linclass._support.chains import Chain, Line
from linclass._support.expressions import blaming
from linclass.derivations._evaluate import MOST_WORK, Context, Scope
from linclass.derivations._functions import Misfit, Undefined
from linclass.derivations._names import Names
from linclass.derivations._points import Points
from linclass.derivations._slips import explain
from linclass.derivations._step import Step, Trial, steps

# Past the required points, we go on while the work is light.
_LIGHT_WORK = 6_000
_ENOUGH_POINTS = 100


@dataclass(frozen=True)
class Finding:
    verdict: Literal["pass", "fail", "inconclusive"]
    wrong: list[Line]
    message: str
    dimensions: dict[ast.AST, int]  # for the typesetter, which must tell x·w from Xw
    functions: set[str]


def examine(chain: Chain, setting: Mapping[str, Any]) -> Finding:
    names = Names(chain, setting)
    context, every = Context(names), steps(chain)
    trials: list[Trial] = []
    held: Counter[Step] = Counter()
    failures: dict[Step, Trial] = {}

    def finding(verdict: Any, message: str) -> Finding:
        wrong = [step.line for step in every if step in failures]
        message = " ".join([message, *names.absent_definitions()])
        return Finding(verdict, wrong, message, context.dimensions, set(names.functions))

    with np.errstate(all="ignore"):
        points = Points(context)
        _first_pass(chain, context, points)
        for count, point in enumerate(in_turn(points.required, points.more())):
            if count >= len(points.required) and (
                context.work > _LIGHT_WORK or count >= _ENOUGH_POINTS
            ):
                break
            with blaming(chain.lines[0].title):
                trials.append(trial := Trial(chain, context, point))
            for step in every:
                with blaming(step.line.title):
                    if step in failures or not trial.meets(step):
                        continue
                with blaming(step.origin.title):
                    trial.value(step.before)
                with blaming(step.line.title):
                    holds = trial.holds(step)
                held[step] += bool(holds)
                if holds is False:
                    failures[step] = trial
        if failures:
            first = min(failures, key=every.index)
            with blaming(first.line.title):
                return finding("fail", explain(first, failures[first], trials, points))

    weakest = min(every, key=held.__getitem__)
    if not held[weakest]:
        cause = "its values are NaN, infinite or lost in rounding at every point"
        if not any(trial.scope for trial in trials):
            cause = f"no {chain.lines[0].unknown} was found that solves line 1"
        elif not any(trial.meets(weakest) for trial in trials):
            cause = "no point meets its conditions"
        message = f"Line {weakest.line.number} could not be tested: {cause}. Try other values."
        return finding("inconclusive", message)
    where = f"{held[weakest]} points" if held[weakest] > 1 else "one point"
    values = points.describe()
    message = (
        f"Every step holds at {where}, with {values}."
        if values
        else f"Every step holds at {where}."
    )
    close = {
        f" Line {line.number} holds to within {line.within}.": 0
        for line in chain.lines
        if line.within
    }
    return finding("pass", message + "".join(close))


def _first_pass(chain: Chain, context: Context, points: Points) -> None:
    """Evaluate everything once, so that bad text is refused before any line is judged."""
    context.first_pass, context.allowance = True, MOST_WORK / max(len(points.required), 20)
    context.work = 0
    scope = Scope(context, points.required[0].values)
    statements: list[Any] = [(line, tree) for line in chain.lines for tree in line.expressions]
    for definition in map(chain.definitions.__getitem__, context.names.unused):
        if isinstance(definition.head, ast.Name) and not context.names.is_random(definition.name):
            statements.append((definition, definition.body))
    for statement, tree in statements:
        with blaming(statement.title):
            try:
                scope(tree)
            except Misfit:
                if getattr(statement, "number", 1) == 1:
                    raise
            except Undefined:  # at this point alone, or at all of them?
                context.first_pass = False
                others = (Scope(context, point.values) for point in points.required[1:8])
                if all(np.isnan(other.or_nan(tree)).all() for other in others):
                    raise
                context.first_pass = True
    context.first_pass, context.allowance, context.work = False, MOST_WORK, 0
