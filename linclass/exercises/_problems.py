"""What the exercises of several notebooks share: small problems, and a judge of loops."""

from __future__ import annotations

from typing import Any

import numpy as np

from linclass._support.guards import Array
from linclass.diagnosis import diagnose
from linclass.exercises._attempt import Wrong, numbers
from linclass.glm import add_intercept


def problems(k: int = 2, matrix: bool = False) -> list[tuple[Array, Array, Any]]:
    """A few (w, X, y) with labels below k. The first is small enough to work by hand."""
    rng = np.random.default_rng(0)
    return [
        (
            rng.uniform(-1, 1, (p, k) if matrix else p).round(decimals),
            add_intercept(rng.standard_normal((n, p - 1)).round(decimals)),
            rng.permutation(np.arange(n) % k),
        )
        for n, p, decimals in [(3, 2, 1), (7, 4, 2), (23, 5, 2)]
    ]


def blame_the_update(history: list[Any], X: Array, y: Any, alpha: float) -> None:
    """Raise if `diagnose` finds a fault in these steps of descent, or a rate other than alpha."""
    weights = [numbers(w) for w in history]
    if any(w.shape != X.shape[1:] for w in weights):
        return
    found = diagnose(weights, X, y)
    if found.learning_rate and found.outcome == "elsewhere":
        raise Wrong(found.message)
    if found.learning_rate and not np.isclose(found.learning_rate, alpha):
        raise Wrong(
            f"With alpha = {alpha}, your steps have a rate of {found.learning_rate:.3g}. The step "
            "size is alpha: multiply the gradient by that alone."
        )
