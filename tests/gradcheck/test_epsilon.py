"""An epsilon or a clip in the loss is excused, whatever the loss, and a bug beside it is not."""

import math

import numpy as np
import pytest

from linclass.gradcheck import check_gradient
from linclass.testing import assert_gradient, binary_problems
from tests.gradcheck import corpus


@pytest.mark.parametrize("penalty", corpus.PENALTIES)
@pytest.mark.parametrize("family", corpus.FAMILIES)
def test_the_verdict_ignores_the_sign_the_family_and_the_penalty(family, penalty):
    for seed, (eps, ones) in enumerate([(1e-5, True), (1e-8, False)]):
        problem = corpus.problem_for(family, np.random.default_rng(seed), ones=ones)
        for sign in (1, -1):
            check = check_gradient(*corpus.padded(family, penalty, sign, eps), *problem)
            assert (check.verdict, "epsilon" in check.message) == ("pass", True)


BUGS = {
    "n - 1": lambda g, w, X, y: g(w, X, y) * 40 / 39,
    "a slight factor": lambda g, w, X, y: g(w, X, y) * 1.0002,
    "a slight penalty": lambda g, w, X, y: g(w, X, y) + 1e-4 * w,
    "an offset": lambda g, w, X, y: g(w, X, y) + 1e-3,
    "a lost row": lambda g, w, X, y: g(w, X[1:], y[1:]),
}


@pytest.mark.parametrize("bug", BUGS)
@pytest.mark.parametrize("family", corpus.FAMILIES)
@pytest.mark.thorough
def test_a_bug_beside_an_epsilon_fails(family, bug):
    problem = corpus.problem_for(family, np.random.default_rng(2))
    for sign, eps in [(1, 0), (-1, 1e-8)]:
        loss, right = corpus.padded(family, "for each weight", sign, eps)
        check = check_gradient(loss, lambda *a, g=right: BUGS[bug](g, *a), *problem)
        assert check.verdict == "fail"


def test_a_loop_over_rows_with_the_math_module():
    def loss(w, X, y):
        chances = [1 / (1 + math.exp((1 - 2 * t) * (x @ w))) for x, t in zip(X, y, strict=True)]
        return -sum(math.log(p + 1e-7) for p in chances) / len(y)

    problem = corpus.problem(np.random.default_rng(0), n=9)
    assert check_gradient(loss, corpus.gradient, *problem).verdict == "pass"


def test_where_an_epsilon_takes_over_or_cannot_be_measured_the_check_is_inconclusive():
    w, X, y = corpus.problem(np.random.default_rng(0))
    check = check_gradient(corpus.guarded_loss(1e-5), corpus.gradient, 9 * w, X, y)
    assert (check.verdict, "goes flat" in check.message) == ("inconclusive", True)
    assert check_gradient(lambda w: np.log(w + 1e-8), np.reciprocal, 0.5).verdict == "inconclusive"


def test_a_hinge_whose_gradient_ignores_the_margin_is_not_taken_for_a_clip():
    w, X, y = corpus.problem(np.random.default_rng(0))
    hinge = lambda w, X, s: np.mean(np.maximum(0, 1 - s * (X @ w)))  # noqa: E731
    check = check_gradient(hinge, lambda w, X, s: -X.T @ s / len(s), w, X, 2 * y - 1)
    assert (check.verdict, "kink" in check.message) == ("fail", True)


@pytest.mark.parametrize("kind", [("L2", -1, 1e-8), ("none", 1, 1e-10)])
@pytest.mark.thorough
def test_the_property_test_takes_an_epsilon(kind):
    assert_gradient(*corpus.padded("logistic", *kind), binary_problems())


def relu_network(w, X, y):
    """One hidden layer of four units, a loss with an epsilon, and the textbook gradient."""
    W, v = w[:-4].reshape(-1, 4), w[-4:]
    hidden = np.maximum(X @ W, 0)
    p = 1 / (1 + np.exp(-hidden @ v))
    loss = -np.sum(y * np.log(p + 1e-8) + (1 - y) * np.log(1 - p + 1e-8))
    return loss, np.r_[(X.T @ (np.outer(p - y, v) * (hidden > 0))).ravel(), hidden.T @ (p - y)]


@pytest.mark.parametrize("seed", range(3))
def test_the_gap_of_a_relu_network_is_not_taken_for_a_penalty(seed):
    rng = np.random.default_rng(seed)
    w, X, y = rng.normal(size=16) / 2, rng.normal(size=(20, 3)), rng.integers(2, size=20)
    assert check_gradient(relu_network, None, w, X, y).verdict == "pass"
