"""Newton's method: step to the bottom of the parabola that matches the loss, w ← w − H⁻¹∇L."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from linclass._errors import ConvergenceWarning
from linclass._guards import Array, Function, count, optimiser_problem, positive, returned
from linclass.trajectory import Trajectory

__all__ = ["newton"]

_LOST_CURVATURE = (
    "Newton's method did not converge: the loss still slopes along a direction whose curvature is "
    "lost in rounding. Centre and scale the columns of X, and check that a best fit exists."
)


def newton(
    loss: Function,
    gradient: Function,
    hessian: Function,
    w0: ArrayLike,
    X: ArrayLike,
    y: ArrayLike,
    *,
    tol: float = 1e-10,
    max_iter: int = 100,
) -> Trajectory:
    """Minimise `loss(w, X, y)`. The gradient has the shape of w, and the Hessian that shape twice.

    A step that overshoots is halved until the loss falls. The parabola promises a fall of
    ∇LᵀH⁻¹∇L / 2, half the squared Newton decrement; the step that promises less than `tol` is
    the last. Each step counts as one epoch.

    >>> from linclass.gradients import cross_entropy_gradient, cross_entropy_hessian
    >>> from linclass.losses import cross_entropy
    >>> model = cross_entropy, cross_entropy_gradient, cross_entropy_hessian
    >>> newton(*model, [0], [[1], [1], [1], [1]], [1, 1, 1, 0]).final.round(4)  # log 3
    array([1.0986])
    """
    w, X, y = optimiser_problem(w0, X, y)
    tol, max_iter = positive(tol, "tol"), count(max_iter, "max_iter")
    value = float(_checked(loss(w, X, y), (), "loss"))
    iterates = [w]
    problem = (
        f"Newton's method did not converge in max_iter={max_iter} steps. "
        "Allow more, start nearer to the minimum, or test the Hessian with check_gradient."
    )
    for _ in range(max_iter):
        g = _checked(gradient(w, X, y), w.shape, "gradient")
        H = _checked(hessian(w, X, y), w.shape + w.shape, "Hessian")
        step, unbent = _solve(H.reshape(w.size, w.size), g.ravel())
        step = step.reshape(w.shape)
        rounding = 1e-15 * abs(value)
        last = np.vdot(g, step) / 2 <= max(tol, rounding)
        ceiling = value + rounding if last else value  # the last fall may be too small to see
        with np.errstate(all="ignore"):  # a wild trial step may overflow; it is then halved
            while (w - step != w).any() and not (value := loss(w - step, X, y)) < ceiling:
                step = step / 2
        moved = (w - step != w).any()
        if moved:
            w = w - step
            iterates.append(w)
        if last:
            problem = _LOST_CURVATURE if (np.abs(unbent) > 1e-10).any() else ""
            break
        if not moved:
            problem = (
                "Newton's method did not converge: no step lowers the loss. "
                "Test the gradient with check_gradient."
            )
            break
    if problem:
        warnings.warn(problem, ConvergenceWarning, stacklevel=2)
    steps = np.arange(len(iterates))
    return Trajectory(np.array(iterates), steps, steps.astype(float))


def _checked(value: object, shape: tuple[int, ...], name: str) -> Array:
    array = returned(value, shape, name)
    if not np.isfinite(array).all():
        raise ValueError(f"The {name} is NaN or infinite. Does its formula overflow? Start at 0.")
    return array


def _solve(H: Array, g: Array) -> tuple[Array, Array]:
    """H⁻¹g, and the slopes along any directions in which H has no curvature.

    Along those we take a plain gradient step. H is first scaled to a unit diagonal, so that "no
    curvature" does not depend on units.
    """
    diagonal = np.abs(np.diag(H))
    scale = np.sqrt(np.where(diagonal > 1e-200, diagonal, 1.0))
    curvature, directions = np.linalg.eigh(H / np.outer(scale, scale))
    slopes, flat = directions.T @ (g / scale), curvature < 1e-14 * len(g)
    return directions @ (slopes / np.where(flat, 1.0, curvature)) / scale, slopes[flat]
