"""Slopes and roots, from a function's values alone.

`gradcheck` tries some eighty steps for each slope, which is too many where slopes nest and are
wanted at every test point. A derivation's values are of ordinary size, so three steps usually do.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

_EPS = float(np.finfo(float).eps)
_STEP_SIZES = 2.0 ** np.arange(-7, -36, -4)  # powers of two, so that x + h is exact
_ACCURATE, _FAIR = 1e-8, 1e-4  # errors, as shares of the slope and the height
_MOST_STEPS, _CLOSE = 60, 1e-7  # of Newton's method; a step this short means that x is a root
_STEPS = np.array([0, 1, 2, 4, -1, -2, -4.0])
# Each row combines f at those multiples of h, so that the lower powers of h cancel (Richardson).
_COMBINATIONS = np.array(
    [
        np.array([0, 256, -40, 1, -256, 40, -1]) / 360,  # h × the slope, but for terms in h⁷
        np.array([0, 16, -10, 1, -16, 10, -1]) / 24,  # how two rougher estimates of it differ
        np.array([-90, 64, -20, 1, 64, -20, 1]) / 280,  # h × a tenth of the slope's jump at a kink
    ]
)


class Estimate(NamedTuple):
    value: Any
    error: Any


def _slope(along: Callable[[float], Any], size: float) -> Estimate:
    """The derivative of `along` at 0. `size` is that of the number that moves."""
    unit = max(1.0, 2.0 ** math.floor(math.log2(size))) if 0 < size < math.inf else 1.0
    best = Estimate(np.nan, np.inf)
    for h in unit * _STEP_SIZES:
        values = stacked([along(h * step) for step in _STEPS]).T
        estimate, drift, kink = ((values - values[..., :1]) @ _COMBINATIONS.T).T / h
        height = np.abs(values[..., 0]).T
        error = np.abs(drift) + np.abs(kink) + _EPS * height / h
        better = error.max() < np.max(best.error) or not np.isfinite(best.error).all()
        if better:
            best = Estimate(estimate, error)
        # Stop when it is accurate, or when it is fair and a smaller step only adds rounding.
        scale = np.abs(best.value).max() + height.max() / unit
        if best.error.max() <= (_ACCURATE * scale if better else _FAIR * (scale + _FAIR)):
            break
    return best


def derivative(f: Callable[[Any], Any], x: Any, entries: Any) -> Estimate:
    """The slopes of f along the flat `entries` of x, with their errors: (*output, *entries)."""

    def along(j: int, h: float) -> Any:
        moved = np.array(x, dtype=float)
        moved.flat[j] += h
        return f(moved[()])

    pairs = [_slope(partial(along, j), abs(np.ravel(x)[j])) for j in np.ravel(entries)]
    slopes, errors = (np.moveaxis(stacked(part), 0, -1) for part in zip(*pairs, strict=True))
    shape = slopes.shape[:-1] + np.shape(entries)
    return Estimate(slopes.reshape(shape)[()], errors.reshape(shape)[()])


def stacked(values: Any) -> Any:
    """A lone NaN stands for a whole array of them."""
    alike = len({getattr(value, "shape", ()) for value in values}) == 1
    return np.array(values if alike else np.broadcast_arrays(*values), dtype=float)


def root(f: Callable[[Any], Any], start: Any) -> Estimate | None:
    """An x near `start` with f(x) = 0, by Newton's method. Its error is the step left over."""
    x, J = np.array(start, dtype=float)[()], None
    gap = np.ravel(f(x))
    for _ in range(_MOST_STEPS):
        if J is None:
            J = np.reshape(derivative(f, x, np.arange(np.size(x))).value, (-1, np.size(x)))
        if len(J) != len(gap) or not (np.isfinite(J).all() and np.isfinite(gap).all()):
            return None
        step, size = np.linalg.lstsq(J, gap)[0].reshape(np.shape(x)), 1 + np.abs(x).max()
        close = np.abs(step).max() < _CLOSE * size
        new = np.ravel(f(x - step))
        while not close and not np.linalg.norm(new) < np.linalg.norm(gap):
            step = step / 2
            if not _CLOSE * size < np.abs(step).max() < np.inf:  # no way leads down
                return None
            new = np.ravel(f(x - step))
        progress = np.linalg.norm(new) / np.linalg.norm(gap)
        if close and not (progress < 0.5 and np.abs(step).max() > _EPS * size):  # noise is left
            solved = np.abs(gap).max() <= 10 * _CLOSE * size * np.abs(J).max()
            return Estimate(x, step) if solved else None
        J = J if progress < 0.01 else None  # slopes are dear, so we keep them while they serve
        x, gap = x - step, new
    return None
