"""The functions that a derivation may use without defining them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from linclass._support.expressions import BadText
from linclass.glm import sigmoid
from linclass.softmax import softmax

MOST_TERMS = 10_000  # of a sum, counting those of the sums around it


class Undefined(BadText):
    """A function refused its arguments, which at most points only means "no value here"."""


class TooManyTerms(BadText):
    """A sum that is beyond the limit."""


class Misfit(BadText):
    """Shapes that do not fit each other, or an index that does not fit a shape."""


def _outer(a: Any, b: Any) -> Any:
    if np.ndim(a) != 1 or np.ndim(b) != 1:
        raise Misfit(f"outer needs two vectors, not the shapes {np.shape(a)} and {np.shape(b)}.")
    return np.outer(a, b)


def _eye(size: Any) -> Any:
    if np.ndim(size) or size not in range(1, 101):
        raise BadText("eye needs a whole number from 1 to the limit of 100.")
    return np.eye(int(size))


def _factorial(n: float) -> float:
    return math.gamma(n + 1) if 0 <= n <= 170 else math.inf if n > 0 else math.nan


def _unary(f: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Without NumPy's second argument, which is an array to overwrite."""
    return lambda x: f(np.asarray(x, dtype=float))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _unary(getattr(np, name)) for name in ("exp", "log", "sqrt", "abs", "diag", "trace")},
    **{name: _unary(getattr(np, name)) for name in ("sin", "cos", "sinh", "cosh", "tanh")},
    **{name: _unary(getattr(np, name)) for name in ("log2", "sign")},
    **{name: _unary(getattr(np.linalg, name)) for name in ("norm", "inv", "det")},
    "ln": _unary(np.log),
    "logit": _unary(lambda p: np.log(p) - np.log1p(-p)),
    "softplus": _unary(lambda z: np.logaddexp(0, z)),
    "logsumexp": _unary(lambda z: np.logaddexp.reduce(z, axis=-1)),
    "sigmoid": sigmoid,
    "softmax": softmax,
    "factorial": _unary(np.vectorize(_factorial, otypes=[float])),
    "outer": _outer,
    "eye": _eye,
    "len": len,
}
