import numpy as np
import pandas as pd

from linclass import datasets
from linclass.gradients import cross_entropy_gradient
from linclass.sgd import gradient_descent
from tests.exercises.routes import route, scikit_learns_fit

MODEL = scikit_learns_fit(datasets.donner().X, datasets.donner().y, 1e-10)
RISKS = MODEL.predict_proba([[30, 1], [30, 0]])[:, 1]


def in_place(gradient, w, X, y, alpha, steps):
    while (steps := steps - 1) >= 0:
        w -= alpha * gradient(w, X, y)
    return w


def recursive(gradient, w, X, y, alpha, steps):
    return (
        recursive(gradient, w - alpha * gradient(w, X, y), X, y, alpha, steps - 1)
        if steps
        else list(w)
    )


def whole_run(gradient, w, X, y, alpha, steps):
    return gradient_descent(gradient, w, X, y, learning_rate=alpha, steps=steps)


def returns_early(gradient, w, X, y, alpha, steps):
    for _ in range(steps):
        w = w - alpha * gradient(w, X, y)
        return w


def no_step_size(gradient, w, X, y, alpha, steps):
    for _ in range(steps):
        w = w - gradient(w, X, y)
    return w


RIGHT = {
    "divide_by_four": [
        route("divide_by_four", "= abs(w[j]*mu*(1 - mu))"),
        route("divide_by_four", "= abs(mu*(1 - mu)*d(x @ w, x[j]))", "= (1 - mu)*mu*abs(w[j])"),
        route("divide_by_four", "= mu*(1 - mu)*abs(w[j])", "<= 0.25*abs(w[j])"),
    ],
    "descend": [in_place, recursive, lambda *args: whole_run(*args).final],
    "unstandardise": [
        lambda v, mean, sd: np.linalg.solve([[1, mean, 0], [0, sd, 0], [0, 0, 1]], v),
        lambda v, mean, sd: (v @ [1, -mean / sd, 0], v[1] / sd, v[2]),
        lambda v, mean, sd: pd.Series(v / [1, sd, 1] - [v[1] * mean / sd, 0, 0]),
    ],
    "decade_odds_ratio": [2.19, 1.081**10, np.exp(10 * MODEL.coef_[:, 0])],
    "risk_ratio": [2.30, 0.671 / 0.292, RISKS[0] / RISKS[1]],
}
WRONG = {
    "divide_by_four": [
        (
            route(
                "divide_by_four",
            ),
            "a step is missing",
        ),
        (
            route(
                "divide_by_four",
                "<= 0.25*abs(w[j])",
            ),
            "a step is missing",
        ),
        (
            route(
                "divide_by_four",
                "= mu*(1 - mu)*w[j]",
            ),
            "Line 2 does not follow",
        ),
        (
            route(
                "divide_by_four",
                "= abs(mu*(1 - mu)*x[j])",
            ),
            "Line 2 does not follow",
        ),
        (
            route(
                "divide_by_four",
                "= abs(mu*(1 - mu)*w[j])",
                ">= 0",
            ),
            "The >= of line 3",
        ),
    ],
    "descend": [
        (lambda g, w, X, y, alpha, steps: in_place(g, w, X, y, -alpha, steps), "climbs"),
        (
            lambda g, w, X, y, alpha, steps: in_place(g, w, X, y, alpha, steps - 1),
            "one step too few",
        ),
        (lambda g, *rest: in_place(cross_entropy_gradient, *rest), "the one that is passed in"),
        (returns_early, "return is inside the loop"),
        (no_step_size, "rate of 1. The step size is alpha"),
        (lambda g, w, X, y, alpha, steps: in_place(g, w, X, y, alpha / len(y), steps), "0.0217"),
        (whole_run, "run.final"),
    ],
    "unstandardise": [
        (lambda v, mean, sd: [v[0], v[1] / sd, v[2]], "intercept changes too"),
        (lambda v, mean, sd: [v[0] - v[1] * mean / sd, v[1], v[2]], "divide it by sd"),
        (lambda v, mean, sd: [v[0], mean + sd * v[1], v[2]], "as if it were an age"),
        (lambda v, mean, sd: [v[0] + v[1] * mean / sd, v[1] / sd, v[2]], "not added"),
        (lambda v, mean, sd: [v[0] - v[1] * mean, v[1] / sd, v[2]], "divided by sd too"),
        (lambda v, mean, sd: v * sd + mean, "For w_z = [-0.7, 1, 1.6], mean = 31.8, sd = 12.4"),
        (lambda v, mean, sd: [v[0] - v[1] * mean / sd, v[1] / sd], "should be of shape (3,)"),
    ],
    "decade_odds_ratio": [
        (10.81, "multiply"),
        (1.81, "compounds"),
        (0.78, "log odds"),
        (1.08, "one year"),
        (1.19, "new odds over old"),
        (2.2, "more digits"),
    ],
    "risk_ratio": [
        (4.94, "odds ratio"),
        (RISKS[1] / RISKS[0], "Turn it over"),
        (0.38, "difference"),
        (0.67, "man's risk"),
        (RISKS[1], "woman's risk"),
        ((1 - RISKS[0]) / (1 - RISKS[1]), "surviving"),
        (RISKS, "single number"),
    ],
}
