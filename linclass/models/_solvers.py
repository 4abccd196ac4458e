"""Two minimisers: Newton where a Hessian is affordable, and L-BFGS where it is not."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from linclass._guards import Array
from linclass.models._objectives import Objective, Point
from linclass.newton import _solve


class Result(NamedTuple):
    w: Array
    steps: int
    converged: bool


def warm_start(objective: Objective, w: Array) -> Array:
    """Better weights than w, if there are rows enough to get them cheaply from an eighth."""
    if len(objective.y) < max(20_000, 160 * w.size):
        return w
    thinned = objective.thinned()
    point = thinned(warm_start(thinned, w), hessian=True)
    for _ in range(15):
        step, promise = _newton_step(point)
        if promise < 1 / len(thinned.y):  # less than the sampling error
            return point.w + step
        point = _line_search(thinned, point, step) or point
    return point.w


def newton(
    objective: Objective,
    w: Array,
    tol: float,
    max_iter: int,
    hopeless: Callable[[Array, Array], bool] | None = None,
) -> Result:
    """Stop after a step that promises less than `tol` and moves no score by more than √tol.

    The second test matters for a weight that rests on a few rows, and so hardly changes the mean
    loss. If the loss has settled but overlap is not proved, `hopeless(w, step)` is asked, once,
    whether the classes are separated.
    """
    point, last_move = objective(w, hessian=True), np.inf
    for steps in range(1, max_iter + 1):
        step, promise = _newton_step(point)
        if promise < max(tol, 1e-20):
            outright, move = objective.movement(point.w, step)
            if hopeless and not _proves_overlap(point.hessian, outright):
                if hopeless(point.w, step):
                    return Result(point.w, steps, False)
                hopeless = None
            if move < np.sqrt(tol) or last_move <= move < 1e-6:  # or only rounding is left
                return Result(point.w + step, steps, True)
            last_move = move
        if (better := _line_search(objective, point, step)) is None:
            break
        point = better
    if hopeless:
        hopeless(point.w, step)
    return Result(point.w, steps, False)


def lbfgs(objective: Objective, w: Array, gram: Array, tol: float, max_iter: int) -> Result:
    """Quasi-Newton steps, from a first guess of the Hessian that undoes the columns' correlation.

    0.02 is a typical P(1 − P) near a good fit. The promise of a step is only an estimate here, so
    it must stay below `tol` for three steps running.
    """
    guess = 0.02 * gram + objective.penalty
    size = np.sqrt(np.diag(guess))
    inverse = np.linalg.inv(guess / np.outer(size, size)) / np.outer(size, size)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=20)
    point, calm, stretch = objective(w), 0, 0.2
    for steps in range(1, max_iter + 1):
        step, shares = -point.gradient, []
        for s, change, curvature in reversed(history):
            shares.append(np.vdot(s, step) / curvature)
            step -= shares[-1] * change
        step = stretch * step @ inverse
        for s, change, curvature in history:
            step += (shares.pop() - np.vdot(change, step) / curvature) * s
        calm = calm + 1 if -np.vdot(point.gradient, step) / 2 < max(tol, 1e-20) else 0
        if calm == 3 or (better := _line_search(objective, point, step)) is None:
            return Result(point.w, steps, calm > 0)
        s, change = better.w - point.w, better.gradient - point.gradient
        if (curvature := float(np.vdot(s, change))) > 0:
            history.append((s, change, curvature))
            stretch = curvature / float(np.vdot(change @ inverse, change))
        point = better
    return Result(point.w, max_iter, False)


def _newton_step(point: Point) -> tuple[Array, float]:
    """The step, which leaves the last class of a softmax alone, and the fall that it promises."""
    step, free = np.zeros_like(point.w), len(point.hessian)
    step.flat[:free] = -_solve(point.hessian, point.gradient.ravel()[:free])
    return step, -float(np.vdot(point.gradient, step)) / 2


def _line_search(objective: Objective, point: Point, step: Array) -> Point | None:
    """Halve the step until the loss falls, or at least does not rise by more than its rounding."""
    slope = float(np.vdot(point.gradient, step))
    with np.errstate(all="ignore"):
        for size in 0.5 ** np.arange(100):
            trial = objective(point.w + size * step, hessian=point.hessian.size > 0)
            if trial.loss <= point.loss * (1 + 1e-14) + 1e-16 + 1e-4 * size * slope:
                return trial
    return None


def _proves_overlap(H: Array, movement: float) -> bool:
    """Whether a Newton step shows that a best fit exists.

    The step solves Σ λᵢaᵢ = 0 for the rows aᵢ of `_separation`, where each λᵢ is a wrong class's
    probability times a factor that is positive if no score moves by ½. Positive λ means overlap,
    provided that H was fit to solve with.
    """
    curvature = np.linalg.eigvalsh(H)
    return bool(movement < 0.25 and curvature[0] > 1e-10 * max(curvature[-1], 1))
