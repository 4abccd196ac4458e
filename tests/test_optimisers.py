import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal

from linclass import ConvergenceWarning, datasets
from linclass.glm import add_intercept, sigmoid
from linclass.gradients import cross_entropy_gradient, cross_entropy_hessian, squared_error_gradient
from linclass.losses import cross_entropy
from linclass.newton import newton
from linclass.sgd import gradient_descent, sgd
from linclass.softmax import pin_class, softmax_gradient, softmax_hessian, softmax_loss
from linclass.testing import binary_problems, softmax_problems

LOGISTIC = cross_entropy, cross_entropy_gradient, cross_entropy_hessian
DATA = datasets.simulate(rng=0)
X, Y = add_intercept(DATA.X), DATA.y
BEST = newton(*LOGISTIC, [0, 0], X, Y).final


def run(gradient=cross_entropy_gradient, w0=(0, 0), X=X, y=Y, **options):
    return sgd(gradient, w0, X, y, **{"learning_rate": 0.1, "epochs": 2, "rng": 0} | options)


def excess(weights):
    losses = np.logaddexp(0, (1 - 2 * Y) * (weights @ X.T)).mean(axis=-1)
    return losses - cross_entropy(BEST, X, Y)


def test_newton_on_donner(reference):
    data, want = datasets.donner(), reference["donner_logistic"]
    X = add_intercept(data.X)
    path = newton(*LOGISTIC, np.zeros(3), X, data.y)
    assert path.steps[-1] == 5
    assert_allclose(path.final, want["coef"], rtol=1e-9)
    covariance = np.linalg.inv(45 * cross_entropy_hessian(path.final, X, data.y))
    assert_allclose(covariance, want["cov"], rtol=1e-9)


def test_newton_on_penguins_with_its_singular_hessian(reference):
    data, want = datasets.penguins(), reference["penguins_softmax"]
    X = add_intercept(data.X[:, [0, 2]])
    w = newton(softmax_loss, softmax_gradient, softmax_hessian, np.zeros((3, 3)), X, data.y).final
    assert_allclose(pin_class(w)[:, :2].T, want["coef"], rtol=1e-9)
    assert_allclose(-342 * softmax_loss(w, X, data.y), want["loglik"], rtol=1e-9)


def test_newton_halves_steps_that_would_diverge():
    X, y = add_intercept([[1, -20], [0, 1], [-50, 0], [-10, 2], [1, 1]]), [1, 1, 0, 0, 0]
    path = newton(*LOGISTIC, np.zeros(3), X, y)
    assert_allclose(path.final, [2.9857721287956727, 0.15486573169005974, -3.097314633801195])
    assert (np.diff(path.evaluate(cross_entropy, X, y)) < 1e-15).all()


def test_newton_warns_when_out_of_steps():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert len(newton(*LOGISTIC, [0, 0], X, Y, max_iter=2).weights) == 3


def test_the_simulation_has_the_published_best_fit():
    assert_allclose(BEST, [0.2583, 2.7285], atol=5e-5)


@given(binary_problems() | softmax_problems())
def test_full_batch_sgd_is_gradient_descent(problem):
    w, X, y = problem
    gradient = cross_entropy_gradient if w.ndim == 1 else softmax_gradient
    rate = 1 / np.sum(X**2)
    plain = gradient_descent(gradient, w, X, y, learning_rate=rate, steps=4)
    batch = run(gradient, w, X, y, learning_rate=rate, epochs=4, batch_size=len(y))
    assert_allclose(batch.weights, plain.weights, atol=1e-12)
    assert_array_equal(batch.epochs, plain.epochs)


@pytest.mark.parametrize(("alpha", "epochs"), [(0.01, 1500), (0.1, 300), (1, 100)])
@pytest.mark.thorough
def test_the_noise_floor(alpha, epochs):
    C = np.cov(((sigmoid(X @ BEST) - Y)[:, None] * X).T, bias=True)
    path = run(w0=BEST, learning_rate=alpha, epochs=epochs, replace=True, record_every=7)
    assert excess(path.weights).mean() == pytest.approx(alpha * np.trace(C) / 4, rel=0.25)


def test_reshuffling_beats_the_floor():
    assert excess(run(w0=BEST, learning_rate=0.01, epochs=50).weights).mean() < 3e-5


@pytest.mark.parametrize(
    ("schedule", "averaged", "slope", "within"),
    [
        (lambda t: 1 / (1 + t / 100), False, -1, 0.2),
        (lambda t: 1 / (1 + t), False, -0.15, 0.05),
        (lambda t: 2 / (1 + t) ** 0.5, True, -1, 0.2),
    ],
)
@pytest.mark.thorough
def test_rates(schedule, averaged, slope, within):
    times, curves = np.geomspace(500, 10_000, 100).astype(int), []
    for seed in range(12):
        w = run(learning_rate=schedule, epochs=100, replace=True, rng=seed).weights
        curves.append(
            excess(w.cumsum(axis=0)[times] / (times[:, None] + 1) if averaged else w[times])
        )
    fitted = np.polyfit(np.log(times), np.log(np.mean(curves, axis=0)), 1)[0]
    assert fitted == pytest.approx(slope, abs=within)


def test_epochs_batches_and_recording():
    batches, rates, ends = [], [], []
    path = run(
        lambda w, X, y: batches.append(X[:, 1].tolist()) or np.ones(2),
        learning_rate=lambda t: rates.append(t) or 1,
        batch_size=30,
        record_every=3,
        callback=lambda epoch, w: ends.append((epoch, w[0])),
    )
    assert [len(batch) for batch in batches] == [30, 30, 30, 10] * 2
    first, second = np.concatenate(batches).reshape(2, 100)
    assert sorted(first) == sorted(second) == sorted(X[:, 1])
    assert (first != second).any()
    assert (rates, ends) == (list(range(8)), [(0, -4), (1, -8)])
    assert path.steps.tolist() == (-path.weights[:, 0]).tolist() == [0, 3, 6, 8]
    assert_allclose(path.epochs, [0, 0.9, 1.6, 2])


def test_a_seed_repeats_a_run_and_nothing_is_changed_in_place():
    w0 = np.zeros(2)
    assert_array_equal(run(w0=w0).weights, run(rng=np.random.default_rng(0)).weights)
    assert not w0.any()


@pytest.mark.parametrize("record_every", [1, 7])
def test_an_overflow_warns_and_keeps_the_finite_part(record_every):
    with pytest.warns(ConvergenceWarning, match="smaller step"):
        path = run(squared_error_gradient, learning_rate=1e6, record_every=record_every)
    assert np.isfinite(path.weights).all()
    assert 10 < path.steps[-1] < 200
    assert np.abs(path.final).max() > 1e140
    assert (np.diff(path.steps) > 0).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"learning_rate": 0}, "learning_rate must be a positive"),
        ({"learning_rate": lambda t: -1}, "learning_rate returns must be a positive"),
        ({"batch_size": 0}, "batch_size"),
        ({"epochs": -1}, "epochs"),
        ({"epochs": 2.5}, "epochs"),
        ({"epochs": 10**9}, "1 GiB.*record_every"),
        ({"gradient": lambda w, X, y: w[:, None]}, r"returned shape \(2, 1\)"),
        ({"gradient": lambda w, X, y: None}, "return statement"),
        ({"X": np.where(X > 1.9, np.nan, X)}, "NaN"),
        ({"y": Y[:, None]}, "ravel"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        run(**options)


def test_newton_says_when_an_offset_has_swallowed_the_curvature():
    with pytest.warns(ConvergenceWarning, match="Centre"):
        newton(*LOGISTIC, [0, 0], X + np.array([0, 1e8]), Y)


def test_a_gradient_that_changes_its_argument_does_no_harm():
    def careless(w, X, y):
        gradient = cross_entropy_gradient(w, X, y)
        w[0] = 0
        return gradient

    assert_array_equal(run(careless).weights, run().weights)


def test_a_schedule_may_reach_zero():
    path = run(learning_rate=lambda t: np.where(t < 50, 0.1, 0))
    assert_array_equal(path.final, run().weights[50])


@pytest.mark.parametrize("careless", range(3))
def test_newton_is_safe_from_a_function_that_changes_its_argument(careless):
    def spoil(w, X, y):
        value = LOGISTIC[careless](w, X, y)
        w[0] = 7
        return value

    functions = [spoil if i == careless else f for i, f in enumerate(LOGISTIC)]
    want = newton(*LOGISTIC, [0, 0], X, Y).weights
    assert_array_equal(newton(*functions, [0, 0], X, Y).weights, want)


def test_newton_names_a_wrong_gradient_and_a_loss_that_is_nan():
    with pytest.warns(ConvergenceWarning, match="no step lowers"):
        newton(cross_entropy, lambda *a: -LOGISTIC[1](*a), LOGISTIC[2], [1, 1], X, Y)
    with pytest.raises(ValueError, match="loss is NaN"):
        newton(lambda *a: np.nan, *LOGISTIC[1:], [0, 0], X, Y)


def test_a_schedule_that_divides_by_zero_is_told_where_steps_start():
    with pytest.raises(ZeroDivisionError, match="counted from t = 0"):
        run(learning_rate=lambda t: 1 / t)


def test_the_callback_cannot_change_the_run():
    def run(callback):
        X, y = [[1, 0], [1, 1], [1, 2]], [1, 3, 4]
        settings = {"learning_rate": 0.1, "epochs": 3, "rng": 0, "callback": callback}
        return sgd(squared_error_gradient, [0, 0], X, y, **settings).weights

    assert_allclose(run(lambda epoch, w: w.fill(99)), run(None))
