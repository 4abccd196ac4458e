"""Each exercise accepts its solution and an independent answer, and explains a wrong one."""

import numpy as np
import pytest
from scipy import special
from sklearn import linear_model, metrics

from linclass import LogisticRegression, SoftmaxRegression, datasets
from linclass.exercises import check, hint, solution
from linclass.exercises._kinds import EXERCISES
from linclass.gradcheck import finite_difference
from linclass.losses import cross_entropy, l2_penalty
from linclass.softmax import center, pin_class, softmax_loss

expit = special.expit
DONNER = datasets.donner()


def slope_of(loss):
    return lambda w, *args: finite_difference(loss, w, *args)


def repeat_steps(sign):
    def run(gradient, w, X, y, alpha, steps):
        while (steps := steps - 1) >= 0:
            w += sign * alpha * gradient(w, X, y)
        return w

    return run


def rate_by_sorting(n):
    samples = [datasets.simulate(n, rng=seed) for seed in range(2000)]
    return np.mean([np.abs(np.diff(s.y[s.X[:, 0].argsort()])).sum() <= 1 for s in samples])


def by_log_loss(X, y, X_valid, y_valid, candidates):
    def score(l2):
        model = linear_model.LogisticRegression(C=1 / (len(y) * l2)).fit(X, y)
        return metrics.log_loss(y_valid, model.predict_proba(X_valid))

    return min(candidates, key=score)


def scikit_learns_odds_ratio():
    model = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-10)
    return np.exp(model.fit(DONNER.X, DONNER.y).coef_[0, 1])


# name: (a right answer by another method, a plausible wrong one, words in the feedback on that)
ANSWERS = {
    "design_matrix": (
        lambda age, sex: [[1, a, s != "female"] for a, s in zip(age, sex, strict=True)],
        lambda age, sex: np.c_[age, sex == "male"],
        "ones is missing",
    ),
    "one_hot_rank": (5, 6, "add up to"),
    "crossing_age": (
        lambda w, male: np.roots([w[1], w[0] + male * w[2] - 1])[0],
        lambda w, male: (1 - w[0]) / w[1],
        "right for women",
    ),
    "inverse_logit": (lambda z, b: expit(z * np.log(b)), lambda z, b: expit(z), "base e only"),
    "loss_at_zero": (0.69, 0.5, "probability"),
    "best_intercept": (lambda y: np.log(sum(y) / sum(1 - y)), lambda y: y.mean(), "Which score"),
    "stable_loss": (
        lambda eta, y: np.mean(np.logaddexp(0, eta) - y * eta),
        lambda eta, y: -np.mean(y * np.log(expit(eta)) + (1 - y) * np.log(1 - expit(eta))),
        "NaN",
    ),
    "signed_loss": (
        lambda eta, s: -special.log_expit(s * eta).mean(),
        lambda eta, s: -special.log_expit(s * eta).sum(),
        "1/n missing",
    ),
    "logistic_gradient": (
        slope_of(cross_entropy),
        lambda w, X, y: X.T @ (y - expit(X @ w)) / len(y),
        "sign is flipped",
    ),
    "first_wrong_line": (3, 5, "earlier"),
    "name_the_bugs": (
        {"d": "factor", "c": "Shape", "b": "sign ", "a": "intercept"},
        {"a": "intercept", "b": "factor", "c": "shape", "d": "sign"},
        "gradient_b",
    ),
    "poisson_gradient": (
        slope_of(lambda w, X, y: np.mean(np.exp(X @ w) - y * (X @ w))),
        lambda w, X, y: X.T @ (np.exp(X @ w) - y),
        "1/n missing",
    ),
    "descend": (repeat_steps(-1), repeat_steps(1), "climbs"),
    "unstandardise": (
        lambda v, mean, sd: np.linalg.solve([[1, mean, 0], [0, sd, 0], [0, 0, 1]], v),
        lambda v, mean, sd: [v[0], v[1] / sd, v[2]],
        "intercept",
    ),
    "decade_odds_ratio": (2.19, 10.81, "multiply"),
    "risk_ratio": (2.30, 4.94, "odds ratio"),
    "sgd_update": (
        lambda w, x, y, alpha: w + alpha * (y - expit(w @ x)) * x,
        lambda w, x, y, alpha: w - alpha * (expit(x) - y) * x,
        "not the features",
    ),
    "predicted_floor": (2e-3, 1e-3, "α²"),
    "rescued_schedule": (lambda t: 1 / (1 + t) ** 0.5, lambda t: 2 / (1 + t), "stalls"),
    "polyak_average": (
        lambda W: [W[: t + 1].mean(axis=0) for t in range(len(W))],
        lambda W: W.mean(axis=0),
        "only the last",
    ),
    "is_separated": (
        lambda x, y: any((s * (2 * y - 1) * (x - t) >= 0).all() for t in x for s in (1, -1)),
        lambda x, y: x[y == 0].max() < x[y == 1].min() or x[y == 1].max() < x[y == 0].min(),
        "tie",
    ),
    "separation_rate": (rate_by_sorting, lambda n: 0.057, "n = 10"),
    "penalised_gradient": (
        slope_of(lambda w, X, y, l2: cross_entropy(w, X, y) + l2 * l2_penalty(w)),
        lambda w, X, y, l2: X.T @ (expit(X @ w) - y) / len(y) + l2 * w,
        "Only the intercept",
    ),
    "default_odds_ratio": (scikit_learns_odds_ratio(), 2.84, "four"),
    "stable_softmax": (
        lambda z: special.softmax(z, axis=1),
        lambda z: np.exp(z - z.max()) / np.exp(z - z.max()).sum(axis=1, keepdims=True),
        "NaN",
    ),
    "softmax_jacobian": (
        slope_of(special.softmax),
        lambda z: np.diag(special.softmax(z) - special.softmax(z) ** 2),
        "other probabilities",
    ),
    "multiclass_gradient": (
        slope_of(softmax_loss),
        lambda *problem: slope_of(softmax_loss)(*problem).T,
        "transposed",
    ),
    "logistic_from_softmax": (
        slope_of(cross_entropy),
        lambda w, X, y: slope_of(softmax_loss)(np.c_[-w, w], X, y)[:, 1],
        "2w",
    ),
    "null_vector": (
        lambda p, k: np.ones((p, k)),
        lambda p, k: np.tile(np.arange(k), (p, 1)),
        "differences",
    ),
    "pin_and_center": (
        lambda w, c: [pin_class(w, c), center(w)],
        lambda w, c: (pin_class(w, c), w - w.mean(axis=0)),
        "each row",
    ),
    "class_odds_ratio": (
        lambda w, j, a, b: special.softmax(w[j])[a] / special.softmax(w[j])[b],
        lambda w, j, a, b: np.exp(w[j, a]),
        "shift",
    ),
    "pinning_cost": (
        lambda w, c: l2_penalty(pin_class(w, c)) - l2_penalty(center(w)),
        lambda w, c: l2_penalty(pin_class(w, c)) - l2_penalty(w),
        "centred",
    ),
    "choose_l2": (by_log_loss, lambda X, y, _, __, l2s: by_log_loss(X, y, X, y, l2s), "validation"),
    "precision_recall": (
        lambda y, p: (metrics.precision_score(y, p), metrics.recall_score(y, p)),
        lambda y, p: (metrics.recall_score(y, p), metrics.precision_score(y, p)),
        "swapped",
    ),
    "cost_threshold": (lambda a, m: expit(np.log(a / m)), lambda a, m: m / (a + m), "swapped"),
    "digits_by_sgd": (
        lambda X, y: SoftmaxRegression(l2=1e-3).fit(X[:, 1:], y).weights_,
        lambda X, y: X.T @ np.eye(10)[y],
        "aim is 95%",
    ),
}


@pytest.mark.parametrize("name", EXERCISES)
def test_exercise(name):
    right, wrong, words = ANSWERS[name]
    pasted = {}
    exec(solution(name).code, pasted)
    assert check(name, pasted[name]).verdict == "correct"
    assert check(name, right).verdict == "correct", check(name, right)
    feedback = check(name, wrong)
    assert (feedback.verdict, bool(feedback)) == ("wrong", False)
    assert words in feedback.message
    assert check(name, (lambda *args: ...) if callable(right) else ...).verdict == "not attempted"
    assert hint(name).text
    assert not hint(name).code


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize("junk", ["text", 77.7, [[1, 2], [3]], np.nan, np.ones((2, 2, 2)), {}])
def test_junk_is_wrong_and_raises_nothing(name, junk):
    assert check(name, junk).verdict == "wrong"
    assert check(name, lambda *args: junk).verdict == "wrong"


def test_an_exception_is_shown_as_the_students():
    def mine(w, X, y):
        return LogisticRegression().predict(X) / w

    feedback = check("logistic_gradient", mine)
    assert feedback.verdict == "error"
    assert "Your function raised NotFittedError" in feedback.message
    assert "`return LogisticRegression().predict(X) / w`" in feedback.message


def test_feedback_stays_text():
    assert "<b>" not in check("loss_at_zero", "<b>")._repr_html_()


@pytest.mark.parametrize("ask", [hint, solution, lambda name: check(name, 1)])
def test_a_mistyped_name_suggests_the_nearest(ask):
    with pytest.raises(ValueError, match="Did you mean 'unstandardise'"):
        ask("Unstandardize")
