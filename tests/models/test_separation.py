"""The separation verdict, against SciPy's linear programming and the reference cases."""

import re
import warnings

import numpy as np
import pytest
from scipy.optimize import linprog

from linclass import LogisticRegression, SeparationWarning, SoftmaxRegression, datasets
from linclass.glm import add_intercept


def alarms(X, y, model=None):
    """The separation messages of a fit, which must otherwise converge."""
    model = model or (LogisticRegression if len(set(y)) == 2 else SoftmaxRegression)()
    with warnings.catch_warnings(record=True, action="always") as caught:
        model.fit(X, y)
    messages = [str(w.message) for w in caught if w.category is SeparationWarning]
    assert model.converged_ != bool(messages)
    assert np.isfinite(model.predict_proba(X)).all()
    return messages


def verdict(X, y):
    messages = alarms(X, y)
    assert len(messages) <= 1
    return messages[0].split()[0].lower().removesuffix("-complete") if messages else "none"


def programme(X, y):
    """Maximise the number of (row, rival class) pairs that win by a margin, while none loses."""
    X, classes = add_intercept(X), np.eye(y.max() + 1)
    pairs = [(i, rival) for i in range(len(y)) for rival in range(len(classes)) if rival != y[i]]
    A = np.array([np.kron(classes[y[i]] - classes[rival], X[i]) for i, rival in pairs])
    m, p = A.shape
    cost, bounds = np.r_[np.zeros(p), -np.ones(m)], [(None, None)] * p + [(0, 1)] * m
    won = round(-linprog(cost, np.c_[-A, np.eye(m)], np.zeros(m), bounds=bounds).fun)
    return {0: "none", m: "complete"}.get(won, "quasi")


def random_table(seed):
    rng = np.random.default_rng(seed)
    n, d, k = rng.integers(8, 45), rng.integers(1, 5), rng.choice([2, 2, 3, 4])
    X = rng.integers(-2, 3, (n, d)) if seed % 2 else rng.standard_normal((n, d)).round(2)
    if seed % 3 == 0:
        X[:, 0] = rng.random(n) < 0.15
    scores = X @ rng.standard_normal((d, k)) * rng.choice([0.5, 2, 6]) + rng.gumbel(size=(n, k))
    y = scores.argmax(axis=1)
    y[:2] = 0, 1
    return X, np.unique(y, return_inverse=True)[1], 2.0 ** rng.integers(-20, 20, d)


@pytest.mark.thorough
def test_agrees_with_linear_programming():
    seen = []
    for seed in range(300):
        X, y, units = random_table(seed)
        seen.append(programme(X, y))
        assert verdict(X * units, y) == seen[-1], seed
    assert min(seen.count(kind) for kind in ("none", "quasi", "complete")) > 15


@pytest.mark.parametrize("index", range(8))
def test_reference_cases(index, reference):
    case = reference["separation"]["cases"][index]
    if case["data"] == "penguins":
        data = datasets.penguins()
        X, y = {name: data.table[name] for name in case["features"]}, data.y
    else:
        data = datasets.digits() if case["data"] == "digits" else datasets.spam()
        keep = np.arange(len(data.y)) != (1448 if "without" in case["data"] else -1)
        X, y = data.X[keep], data.y[keep]
    assert verdict(X, y) == case["verdict"]


def test_names_only_the_columns_involved():
    rng = np.random.default_rng(0)
    a, b, noise = rng.standard_normal((3, 200))
    y, club = rng.integers(2, size=200), rng.choice(["chess", "drama", "rowing"], 200)
    [message] = alarms({"noise": noise, "a": a, "b": b}, a + b > 0)
    assert "'a', 'b':" in message
    assert "noise" not in message
    assert "l2" in message
    [message] = alarms({"noise": noise, "club": club}, y | (club == "rowing"))
    assert "by 'club':" in message
    assert "There is no class 0 where 'club=rowing'." in message


def test_a_penalty_cures_it_and_summary_refuses_it():
    X, y = [[1], [2], [3], [4]], [0, 0, 1, 1]
    assert not alarms(X, y, LogisticRegression(l2=1e-8))
    model = LogisticRegression()
    assert alarms(X, y, model)
    assert model.predict(X).tolist() == y
    with pytest.raises(ValueError, match="separation"):
        model.summary()


@pytest.mark.parametrize(
    ("overlap", "expected"), [(1e-7, "none"), (0, "quasi"), (-1e-3, "complete")]
)
def test_a_hair_of_overlap_is_enough(overlap, expected):
    X = np.array([[1], [2], [3 + overlap], [3], [4], [5]])
    assert verdict(X, [0, 0, 0, 1, 1, 1]) == expected


@pytest.mark.thorough
def test_beyond_the_exact_limit_a_rare_level_is_still_found():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((3000, 420)), rng.integers(2, size=3000)
    assert not alarms(X, y)
    X[:, 7] = (np.arange(3000) < 12) * y
    [message] = alarms(X, y)
    assert "by 'x7':" in message


@pytest.mark.parametrize("apart", [[24], [0], [3, 24], list(range(12))])
@pytest.mark.thorough
def test_beyond_the_exact_limit_classes_that_stand_apart_are_found(apart):
    rng = np.random.default_rng(0)
    X, others = rng.standard_normal((2000, 20)), np.setdiff1d(np.arange(25), apart)
    y = np.where(X[:, 0] > 0.5, rng.choice(apart, 2000), rng.choice(others, 2000))
    [message] = alarms(X, y)
    assert "Quasi-complete separation by 'x0'" in message
    pairs = re.findall(r"class (\d+) from ([\d, ]+)", message)
    assert pairs
    for first, rest in pairs:
        assert all((int(first) in apart) != (int(c) in apart) for c in rest.split(","))


@pytest.mark.thorough
def test_complete_separation_is_not_pinned_on_one_rare_column():
    [message] = alarms(datasets.digits().X, datasets.digits().y)
    assert "more:" in message


def test_a_pure_baseline_level_names_its_column():
    [message] = alarms({"g": list("aaabbbbccccdddd")}, [0, 0, 0] + [0, 1] * 6)
    assert "by 'g':" in message


@pytest.mark.parametrize("seed", range(20))
def test_the_levels_and_classes_named_are_the_empty_cells_of_the_cross_table(seed):
    rng = np.random.default_rng(seed)
    site = rng.choice(["east", "north", "west"][: 2 + seed % 2], 200)
    y = rng.choice(["bus", "car", "tram"][: 2 + seed // 10], 200)
    level, absent = rng.choice(site).item(), rng.choice(y).item()
    y[(site == level) & (y == absent)] = "car" if absent == "bus" else "bus"
    [message] = alarms({"age": rng.normal(size=200), "site": site}, y)
    assert "by 'site':" in message
    assert f"There is no class {absent!r} where 'site={level}'. If a level is rare" in message


def test_a_column_of_zeros_and_ones_has_two_levels():
    [message] = alarms({"treated": [0, 0, 1, 1, 1]}, ["ill", "ill", "ill", "well", "well"])
    assert "some rows of class 'ill' can" in message
    assert "no class 'well' where 'treated=0'." in message


def test_the_class_that_a_measurement_sets_apart_is_named():
    data = datasets.penguins()
    [message] = alarms(data.X[:, 1:3], np.array(data.class_names)[data.y])
    assert "tell class 'Gentoo' from 'Adelie', 'Chinstrap' with certainty" in message
    assert "level" not in message
