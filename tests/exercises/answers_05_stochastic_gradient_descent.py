import numpy as np
import pandas as pd
from scipy.special import expit

from linclass.gradients import cross_entropy_gradient
from tests.exercises.routes import route


def in_place(w, x, y, alpha):
    w -= alpha * x * (1 / (1 + np.exp(-x.dot(w))) - y)
    return w


def counts(W):
    return np.arange(1, len(W) + 1)


RIGHT = {
    "batch_variance": [
        route("batch_variance", "= E(xi1**2)/4 + E(xi2*xi1)/2 + E(xi2**2)/4"),
        route(
            "batch_variance", "= E(xi1**2 + 2*xi1*xi2 + xi2**2)/4", "= (2*tau**2 + E(2*xi1*xi2))/4"
        ),
        route("batch_variance", "= (tau**2 + E(xi1*xi2))/2"),
    ],
    "sgd_update": [
        lambda w, x, y, alpha: w + alpha * (y - expit(w @ x)) * x,
        lambda w, x, y, alpha: list(w - alpha * cross_entropy_gradient(w, [x], [y])),
        in_place,
    ],
    "predicted_floor": [2e-3, 0.05 * 0.1587 / 4, np.float64(3.8e-3) / 2],
    "rescued_schedule": [
        lambda t: 1 / (1 + t) ** 0.5,
        lambda t: np.power(0.999, t),
        lambda t: 0.1 / (1 + t / 2500),
    ],
    "polyak_average": [
        lambda W: [W[: t + 1].mean(axis=0) for t in range(len(W))],
        lambda W: pd.DataFrame(W).expanding().mean(),
        lambda W: np.tri(len(W)) / counts(W)[:, None] @ W,
    ],
}
WRONG = {
    "batch_variance": [
        (
            route(
                "batch_variance",
            ),
            "cross term",
        ),
        (
            route(
                "batch_variance",
                "= 2*tau**2/4",
            ),
            "cross term",
        ),
        (
            route(
                "batch_variance",
                "= (E(xi1**2) + 2*E(xi1*xi2) + E(xi2**2))/2",
            ),
            "2 times",
        ),
        (
            route(
                "batch_variance",
                "= (xi1**2 + xi2**2)/4",
            ),
            "only inside E",
        ),
        (
            route(
                "batch_variance",
                "= E(xi1*xi2) + tau/2",
            ),
            "Line 2 does not follow",
        ),
    ],
    "sgd_update": [
        (lambda w, x, y, alpha: w - alpha * (expit(x) - y) * x, "not the features"),
        (lambda w, x, y, alpha: w - alpha * (x @ w - y) * x, "sigmoid is missing"),
        (lambda w, x, y, alpha: w + alpha * (expit(x @ w) - y) * x, "climbs"),
        (lambda w, x, y, alpha: w - (expit(x @ w) - y) * x, "step size is missing"),
        (lambda w, x, y, alpha: w - alpha * (expit(x * w) - y) * x, "single number"),
        (lambda w, x, y, alpha: w - alpha * (expit(x @ w) - y), "residual times x"),
    ],
    "predicted_floor": [
        (1e-3, "alpha squared"),
        (4e-3, "alpha = 0.1"),
        (0.05 * 0.1587, "quarter"),
        (0.1587 / 4, "Multiply"),
        (0.05 / 4, "trace"),
        (2e-4, "too small"),
    ],
    "rescued_schedule": [
        (lambda t: 2 / (1 + t), "stalls"),
        (lambda t: 100 / (1 + t), "largest steps"),
        (lambda t: 20 / (1 + t) ** 0.5, "noise floor"),
        (lambda t: 1 if t < 9990 else 0.001, "should be under 0.002"),
        (lambda t: 0.01, "fivefold"),
        (lambda t: 1 - t / 100, "t = 101"),
        (lambda t: 50 / t, "ZeroDivisionError"),
    ],
    "polyak_average": [
        (lambda W: W.mean(axis=0), "only the last"),
        (lambda W: W.cumsum(axis=0), "running sums"),
        (lambda W: W.cumsum(axis=0) / (counts(W) - 1)[:, None], "start at 1"),
        (lambda W: W.cumsum(axis=0) / counts(W), "could not be broadcast"),
        (lambda W: W.cumsum(axis=1) / counts(W)[:, None], "axis 0"),
    ],
}
