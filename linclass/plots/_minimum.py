"""Find the bottom of a loss, even one of which we know only the values."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linclass._support.guards import Array
from linclass._support.lbfgs import Evaluation, lbfgs
from linclass.gradcheck import finite_difference

_MOST_WEIGHTS = 100  # finite differences of more would take too long
_FLAT = 1e-6  # a direction with less curvature than this is a valley floor


class Minimum(NamedTuple):
    loss: float
    w: Array | None  # None if the bottom is a flat valley, or lies at infinity
    found: bool  # if not, `loss` is only the lowest that the search saw


def minimum(
    loss: Callable[[Array], float],
    gradient: Callable[[Array], Array] | None,
    start: Array,
    travelled: Array,
    X: Array,
) -> Minimum:
    """The minimum downhill from `start`, which a run reached by a move of `travelled`."""
    # We search over a, where w = start + T a. T evens out the columns of X, if they match w.
    T = _whitener(X) if X.ndim == 2 and start.size % X.shape[1] == 0 else np.ones((1, 1))

    def weights(a: Array) -> Array:
        return start + (T @ a).ravel()

    def value(a: Array) -> float:
        return loss(weights(a))

    def slope(a: Array, h: float = 1e-5) -> Array:
        if gradient is None:
            return finite_difference(value, a, h=h)
        return np.asarray(T.T @ gradient(weights(a)).reshape(a.shape))

    def evaluate(a: Array, hessian: bool = False) -> Evaluation:
        height = value(a)
        return Evaluation(a, height, slope(a) if np.isfinite(height) else a, np.empty(0))

    with np.errstate(all="ignore"):
        if gradient is None and start.size > _MOST_WEIGHTS:  # just carry on the way the run went
            heights = [loss(start + (2.0**k - 1) * travelled) for k in range(30)]
            return Minimum(np.nanmin(heights), None, found=False)
        a = np.zeros((len(T), start.size // len(T)))
        result = lbfgs(evaluate, a, lambda g: g, 1e-16 * max(1, abs(value(a))), max_iter=300)
        if value(result.w) < -1e6 * (1 + abs(value(a))):
            raise ValueError("This loss falls without end. Is it a log-likelihood? Negate it.")
        a, unique = result.w, False
        if result.converged and start.size == 2:  # only a path marks the best weights
            H = finite_difference(slope, a, 1e-3, h=1e-3).reshape(2, 2)
            unique = bool(np.linalg.eigvalsh(np.nan_to_num(H))[0] > _FLAT * max(1, H.max()))
        return Minimum(value(a), weights(a) if unique else None, result.converged)


def _whitener(X: Array) -> Array:
    """T such that the columns of XT are uncorrelated and of size 1, as far as they can be."""
    size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1.0)
    variance, axes = np.linalg.eigh((X / size).T @ (X / size) / len(X))
    T: Array = axes / np.sqrt(np.where(variance > 1e-13, variance, 1.0)) / size[:, None]
    return T
