"""`weights_`, `coef_` and `intercept_`: three views of one array, which a user may change."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from linclass._support.errors import NotFittedError
from linclass._support.guards import Array, finite
from linclass.models._solve.fit import CentredWeights


class Coefficients:
    """As in scikit-learn, predictions follow both `model.coef_ = c` and `model.coef_[0, 1] = 0`."""

    _binary: ClassVar[bool]
    _weights: CentredWeights  # as fitted
    _current: Array  # as the user sees them: a row for each term, and a column for each score

    @property
    def weights_(self) -> Array:
        """The intercept and then the slopes: (p,), or (p, k) for softmax. It can be set."""
        return self._require_current()[:, 0] if self._binary else self._require_current()

    @weights_.setter
    def weights_(self, value: Any) -> None:
        w = np.atleast_1d(finite(value, "weights_"))
        if hasattr(self, "_weights") and w.shape != self.weights_.shape:
            raise ValueError(f"weights_ must have shape {self.weights_.shape}, not {w.shape}.")
        self._assign(w[0], w[1:].T)

    @property
    def intercept_(self) -> Array:
        """The first row of `weights_`, as in scikit-learn. It can be set."""
        return np.asarray(self._require_current()[0])

    @intercept_.setter
    def intercept_(self, value: Any) -> None:
        no_slopes = np.empty((np.size(value), 0))
        self._assign(value, self.coef_ if hasattr(self, "_current") else no_slopes)

    @property
    def coef_(self) -> Array:
        """The slopes, with a row for each score, as in scikit-learn. It can be set."""
        return self._require_current()[1:].T

    @coef_.setter
    def coef_(self, value: Any) -> None:
        self._assign(self.intercept_ if hasattr(self, "_current") else 0, value)

    def _assign(self, intercept: Any, coef: Any) -> None:
        """Make a new array, so that an earlier `saved = model.coef_` keeps its values."""
        intercept, coef = finite(intercept, "intercept_"), np.atleast_2d(finite(coef, "coef_"))
        if hasattr(self, "_weights") and coef.shape != self.coef_.shape:
            raise ValueError(f"coef_ must have shape {self.coef_.shape}, not {coef.shape}.")
        if intercept.size not in (1, len(coef)):
            raise ValueError(f"intercept_ must have shape ({len(coef)},), not {intercept.shape}.")
        self._current = np.vstack([np.broadcast_to(intercept.ravel(), len(coef)), coef.T])

    def _require_current(self) -> Array:
        if not hasattr(self, "_current"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y).")
        return self._current

    def _is_as_fitted(self) -> bool:
        w = self._require_current()
        return hasattr(self, "_weights") and np.array_equal(
            w, self._weights.uncentred, equal_nan=True
        )

    def _weights_in_force(self) -> CentredWeights:
        if self._is_as_fitted():
            return self._weights  # the same weights, in a form that keeps more digits
        w = finite(self._current, "weights_")
        return CentredWeights(np.zeros(len(w) - 1), w[0], w[1:])
