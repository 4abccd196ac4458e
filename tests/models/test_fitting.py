"""The estimators' numbers, against published values, peers and the plain teaching functions."""

import json
import tracemalloc
import warnings
from pathlib import Path

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from numpy.testing import assert_allclose

from linclass import (
    CollinearityWarning,
    ConvergenceWarning,
    LogisticRegression,
    SoftmaxRegression,
    datasets,
)
from linclass.glm import add_intercept
from linclass.gradients import (
    cross_entropy_gradient,
    cross_entropy_hessian,
    l2_gradient,
    l2_hessian,
)
from linclass.losses import cross_entropy, l2_penalty
from linclass.models._solve.objectives import Logistic, Softmax
from linclass.softmax import center, softmax, softmax_gradient, softmax_hessian, softmax_loss
from linclass.testing import binary_problems, softmax_problems
from tests.peers import scikit_learn_logistic

FIELD_CASES = json.loads((Path(__file__).parents[1] / "data/field_cases.json").read_text())
HOURS = np.array([1, 2, 2, 3, 4, 4, 5, 6, 6, 7, 8, 9.0])
PASSED = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1])
BEST = np.array([-2.030728725050566, 0.4298896908997816])


def draw(n, d, k, seed=0):
    """Correlated features on scales from 0.1 to 100, and labels from the softmax model."""
    rng = np.random.default_rng(seed)
    Z = rng.standard_normal((n, d)) + rng.standard_normal((n, 1))
    scores = Z @ rng.standard_normal((d, k)) / np.sqrt(d) + rng.gumbel(size=(n, k))
    return Z * np.geomspace(0.1, 100, d) + 3, scores.argmax(axis=1)


@pytest.mark.parametrize("case", FIELD_CASES, ids=lambda case: case["name"])
def test_field_case(case):
    model = {"logistic": LogisticRegression, "softmax": SoftmaxRegression}[case["model"]]()
    expect = case["expect"]

    def use():
        return model.fit(case["X"], case["y"]).predict_proba(case.get("predict", case["X"]))

    if "message" in expect:
        with pytest.raises((ValueError, UserWarning)) as said:
            use()
        assert any(word in str(said.value).lower() for word in expect["message"])
    elif "proba" in expect:
        assert_allclose(use(), expect["proba"], rtol=1e-8)
    else:
        use()
        assert_allclose(model.weights_, expect["coef"], rtol=1e-8)


def test_donner_summary(reference):
    want, data = reference["donner_logistic"], datasets.donner()
    summary = LogisticRegression().fit(data.table, data.y).summary()
    assert list(summary.names) == want["terms"]
    assert_allclose(summary.estimate, want["coef"], rtol=1e-10)
    assert_allclose(summary.std_error, want["se"], rtol=1e-10)
    assert_allclose(summary.z, want["z"], rtol=1e-10)
    assert_allclose(summary.p_value, want["p"], rtol=1e-10)
    assert_allclose(np.c_[summary.lower, summary.upper], want["wald_ci95"], rtol=1e-10)
    assert_allclose(summary.odds_ratio, want["odds_ratio"], rtol=1e-10)
    assert_allclose(summary.log_likelihood, want["loglik"], rtol=1e-12)


def test_penguin_summary(reference):
    want, data = reference["penguins_softmax"], datasets.penguins()
    table = {name: data.table[name] for name in want["terms"][1:]}
    species = np.array(data.class_names)[data.y]
    model = SoftmaxRegression().fit(table, species)
    summary = model.summary()
    assert_allclose(summary.estimate.T, want["coef"], rtol=1e-9)
    assert_allclose(summary.std_error.T, want["se"], rtol=1e-9)
    assert_allclose(summary.log_likelihood, want["loglik"], rtol=1e-12)
    assert model.score(table, species) == want["n_correct"] / want["n"]
    assert "class 'Chinstrap' against class 'Gentoo'" in repr(summary)
    assert_allclose(model.weights_.sum(axis=1), 0, atol=1e-10)


@pytest.mark.parametrize("name", ["spambase", "digits"])
def test_penalised_reference(name, reference):
    want = reference[name]
    data = datasets.spam() if name == "spambase" else datasets.digits()
    test = np.arange(len(data.y)) % 5 == 0
    if name == "spambase":
        X = np.log1p(data.X)
        X = (X - X[~test].mean(axis=0)) / X[~test].std(axis=0)
        model, loss = LogisticRegression(l2=want["l2"]), cross_entropy
    else:
        X, model, loss = data.X / 16, SoftmaxRegression(l2=want["l2"]), softmax_loss
    w = model.fit(X[~test], data.y[~test]).weights_
    objective = loss(w, add_intercept(X[~test]), data.y[~test]) + want["l2"] * l2_penalty(w)
    assert objective == pytest.approx(want["train_objective"], abs=1e-9)
    right = model.predict(X) == data.y
    assert (right[~test].sum(), right[test].sum()) == (want["train_correct"], want["test_correct"])


@pytest.mark.parametrize("k", [2, 4])
@pytest.mark.parametrize("n", [300, 25_000])
def test_agrees_with_statsmodels(n, k):
    X, y = draw(n, 5, k)
    peer = sm.MNLogit(k - 1 - y, add_intercept(X)).fit(disp=False, tol=1e-12)
    summary = SoftmaxRegression().fit(X, y).summary(level=0.9)
    assert_allclose(summary.estimate, peer.params[:, ::-1], rtol=1e-8)
    assert_allclose(summary.std_error, peer.bse[:, ::-1], rtol=1e-8)
    assert_allclose(summary.lower, peer.conf_int(0.1)[::-1, :, 0].T, rtol=1e-8)
    if k == 2:
        logistic = LogisticRegression().fit(X, y).summary()
        assert_allclose(logistic.estimate, -peer.params[:, 0], rtol=1e-8)
        assert_allclose(logistic.std_error, peer.bse[:, 0], rtol=1e-8)


@pytest.mark.parametrize(
    ("n", "d", "k"), [(200, 4, 2), (200, 4, 3), (3000, 40, 6), (40, 300, 2), (60, 200, 3)]
)
def test_penalised_agrees_with_scikit_learn(n, d, k):
    X, y = draw(n, d, k)
    with warnings.catch_warnings(action="ignore"):  # it may stop at its rounding error
        peer = scikit_learn_logistic(10, solver="newton-cholesky", tol=1e-12).fit(X, y)
    model = (LogisticRegression if k == 2 else SoftmaxRegression)(l2=10 / n).fit(X, y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-8)
    assert_allclose(model.coef_, peer.coef_, atol=1e-8)


def test_two_class_softmax_has_half_the_penalty_of_scikit_learn():
    X, y = draw(200, 4, 2)
    peer = scikit_learn_logistic(200 * 0.05 / 2, solver="newton-cholesky", tol=1e-10).fit(X, y)
    ours = SoftmaxRegression(l2=0.05).fit(X, y)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (3600, 1.7e9), (1e-200, 0)])
def test_units_do_not_matter(unit, offset):
    plain = LogisticRegression().fit(HOURS[:, None], PASSED)
    X = HOURS[:, None] * unit + offset
    model = LogisticRegression().fit(X, PASSED)
    assert_allclose(model.weights_[1] * unit, BEST[1], rtol=1e-10)
    assert_allclose(model.summary().z[1], plain.summary().z[1], rtol=1e-10)
    assert_allclose(model.predict_proba(X), plain.predict_proba(HOURS[:, None]), rtol=1e-10)


def test_powers_of_a_year_agree_with_mpmath():
    X = (1990 + HOURS[:, None]) ** [1, 2, 3]
    with mpmath.workdps(60):
        A, w = mpmath.matrix(add_intercept(X).tolist()), mpmath.zeros(4, 1)
        for _ in range(15):
            p = (A * w).apply(lambda eta: 1 / (1 + mpmath.exp(-eta)))
            covariance = (A.T * mpmath.diag([q * (1 - q) for q in p]) * A) ** -1
            w -= covariance * A.T * (p - mpmath.matrix(PASSED.tolist()))
    summary = LogisticRegression().fit(X, PASSED).summary()
    assert_allclose(summary.estimate, [float(v) for v in w], rtol=1e-8)
    assert_allclose(summary.std_error**2, [float(covariance[j, j]) for j in range(4)], rtol=1e-8)


@pytest.mark.parametrize("rows", [[41, 42, 43, 44], [0, 8, 47, 48], [40, 41, 42, 3]])
def test_a_rare_column_survives_the_warm_start(rows):
    """In the eighth of the rows that is sampled, the column is empty, or separates the classes."""
    X, y = draw(30_000, 3, 2)
    rare = np.isin(np.arange(len(y)), rows)
    y[rows] = [1, 1, 1, 0]
    X = np.column_stack([X, rare])
    peer = sm.Logit(y, add_intercept(X)).fit(disp=False, tol=1e-12)
    assert_allclose(LogisticRegression().fit(X, y).weights_, peer.params, rtol=1e-8)


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (60 * HOURS + 5, "'extra' is a linear combination of 'hours'"),
        (HOURS / 3, "'extra' is a linear combination of 'hours'"),
        (0 * HOURS, "'extra' is constant"),
        (0 * HOURS + 0.1, "'extra' is constant"),
        (["same"] * 12, "'extra' is constant"),
    ],
)
def test_collinear_columns_are_named_and_predictions_stay_right(extra, words):
    table = {"hours": HOURS, "extra": extra}
    with pytest.warns(CollinearityWarning, match=words):
        model = LogisticRegression().fit(table, PASSED)
    assert_allclose(model.decision_function(table), BEST[0] + BEST[1] * HOURS, rtol=1e-9)
    with pytest.raises(ValueError, match="collinear"):
        model.summary()
    assert LogisticRegression(l2=0.1).fit(table, PASSED).converged_


def test_summary_refuses_a_penalised_or_unfinished_fit():
    with pytest.raises(ValueError, match="penalised"):
        LogisticRegression(l2=0.1).fit(HOURS[:, None], PASSED).summary()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = LogisticRegression(max_iter=1).fit(HOURS[:, None], PASSED)
    assert (model.n_iter_, model.converged_) == (1, False)
    with pytest.raises(ValueError, match="did not converge"):
        model.summary()


def test_summary_shows_names_as_text():
    table = {"<b>$x$</b>": HOURS, "g": ["<i>", "z"] * 6}
    html = LogisticRegression().fit(table, np.array(["<s>", "y"])[PASSED]).summary()._repr_html_()
    assert "&lt;b&gt;$x$" in html
    assert not any(tag in html for tag in ("<b>", "<i>", "<s>"))


def test_size_limits_are_refused_by_name():
    y = np.arange(6000) % 2
    with pytest.raises(ValueError, match="limit without a penalty is 3,000"):
        LogisticRegression().fit(np.eye(20, 4000), y[:20])
    with pytest.raises(ValueError, match="limit is 5,000 columns"):
        LogisticRegression(l2=1).fit(np.broadcast_to(0.0, (6000, 6000)), y)
    with pytest.raises(ValueError, match="limit is 500,000,000 cells"):
        LogisticRegression(l2=1).fit(np.broadcast_to(0.0, (6000, 100_000)), y)


def test_a_faint_penalty_on_separated_digits_reaches_its_minimum():
    data = datasets.digits()
    X, y = data.X[:400], data.y[:400]
    with warnings.catch_warnings(action="error"):
        w = SoftmaxRegression(l2=1e-7).fit(X, y).weights_
    assert np.abs(softmax_gradient(w, add_intercept(X), y) + 1e-7 * l2_gradient(w)).max() < 1e-8


def in_blocks(X):
    return [np.ascontiguousarray(part.T) for part in np.array_split(X, 2)]


@given(binary_problems())
def test_fast_logistic_equals_the_teaching_functions(problem):
    w, X, y = problem
    point = Logistic(in_blocks(X), y, 2, 0.3 * l2_hessian(w))(w[None], hessian=True)
    assert_allclose(point.loss, cross_entropy(w, X, y) + 0.3 * l2_penalty(w))
    gradient = cross_entropy_gradient(w, X, y) + 0.3 * l2_gradient(w)
    assert_allclose(point.gradient[0], gradient, atol=1e-10)
    assert_allclose(point.hessian, cross_entropy_hessian(w, X, y) + 0.3 * l2_hessian(w), atol=1e-8)


@given(softmax_problems())
def test_fast_softmax_equals_the_teaching_functions(problem):
    w, X, y = problem
    (p, k), centred = w.shape, center(w)
    point = Softmax(in_blocks(X), y, k, 0.3 * l2_hessian(w[:, 0]))(w.T.copy(), hessian=True)
    assert_allclose(point.loss, softmax_loss(w, X, y) + 0.3 * l2_penalty(centred))
    gradient = softmax_gradient(w, X, y) + 0.3 * l2_gradient(centred)
    assert_allclose(point.gradient.T, gradient, atol=1e-10)
    centring = np.eye(k) - 1 / k
    hessian = softmax_hessian(w, X, y) + 0.3 * l2_hessian(w) @ centring
    free = hessian.transpose(1, 0, 3, 2)[:-1, :, :-1].reshape(p * (k - 1), -1)
    assert_allclose(point.hessian, free, atol=1e-8)


@given(softmax_problems())
def test_a_penalised_fit_zeroes_the_teaching_gradient(problem):
    _, X, y = problem
    model = SoftmaxRegression(l2=0.05).fit(X[:, 1:], y)
    w = model.weights_
    gradient = softmax_gradient(w, X, y) + 0.05 * l2_gradient(w)
    assert_allclose(gradient.T / np.abs(X).max(axis=0), 0, atol=1e-9)
    assert_allclose(model.predict_proba(X[:, 1:]), softmax(X @ w), atol=1e-10)


def test_a_fit_of_over_3000_weights_reaches_its_minimum():
    X, y = draw(300, 110, 30)
    X /= X.std(axis=0)
    model = SoftmaxRegression(l2=0.05).fit(X, y)
    assert model.weights_[:, 1:].size > 3000
    assert excess_bound(model, X, y) < 1e-8


def excess_bound(model, X, y):
    """How far a penalised softmax objective can be above its minimum, the intercepts aside."""
    w = model.weights_
    gradient = softmax_gradient(w, add_intercept(X), y) + model.l2 * l2_gradient(w)
    return np.sum(gradient**2) / (2 * model.l2)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_fit_guided_by_an_eighth_of_the_rows_reaches_its_minimum(weighted):
    X, y = draw(20_000, 12, 10)
    X, y = (X / X.std(axis=0))[y.argsort()], np.sort(y)
    counts = 1 + weighted * (X[:, 0] > np.median(X[:, 0]))
    model = SoftmaxRegression(l2=1e-3).fit(X, y, counts if weighted else None)
    assert excess_bound(model, X.repeat(counts, axis=0), y.repeat(counts)) < 1e-11
    assert model.n_iter_ < 20


def with_a_wild_cell(n, d, k, l2, size):
    """Data with a wild cell that agrees with its row's label, and the fit that ignores that row."""
    rng = np.random.RandomState(0)
    X, slopes = rng.normal(size=(n, d)), rng.normal(size=(d, k)) / d**0.5
    slopes[0] = np.linspace(-2, 2, k)
    y = (X @ slopes + rng.gumbel(size=(n, k))).argmax(axis=1)
    row = np.argmax(y == SoftmaxRegression(l2=l2).fit(X, y).coef_[:, 0].argmax())
    best = SoftmaxRegression(l2=l2 * n / (n - 1)).fit(X, y, np.arange(n) != row)
    X[row, 0] = size
    return X, y, best.weights_


def test_a_wild_cell_does_not_stop_a_fit_short():
    X, y, best = with_a_wild_cell(600, 30, 20, 0.01, 1e11)
    assert_allclose(SoftmaxRegression(l2=0.01).fit(X, y).weights_, best, atol=1e-7)


def test_over_3000_weights_a_wild_cell_is_overcome_or_admitted():
    X, y, best = with_a_wild_cell(500, 110, 30, 0.02, 1e5)
    assert_allclose(SoftmaxRegression(l2=0.02).fit(X, y).weights_, best, atol=1e-3)
    X[X == 1e5] = 1e9
    with pytest.warns(ConvergenceWarning, match="extreme values"):
        assert not SoftmaxRegression(l2=0.02).fit(X, y).converged_


@pytest.mark.parametrize("others", [1, 100])
@pytest.mark.parametrize(("size", "multiple"), [(1e5, 1), (1e9, 1), (1e9, 1 / 3), (1e17, 60)])
def test_a_penalty_shares_a_weight_among_large_repeated_columns(size, multiple, others):
    """Weights (1, c) w on the columns (1, c) x cost as much as one on √(1 + c²) x."""
    X, y = draw(60, 1 + others, 2)
    large, rest, length = X[:, 0] * size, X[:, 1:], np.hypot(1, multiple)
    one = LogisticRegression(l2=1e-3).fit(np.c_[large * length, rest], y).weights_
    both = LogisticRegression(l2=1e-3).fit(np.c_[large, rest, large * multiple], y).weights_
    assert_allclose(both, [one[0], one[1] / length, *one[2:], one[1] * multiple / length], 1e-6)


def test_a_penalty_shares_weights_between_a_large_total_and_its_parts():
    X, y = draw(3000, 2, 3)
    rare = np.isin(np.arange(3000), [1, 2, 3])  # so it is constant in a sample of the rows
    X, y[rare] = np.c_[X, rare] * 1e10, [0, 1, 2]
    a, b, _, total = SoftmaxRegression(l2=1).fit(np.c_[X, X[:, 0] + X[:, 1]], y).coef_.T
    assert_allclose(a + b, total, rtol=1e-9)


def test_a_limit_is_enforced_before_the_matrix_is_built():
    table = {"shop": [f"shop {i % 3900}" for i in range(8000)]}
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="limit without a penalty is 3,000"):
            LogisticRegression().fit(table, np.arange(8000) % 7 % 2)
        with pytest.raises(ValueError, match="limit is 1,000"):
            SoftmaxRegression(l2=1).fit(table, np.arange(8000) % 1001)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_bad_settings_and_absurd_values_are_named():
    with pytest.raises(ValueError, match="l2 must be zero or a positive"):
        LogisticRegression(l2=-1).fit(HOURS[:, None], PASSED)
    with pytest.raises(ValueError, match="over 1e150 times"):
        LogisticRegression().fit(np.r_[1e300, HOURS[1:]][:, None], PASSED)


def test_a_fit_leaves_numpy_as_it_was():
    before = np.getbufsize(), np.geterr()
    LogisticRegression().fit(HOURS[:, None], PASSED)
    assert (np.getbufsize(), np.geterr()) == before


def test_collinearity_is_judged_at_the_precision_of_the_data():
    X = np.column_stack([HOURS, HOURS / 10]).astype(np.float32)
    for table in (X, {"x0": HOURS, "x1": X[:, 1]}):
        with pytest.warns(CollinearityWarning, match="'x1' is a linear combination of 'x0'"):
            assert_allclose(LogisticRegression().fit(table, PASSED).weights_[:2], BEST)
    assert LogisticRegression().fit(np.float32(HOURS[:, None] + 1e5), PASSED).converged_


def test_a_fit_lost_in_rounding_says_so():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(40, 2)).round(2), rng.integers(0, 3, 40)
    X[:3] = 99_999_999
    with pytest.warns(ConvergenceWarning, match="extreme values"):
        SoftmaxRegression().fit(X, y)
