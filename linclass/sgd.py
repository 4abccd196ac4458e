"""Gradient descent, on all the rows at once or on a few at a time: w ← w − α ∇L(w).

Neither optimiser knows a model. Each takes `gradient(w, X, y)`, which returns the shape of w.
X is (n, p) and y is (n,). The learning rate α is a number, or a function of the step t = 0, 1, ...
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linclass._errors import ConvergenceWarning
from linclass._guards import Array, Function, count, optimiser_problem, positive, returned
from linclass.trajectory import Trajectory

__all__ = ["gradient_descent", "sgd"]

_MOST_BYTES = 2**30  # of one trajectory
_Rate: TypeAlias = float | Callable[[int], float]
_Batch: TypeAlias = tuple[Array, NDArray[Any]]


def gradient_descent(
    gradient: Function,
    w0: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    learning_rate: _Rate,
    steps: int,
) -> Trajectory:
    """Take `steps` steps down the gradient of the whole data set, and record each.

    >>> from linclass.gradients import squared_error_gradient
    >>> gradient_descent(squared_error_gradient, [0], [[1]], [8], learning_rate=0.5, steps=3)
    Trajectory(steps=3, epochs=3, recorded=4, final=[7.])
    """
    w, X, y = optimiser_problem(w0, X, y)
    steps = count(steps, "steps")
    return _descend(gradient, w, repeat((X, y), steps), steps, len(y), learning_rate)


def sgd(
    gradient: Function,
    w0: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    learning_rate: _Rate,
    epochs: int,
    batch_size: int = 1,
    replace: bool = False,
    record_every: int = 1,
    callback: Callable[[int, Array], object] | None = None,
    rng: Any = None,
) -> Trajectory:
    """Stochastic gradient descent: each step sees only `batch_size` rows.

    An epoch visits n rows: each once, in a new order, or drawn at random if `replace` is true. Its
    last batch may be short. `callback(epoch, w)` runs after each epoch, counted from 0.

    The start, every `record_every`-th iterate and the last are recorded, up to 1 GiB in all.

    >>> from linclass.gradients import squared_error_gradient
    >>> X, y = [[1], [1]], [8, 8]
    >>> sgd(squared_error_gradient, [0], X, y, learning_rate=0.5, epochs=2, rng=0)
    Trajectory(steps=4, epochs=2, recorded=5, final=[7.5])
    """
    w, features, targets = optimiser_problem(w0, X, y)
    epochs, batch_size = count(epochs, "epochs"), count(batch_size, "batch_size")
    rng, n = np.random.default_rng(rng), len(targets)

    def batches() -> Iterator[_Batch]:
        for _ in range(epochs):
            rows = rng.integers(n, size=n) if replace else rng.permutation(n)
            X, y = features[rows], targets[rows]
            for i in range(0, n, batch_size):
                yield X[i : i + batch_size], y[i : i + batch_size]

    steps = epochs * math.ceil(n / batch_size)
    record_every = count(record_every, "record_every")
    return _descend(gradient, w, batches(), steps, n, learning_rate, record_every, callback)


def _descend(
    gradient: Function,
    w: Array,
    batches: Iterable[_Batch],
    steps: int,
    n: int,
    learning_rate: _Rate,
    record_every: int = 1,
    callback: Callable[[int, Array], object] | None = None,
) -> Trajectory:
    """One step for each batch."""
    alpha = 0.0 if callable(learning_rate) else positive(learning_rate, "learning_rate")
    weights, times, rows_seen = _reserve(w, math.ceil(steps / record_every) + 1)
    t = rows = recorded = 0
    with np.errstate(over="ignore", invalid="ignore"):  # one clear warning comes below
        for X, y in batches:
            if t % record_every == 0:
                weights[recorded], times[recorded], rows_seen[recorded] = w, t, rows
                recorded += 1
            if callable(learning_rate):
                alpha = positive(learning_rate(t), "What learning_rate returns")
            new = w - alpha * returned(gradient(w, X, y), w.shape, "gradient")
            if not math.isfinite(np.vdot(new, new)):
                message = (
                    f"The weights overflowed or became NaN at step {t + 1}, so the run ends "
                    "before it. Try a smaller step (learning_rate), and check the gradient."
                )
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
                break
            w, t, rows = new, t + 1, rows + len(y)
            if callback is not None and rows % n == 0:
                callback(rows // n - 1, w.copy())
    if times[recorded - 1] != t:
        weights[recorded], times[recorded], rows_seen[recorded] = w, t, rows
        recorded += 1
    return Trajectory(weights[:recorded], times[:recorded], rows_seen[:recorded] / n)


def _reserve(w: Array, m: int) -> tuple[Array, NDArray[np.intp], Array]:
    """Room for m iterates, their steps and their counts of rows seen."""
    size = 8 * m * (w.size + 2)
    if size > _MOST_BYTES:
        raise ValueError(
            f"Recording {m:,} iterates needs {size / 2**30:,.1f} GiB, and the limit is 1 GiB. "
            "Keep fewer with sgd(..., record_every=...); batch_size=len(y) makes it plain descent."
        )
    return np.empty((m, *w.shape)), np.empty(m, dtype=np.intp), np.empty(m)
