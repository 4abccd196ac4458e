"""Gradient descent, on all the rows at once or on a few at a time: w ← w − α ∇L(w).

Neither optimiser knows a model. Each takes `gradient(w, X, y)`, which returns the shape of w.
X is (n, p) and y is (n,). The learning rate α is a number, or a function of the step t = 0, 1, ...
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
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
    weights, times = _descend(gradient, w, repeat((X, y), steps), steps, learning_rate)
    return Trajectory(weights, times, times.astype(float))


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
    rng, n = np.random.default_rng(rng), len(targets)
    epochs, batch_size = count(epochs, "epochs"), min(count(batch_size, "batch_size"), n)
    record_every = count(record_every, "record_every")
    per_epoch = math.ceil(n / batch_size)

    def one_epoch(_: int) -> Iterator[_Batch]:
        rows = rng.integers(n, size=n) if replace else rng.permutation(n)
        return zip(_cut(features[rows], batch_size), _cut(targets[rows], batch_size), strict=True)

    batches = chain.from_iterable(map(one_epoch, range(epochs)))
    weights, times = _descend(
        gradient, w, batches, epochs * per_epoch, learning_rate, record_every, callback, per_epoch
    )
    return Trajectory(weights, times, times // per_epoch + times % per_epoch * batch_size / n)


def _cut(rows: NDArray[Any], size: int) -> Iterable[NDArray[Any]]:
    """Batches of `size` rows, and a short one of what is left."""
    whole = len(rows) // size
    full, rest = np.split(rows, [whole * size])
    return chain(full.reshape(whole, size, *rows.shape[1:]), [rest] if len(rest) else [])


def _descend(
    gradient: Function,
    w: Array,
    batches: Iterable[_Batch],
    steps: int,
    learning_rate: _Rate,
    record_every: int = 1,
    callback: Callable[[int, Array], object] | None = None,
    per_epoch: int = 1,
) -> tuple[Array, NDArray[np.intp]]:
    """One step for each batch. Returns the recorded iterates and their step numbers."""
    schedule = learning_rate if callable(learning_rate) else None
    alpha = np.array(1.0 if schedule else positive(learning_rate, "learning_rate"))
    weights, shape, t = _reserve(w, math.ceil(steps / record_every) + 1), w.shape, 0
    with np.errstate(over="ignore", invalid="ignore"):  # one clear warning comes below
        for X, y in batches:
            if t % record_every == 0:
                weights[t // record_every] = w
            if schedule:
                alpha[()] = _scheduled(schedule, t)
            new = w - alpha * returned(gradient(w.copy(), X, y), shape, "gradient")
            if not math.isfinite((flat := new.ravel()).dot(flat)):
                message = (
                    f"The weights overflowed or became NaN at step {t + 1}, so the run ends "
                    "before it. Try a smaller step (learning_rate), and check the gradient."
                )
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
                break
            w, t = new, t + 1
            if callback is not None and t % per_epoch == 0:
                callback(t // per_epoch - 1, w.copy())
    times = np.append(np.arange(0, t, record_every), t)
    weights[len(times) - 1] = w
    return weights[: len(times)], times


def _scheduled(schedule: Callable[[int], float], t: int) -> float:
    """The step size at step t. A schedule may decay all the way to zero."""
    try:
        alpha = schedule(t)
    except ZeroDivisionError as error:
        error.add_note("The steps are counted from t = 0, so write 1 / (1 + t) for 1 / t.")
        raise
    return 0.0 if t and alpha == 0 else positive(alpha, "What learning_rate returns")


def _reserve(w: Array, m: int) -> Array:
    """Room for m iterates, if they fit, with their steps and epochs, within the limit."""
    size = 8 * m * (w.size + 2)
    if size > _MOST_BYTES:
        raise ValueError(
            f"Recording {m:,} iterates needs {size / 2**30:,.1f} GiB, and the limit is 1 GiB. "
            "Keep fewer with sgd(..., record_every=...); batch_size=len(y) makes it plain descent."
        )
    return np.empty((m, *w.shape))
