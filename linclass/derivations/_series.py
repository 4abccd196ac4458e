"""Decide whether a gap is O(remainder).

We halve h again and again, and watch the ratio gap/remainder. If the claim is true the ratio
settles, so its changes shrink. If a term is wrong they grow. For exp(h) = 1 + h + O(h**2) the ratio
is 1/2 + h/6 + ..., and with 1.01*h in place of h it gains the term -0.01/h. Sooner or later the gap
is lost in rounding, so the verdict rests on the last changes that stand out from their noise.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from linclass._support.chains import Line
from linclass._support.expressions import BadText, terms
from linclass.derivations._functions import TooManyTerms
from linclass.derivations._step import FEW_DIGITS, Outcome, Trial, finite

_MOST_HALVINGS = 24
_SMALL = 1 / 4  # an h above this says nothing about the limit
_GROWS, _SHRINKS = 0.97, 0.9  # from one change to the next. For h*log(h) = O(h) it is 1
_VISIBLE = 0.003  # of the smallest term: so that one which is off by 1% cannot hide


class _Change(NamedTuple):
    h: float
    trial: Trial
    remainder: float
    size: float  # how far the ratio moved when h was halved
    noise: float


def judge(trial: Trial, line: Line, measure: bool) -> Outcome:
    """Any step, whether or not it ends in O(...)."""
    outcome = trial.judge(line, measure)
    if line.remainder is None or outcome is not Outcome.HOLDS:
        return outcome
    return Outcome.SILENT if trial.point.on_edge else _judge_order(trial, line)


def _judge_order(trial: Trial, line: Line) -> Outcome:
    changes: list[_Change] = []
    for change in _changes(trial, line):
        changes.append(change)
        if change.h < _SMALL and all(c.size <= c.noise for c in changes[-2:]):
            break
    if not changes:
        return Outcome.SILENT
    lost = list(takewhile(lambda change: change.size <= change.noise, reversed(changes)))
    rest = changes[: len(changes) - len(lost)]
    clear = list(takewhile(lambda change: change.size > change.noise, reversed(rest)))
    factors = [later.size / earlier.size for later, earlier in pairwise(clear)]  # the last first

    # A trend must last. The more halvings there are, the more could share one by chance.
    length = max(2, len(clear) // 4)
    if len(factors) >= length and clear[0].h <= _SMALL:
        if min(factors[:length]) >= _GROWS:
            return Outcome.FAILS
        if max(factors[:length]) <= _SHRINKS and (not lost or _would_show(clear[0], line)):
            return Outcome.HOLDS
    # With no trend, the ratio may have stopped changing, as it has for an exact formula.
    growing = bool(factors) and factors[0] >= _GROWS and clear[0].h < 1
    still = [c for c in lost if c.h < 1 and c.noise <= FEW_DIGITS * trial.unit(line)]
    if not growing and any(_would_show(change, line) for change in still):
        return Outcome.HOLDS
    return Outcome.NOISY


def _changes(trial: Trial, line: Line) -> Iterator[_Change]:
    """The names in the remainder are halved together, or doubled if that is what shrinks it."""
    assert line.remainder is not None
    used = trial.context.names.free(line.remainder)
    values = {k: v for k, v in trial.point.values.items() if k in used and not callable(v)}

    def scaled(factor: float) -> Trial:
        return trial.moved({name: np.multiply(value, factor) for name, value in values.items()})

    halved, doubled = (np.abs(scaled(factor).value(line.remainder)).max() for factor in (0.5, 2))
    largest = max((float(np.abs(value).max()) for value in values.values()), default=1)
    if not largest:
        return
    if halved == doubled:
        raise BadText("what is inside O(...) must shrink as its values shrink, or grow.")
    power = 1 if halved < doubled else -1
    # The claim is about the limit, so h starts between 2 and 4, whatever its range. A count, such
    # as the n of O(1/n), must stay whole, and starts where it is.
    first = 1 - int(np.floor(power * np.log2(largest)))
    if power < 0 and any(np.asarray(value).dtype.kind == "i" for value in values.values()):
        first = 0

    before: Any = None
    for exponent in range(first, first - _MOST_HALVINGS, -1):
        here = scaled(2.0 ** (power * exponent))
        try:
            gap = here.value(line.before) - here.value(line.right)
        except TooManyTerms:
            return
        remainder = np.abs(here.value(line.remainder)).max()
        if not (np.isfinite(gap).any() and 0 < remainder < np.inf):
            before = None
            continue
        ratio = finite(gap) / remainder
        noise = np.max(here.noise(line.before) + here.noise(line.right)) / remainder
        if before is not None:
            size = np.abs(ratio - before[0]).max()
            yield _Change(largest**power * 2.0**exponent, here, remainder, size, noise + before[1])
        before = ratio, noise


def _would_show(change: _Change, line: Line) -> bool:
    """Whether a slip in any term would have changed the ratio by more than we saw."""
    trial, sizes = change.trial, []
    for _, term in [*terms(line.before), *terms(line.right)]:
        size = np.abs(trial.value(term)).max()
        if size > trial.noise(term).max():
            sizes.append(size / change.remainder)
    # A term far below the remainder claims nothing.
    return bool(change.size + change.noise <= _VISIBLE * max(min(sizes, default=1), _VISIBLE))
