"""How far a fit can be trusted: its deviance, its covariance, and the errors of its predictions.

A root of a covariance matrix C is any matrix R with RᵀR = C. It keeps digits that C loses.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np

from linclass._support.guards import Array
from linclass.models._comparison import sketch
from linclass.models._solve.fit import CentredWeights, Solution
from linclass.models._solve.sample import Sample
from linclass.models._tables.outcomes import Outcomes
from linclass.softmax import softmax

T = TypeVar("T")
_CELLS_AT_ONCE = 2**18  # 2 MB of floats, so that intervals for many rows need little memory


@dataclass(frozen=True)
class Inference:
    """What an unpenalised, converged fit keeps. Version 0.1.0 kept `std_error` and no `root`."""

    n_rows: float
    log_likelihood: float
    deviance: float
    null_deviance: float | None = None
    root: Array | None = None  # as Solution.covariance_root
    std_error: Array | None = None
    checksum: int | None = None  # of the labels and their weights
    sketch: Array | None = None  # as `_comparison` describes
    fractional: bool = False  # this and the next are as in Outcomes
    declared_first: int | None = None


def infer(fit: Solution, sample: Sample, outcomes: Outcomes) -> Inference:
    totals = np.bincount(sample.y, sample.counts)
    null_loss = float(totals @ np.log(totals.sum() / totals))
    checksum = zlib.crc32(sample.y.astype("<u2").tobytes())
    if sample.counts is not None and (sample.counts != 1).any():
        checksum = zlib.crc32(sample.counts.astype("<f8").tobytes(), checksum)
    return Inference(
        n_rows=int(outcomes.n_rows) if outcomes.n_rows % 1 == 0 else outcomes.n_rows,
        log_likelihood=outcomes.log_orderings - fit.summed_loss,
        deviance=2 * max(fit.summed_loss - outcomes.least_loss, 0.0),
        null_deviance=2 * max(null_loss - outcomes.least_loss, 0.0),
        root=fit.covariance_root,
        checksum=checksum,
        sketch=sketch(sample, fit.weights),
        fractional=outcomes.fractional,
        declared_first=outcomes.declared_first,
    )


def stored(result: T | None, what: str) -> T:
    if result is None:
        raise ValueError(
            f"This fit was saved by linclass 0.1.0, which did not keep {what}. "
            "To get that, refit the model."
        )
    return result


def critical_value(level: Any) -> float:
    """How many standard errors an interval of confidence `level` reaches to each side."""
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.95, but is {level!r}.")
    return -NormalDist().inv_cdf((1 - float(level)) / 2)


def root_against(root: Array, centre: Array, against: int) -> Array:
    """The root (m, p, k − 1) for the weights of [1 X], each class less the class `against`."""
    root = np.pad(root, [(0, 0), (0, 1), (0, 0)])
    root = np.delete(root - root[:, [against]], against, axis=1)
    root[..., 0] -= root[..., 1:] @ centre
    return root.transpose(0, 2, 1)


def log_odds_and_errors(X: Array, weights: CentredWeights, root: Array) -> tuple[Array, Array]:
    """Each class's log odds against all the others, (n, k), and their standard errors."""
    m, k = len(root), root.shape[1] + 1
    log_odds, errors = np.empty((2, len(X), k))
    if k > 2:
        # The covariance is quicker than its root, and keeps its digits if the terms are whitened.
        Q, whitener = np.linalg.qr(root.reshape(m * (k - 1), -1))
        Q = Q.reshape(m, m)
        covariance = (Q.T @ Q).reshape(2 * root.shape[1:])
    step = 1 + _CELLS_AT_ONCE // m
    for rows in (slice(i, i + step) for i in range(0, len(X), step)):
        scores, Z = weights.by_class(weights.scores(X[rows])), weights.centred(X[rows])
        if k == 2:
            log_odds[rows] = scores - scores[:, ::-1]
            errors[rows] = np.linalg.norm(Z @ root[:, 0].T, axis=1, keepdims=True)
        else:
            scores = np.asfortranarray(scores)  # sums over a few classes are then quicker
            log_odds[rows], errors[rows] = _delta_method(scores, Z @ whitener.T, covariance)
    return log_odds, errors


def _delta_method(scores: Array, Z: Array, covariance: Array) -> tuple[Array, Array]:
    """The same for three classes or more. The weights' `covariance` is (k − 1, p, k − 1, p).

    Let V be the covariance of a row's scores, and e_c the c-th unit vector. The log odds of class
    c have the gradient (e_c − P) / (1 − P_c), and so the variance (V_cc − 2 (VP)_c + PᵀVP) /
    (1 − P_c)². One product VP thus serves every class but the likeliest, t, for which 1 − P_t may
    round to 0. Its gradient is e_t − U, where U holds the probabilities given that it is not t.
    """
    (n, k), m = scores.shape, len(covariance) * Z.shape[1]
    top = scores.argmax(axis=1)
    is_top = np.equal(top[:, None], np.arange(k), order="F")
    P, U = softmax(scores), softmax(np.where(is_top, -np.inf, scores))
    rest = P.sum(axis=1, where=~is_top, keepdims=True)  # 1 − P_t

    diagonal, V_top, VU = np.zeros((3, n, k))  # the last class is pinned, so its entries stay 0
    for c, C in enumerate(covariance):
        diagonal[:, c] = np.vecdot(Z @ C[:, c], Z)
        rows = Z[top == c]
        V_top[top == c, :-1] = np.vecdot(np.tensordot(rows, C, axes=1), rows[:, None])
    products = (U[:, :-1, None] * Z[:, None]).reshape(n, m) @ covariance.reshape(m, m)
    VU[:, :-1] = np.vecdot(products.reshape(n, k - 1, -1), Z[:, None])
    VP = (1 - rest) * V_top + rest * VU

    others = np.where(is_top, 1.0, 1 - P)  # the entries for t are filled in below
    variance = (diagonal - 2 * VP + np.vecdot(P, VP)[:, None]) / others**2
    variance[is_top] = (diagonal - 2 * VU)[is_top] + np.vecdot(U, VU)
    log_odds = scores - scores.max(axis=1, keepdims=True) + np.log((1 - rest) / others)
    runner_up = scores.max(axis=1, where=~is_top, initial=-np.inf)
    log_odds[is_top] = scores[is_top] - runner_up + np.log(U.max(axis=1))
    return log_odds, np.sqrt(np.maximum(variance, 0))
