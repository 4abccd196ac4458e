"""Linear models for classification, from scratch.

The mathematics is in `glm`, `losses`, `gradients` and `softmax`; the optimisers are in `sgd` and
`newton`; `gradcheck` checks derivatives. To fit a table of your own, start here:

>>> import linclass
>>> donner = linclass.datasets.donner()
>>> linclass.LogisticRegression().fit(donner.table, donner.y).weights_.round(4)
array([-3.2304,  0.0782,  1.5973])

`derivations`, `diagnosis`, `plots`, `testing` and `exercises` load only when you import them.
"""

# ruff: noqa: F401
from __future__ import annotations

from linclass import datasets, glm, gradcheck, gradients, losses, newton, sgd, softmax, trajectory
from linclass._support.errors import (
    CollinearityWarning,
    ConvergenceWarning,
    NotFittedError,
    SeparationWarning,
)
from linclass.models import (
    Design,
    LikelihoodRatioTest,
    LogisticRegression,
    SoftmaxRegression,
    Summary,
    compare,
)

__version__ = "0.3.0"

__all__ = [
    "CollinearityWarning",
    "ConvergenceWarning",
    "Design",
    "LikelihoodRatioTest",
    "LogisticRegression",
    "NotFittedError",
    "SeparationWarning",
    "SoftmaxRegression",
    "Summary",
    "compare",
]
