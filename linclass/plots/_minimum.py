"""Find the bottom of a loss, even one of which we know only the values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from linclass._support.guards import Array, Function
from linclass.gradcheck import finite_difference
from linclass.gradients import cross_entropy_gradient, squared_error_gradient
from linclass.losses import cross_entropy, squared_error
from linclass.models._solve.objectives import Evaluation
from linclass.models._solve.solvers import lbfgs
from linclass.softmax import softmax_gradient, softmax_loss

_GRADIENTS: dict[Function, Function] = {
    cross_entropy: cross_entropy_gradient,
    squared_error: squared_error_gradient,
    softmax_loss: softmax_gradient,
}
_MOST_WEIGHTS = 100  # for finite differences


class Minimum(NamedTuple):
    loss: float
    w: Array | None  # None if the bottom is a flat valley, or lies at infinity


def minimum(loss: Function, start: Array, X: Array, y: Any) -> Minimum | None:
    """The minimum downhill from `start`, or None if it could not be found."""
    known = next((gradient for f, gradient in _GRADIENTS.items() if f is loss), None)
    if known is None and start.size > _MOST_WEIGHTS:
        return None
    T = _whitener(X) if start.shape[:1] == X.shape[1:] else np.eye(start.size)

    def weights(a: Array) -> Array:
        return start + (T @ a).reshape(start.shape)

    def value(a: Array) -> float:
        return float(loss(weights(a), X, y))

    def slope(a: Array, h: float = 1e-5) -> Array:
        if known is None:
            return finite_difference(value, a, h=h)
        return np.reshape(T.T @ known(weights(a), X, y), a.shape)

    def point(w: Array, hessian: bool = False) -> Evaluation:
        height = value(w)
        return Evaluation(w, height, slope(w) if np.isfinite(height) else w, np.empty(0))

    with np.errstate(all="ignore"):
        a = np.zeros((len(T), start.size // len(T)))
        result = lbfgs(point, a, lambda g: g, 1e-16 * max(1, abs(value(a))), 300)
        if value(result.w) < -1e6 * (1 + abs(value(a))):
            raise ValueError("This loss falls without end. Is it a log-likelihood? Negate it.")
        if not result.converged:
            return None
        a, unique = result.w, False
        if start.size == 2:
            H = finite_difference(slope, a, 1e-3, h=1e-3).reshape(2, 2)
            unique = bool(np.linalg.eigvalsh(np.nan_to_num(H))[0] > 1e-6 * max(1, H.max()))
    return Minimum(value(a), weights(a) if unique else None)


def _whitener(X: Array) -> Array:
    """T such that the columns of XT are uncorrelated and of size 1, as far as they can be."""
    size = np.where(X.any(axis=0), np.abs(X).max(axis=0), 1.0)
    variance, axes = np.linalg.eigh((X / size).T @ (X / size) / len(X))
    T: Array = axes / np.sqrt(np.where(variance > 1e-13, variance, 1.0)) / size[:, None]
    return T
