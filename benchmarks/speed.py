"""Time linclass against its peers. docs/performance.md gives the method.

    uv run --group bench python benchmarks/speed.py [WORD ...]

With words, only the jobs whose names contain one of them are run.
"""

import subprocess
import sys
import time
import tracemalloc
import warnings
from functools import partial
from pathlib import Path

import glum
import numpy as np
import statsmodels.api as sm
from sklearn import linear_model
from threadpoolctl import threadpool_limits

from linclass import LogisticRegression, SoftmaxRegression, datasets
from linclass.glm import add_intercept
from linclass.gradients import cross_entropy_gradient
from linclass.losses import cross_entropy, l2_penalty
from linclass.sgd import sgd
from linclass.softmax import softmax_loss

sys.path.append(str(Path(__file__).parents[1]))
from tests.peers import scikit_learn_logistic

ACCURACY = 1e-8
TOLERANCES = 10.0 ** -np.arange(2, 13)


def problem(n, d, k, standardised=False):
    """Features with correlation 0.5 on scales from 0.1 to 100, and labels drawn from the model."""
    rng = np.random.default_rng(0)
    Z = rng.standard_normal((n, d))
    if not standardised:
        Z = (Z + rng.standard_normal((n, 1))) / np.sqrt(2)
    scores = Z @ rng.standard_normal((d, k)) * (1.5 / np.sqrt(d))
    y = (scores + rng.gumbel(size=(n, k))).argmax(axis=1)
    return (Z if standardised else Z * np.geomspace(0.1, 100, d)), y


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def race(jobs, rounds=5):
    """The median CPU time of each job. They take turns, so that any drift affects all alike."""
    times = np.median([[seconds(job) for job in jobs.values()] for _ in range(rounds)], axis=0)
    return dict(zip(jobs, times, strict=True))


def report(times):
    ours, peer = times.pop("linclass"), min(times, key=times.get)
    return f"{ours:.3g} s | {peer}, {times[peer]:.3g} s | {times[peer] / ours:.2g}×"


def fit_linclass(X, y, l2):
    return (LogisticRegression if y.max() == 1 else SoftmaxRegression)(l2=l2).fit(X, y).weights_


def fit_scikit_learn(solver, X, y, l2, tol, max_iter=3000):
    model = scikit_learn_logistic(len(y) * l2, solver=solver, tol=tol, max_iter=max_iter)
    model.fit(X, y)
    return np.vstack([model.intercept_, model.coef_.T]).squeeze()


def fit_glum(X, y, l2, tol):
    model = glum.GeneralizedLinearRegressor(family="binomial", alpha=l2, gradient_tol=tol).fit(X, y)
    return np.r_[model.intercept_, model.coef_]


def fit_statsmodels(X, y, l2, tol):
    return sm.Logit(y, add_intercept(X), check_rank=False).fit(disp=False, tol=tol).params


def fitting(data, penalised=False, solvers=("newton-cholesky", "newton-cg", "lbfgs"), rounds=5):
    """Ours with default settings, against each peer at the loosest tolerance that is accurate."""
    X, y = data()
    l2, X1 = (1 / len(y) if penalised else 0.0), add_intercept(X)
    loss = cross_entropy if y.max() == 1 else softmax_loss

    def objective(w):
        return loss(w, X1, y) + l2 * l2_penalty(w)

    peers = {f"scikit-learn {solver}": partial(fit_scikit_learn, solver) for solver in solvers}
    if not penalised:
        peers |= {"glum": fit_glum, "statsmodels": fit_statsmodels}
    jobs = {"linclass": partial(fit_linclass, X, y, l2)}
    ours, quickest, first_times = objective(jobs["linclass"]()), np.inf, {}
    for name, fit in peers.items():
        for tol in TOLERANCES:
            start = time.process_time()
            w = fit(X, y, l2, tol)
            spent, excess = time.process_time() - start, objective(w) - ours
            print(f"  {name}, tol {tol:.0e}: {spent:.3g} s, excess {excess:.0e}", file=sys.stderr)
            assert excess > -ACCURACY, "linclass missed the optimum"
            # Give up on a peer that is already slower, or that is nowhere near in half the time.
            if spent > 0.01 + quickest * (0.5 if excess > 1e-4 else 1.5):
                break
            if excess < ACCURACY:
                jobs[name], quickest = partial(fit, X, y, l2, tol), min(quickest, spent)
                first_times[name] = spent
                break
    if rounds == 1:  # the peers are too slow to run again
        return report(first_times | race({"linclass": jobs["linclass"]}, 3))
    return report(race(jobs, rounds))


def memory(n, d, k, l2):
    X, y = problem(n, d, k)
    tracemalloc.start()
    fit_linclass(X, y, l2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / X.nbytes:.2f} × X | |"


def growth(n, d, k, l2):
    """Time and peak memory at ten times the rows, as multiples."""
    jobs = {rows: partial(fit_linclass, *problem(rows, d, k), l2 / rows) for rows in (n, 10 * n)}
    times, peaks = race(jobs, 3), []
    for job in jobs.values():
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return f"time {times[10 * n] / times[n]:.1f}×, memory {peaks[1] / peaks[0]:.1f}× | |"


def intervals(n, d, k):
    X, y = problem(n, d, k)
    model = SoftmaxRegression()
    times = race({"fit": partial(model.fit, X, y), "all": partial(model.predict_interval, X)}, 3)
    return f"{times['all']:.3g} s, {times['all'] / times['fit']:.2g} × the fit | |"


def stochastic(recorded, repeat_classes=False):
    data = datasets.simulate(1000, rng=0)
    X, y, epochs = add_intercept(data.X), data.y, 2 if recorded else 100
    settings = {"loss": "log_loss", "penalty": None, "learning_rate": "constant", "eta0": 0.1}

    def row_by_row():
        model, path = linear_model.SGDClassifier(**settings), []
        for i in np.tile(np.arange(len(y)), epochs):
            classes = [0, 1] if repeat_classes or not path else None
            model.partial_fit(data.X[i : i + 1], y[i : i + 1], classes=classes)
            path.append((model.intercept_.copy(), model.coef_.copy()))

    def compiled():
        linear_model.SGDClassifier(**settings, max_iter=epochs, tol=None).fit(data.X, y)

    ours = partial(sgd, cross_entropy_gradient, [0, 0], X, y, learning_rate=0.1, epochs=epochs)
    peer = {"partial_fit": row_by_row} if recorded else {"SGDClassifier.fit": compiled}
    return report(race({"linclass": ours} | peer, 15 if recorded else 3))


def importing():
    def load(module):
        clock = "import time; t = time.process_time(); import {}; print(time.process_time() - t)"
        return float(subprocess.check_output([sys.executable, "-c", clock.format(module)]))

    modules = ["linclass", "sklearn.linear_model"]
    times = np.median([[load(module) for module in modules] for _ in range(9)], axis=0)
    return report(dict(zip(modules, times, strict=True)))


def table(data):
    return lambda: (data().X, data().y)


JOBS = {
    "Logistic, 200,000 × 50": partial(fitting, partial(problem, 200_000, 50, 2)),
    "Logistic, 1,000,000 × 20": partial(fitting, partial(problem, 1_000_000, 20, 2)),
    "Peak extra memory, logistic, 1,000,000 × 20": partial(memory, 1_000_000, 20, 2, 0),
    "Peak extra memory, softmax, 50,000 × 50": partial(memory, 50_000, 50, 10, 1 / 50_000),
    "Softmax, l2 = 1/n, raw digits": partial(fitting, table(datasets.digits), True),
    "Softmax, l2 = 1/n, 50,000 × 50, 10 classes": partial(
        fitting, partial(problem, 50_000, 50, 10), True
    ),
    "Softmax, l2 = 1/n, 20,000 × 784, 10 classes": partial(
        fitting, partial(problem, 20_000, 784, 10), True, ("newton-cholesky",), rounds=1
    ),
    "Logistic, l2 = 1/n, wide: 200 × 5,000": partial(
        fitting, partial(problem, 200, 5000, 2), True, ("newton-cg", "lbfgs")
    ),
    "SGD, 2,000 single rows, every step recorded": partial(stochastic, True),
    "SGD, the same, passing `classes` at each call": partial(stochastic, True, True),
    "Import": importing,
    "Intervals, 20,000 × 10, 50 classes": partial(intervals, 20_000, 10, 50),
    "Intervals, 100,000 × 10, 3 classes": partial(intervals, 100_000, 10, 3),
    "Growth: logistic, 1 to 10 million rows × 20": partial(growth, 1_000_000, 20, 2, 0),
    "Growth: softmax, 50,000 to 500,000 rows × 50": partial(growth, 50_000, 50, 10, 1),
    "Logistic, Donner, 45 × 2": partial(fitting, table(datasets.donner), rounds=101),
    "Logistic, 200,000 × 50, standardised and uncorrelated": partial(
        fitting, partial(problem, 200_000, 50, 2, True), rounds=15
    ),
    "Softmax, l2 = 1/n, 50,000 × 50, standardised and uncorrelated": partial(
        fitting, partial(problem, 50_000, 50, 10, True), True, rounds=15
    ),
    "Logistic, 50,000 × 200, standardised and uncorrelated": partial(
        fitting, partial(problem, 50_000, 200, 2, True)
    ),
    "SGD, 100,000 single rows, peer keeps no trajectory": partial(stochastic, False),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Job | linclass | Fastest peer | Peer's time ÷ ours |\n|---|---|---|---|")
    with threadpool_limits(1):
        for name, job in JOBS.items():
            if any(word in name for word in sys.argv[1:] or [""]):
                print(f"| {name} | {job()} |", flush=True)
