"""What `check`, `hint` and `solution` say, whichever the exercise."""

import re

import numpy as np
import pytest

from linclass import LogisticRegression
from linclass.exercises import check, hint, solution
from linclass.exercises._kinds import EXERCISES
from linclass.glm import sigmoid
from linclass.gradients import cross_entropy_gradient


def test_an_exception_is_shown_as_the_students():
    def mine(w, X, y):
        return LogisticRegression().predict(X) / w

    feedback = check("logistic_gradient", mine)
    assert feedback.verdict == "error"
    assert "Your function raised NotFittedError" in feedback.message
    assert '"return LogisticRegression().predict(X) / w"' in feedback.message


def test_feedback_stays_text():
    assert "<b>" not in check("loss_at_zero", "<b>")._repr_html_()


@pytest.mark.parametrize("ask", [hint, solution, lambda name: check(name, 1)])
def test_a_mistyped_name_suggests_the_nearest(ask):
    with pytest.raises(ValueError, match="Did you mean 'unstandardise'"):
        ask("Unstandardize")


def in_a_notebook(code, **variables):
    names = {"np": np, "sigmoid": sigmoid, **variables}
    return eval(code, names), names


def test_hint_and_solution_take_the_students_function():
    def descend(gradient, w, X, y, alpha, steps):
        return ...

    assert (hint(descend), solution(descend)) == (hint("descend"), solution("descend"))
    assert "```python\ndef descend(" in solution(descend)._repr_markdown_()


@pytest.mark.parametrize("ask", [hint, solution, lambda value: check(value, "loss_at_zero")])
def test_a_value_in_place_of_the_name(ask):
    with pytest.raises(TypeError, match="in quotes"):
        ask(0.69)


@pytest.mark.parametrize("name", [name for name in EXERCISES if not EXERCISES[name].wants_function])
def test_a_solution_states_its_number(name):
    value = EXERCISES[name].worked()
    stated = re.match(r"The answer is (\S+)\. ", solution(name).text)
    assert bool(stated) == isinstance(value, int | float)
    if stated:
        assert float(stated[1]) == pytest.approx(value, rel=1e-4)
        assert check(name, float(stated[1]))


def unwritten(*args):
    raise NotImplementedError


@pytest.mark.parametrize("stub", [None, unwritten, lambda *args: None, lambda *args: [..., ...]])
def test_stubs(stub):
    assert check("precision_recall", stub).verdict == "not attempted"


def test_a_dict_half_filled_in_is_not_attempted():
    answer = {"a": "intercept", "b": ..., "c": ..., "d": ...}
    assert check("name_the_bugs", answer).verdict == "not attempted"


def test_changing_an_argument_is_correct_with_a_caution():
    def mine(w, x, y, alpha):
        w -= alpha * (sigmoid(x @ w) - y) * x
        return w

    for _ in range(2):  # the exercise's own inputs are unharmed
        feedback = check("sgd_update", mine)
        assert feedback.verdict == "correct"
        assert re.findall(r"changes the (\w+)", feedback.message) == ["w"]


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("lambda w, X, y: X.T @ (sigmoid(X @ w) - y) / n", "reads n from.*len.X. in its place"),
        ("lambda w, X, t: X.T @ (sigmoid(X @ w) - y) / len(t)", "reads y from.*With t in its"),
        ("lambda v, X, y: X.T @ (sigmoid(X @ w) - y) / len(y)", "reads w from.*With v in its"),
    ],
)
def test_a_variable_of_the_notebook_in_place_of_an_argument(code, words):
    answer, names = in_a_notebook(code, n=45, y=np.ones(45), w=np.zeros(3))
    assert re.search(words, check("logistic_gradient", answer).message)
    assert (names["n"], len(names["y"])) == (45, 45)


def test_a_constant_of_the_notebook_is_not_blamed():
    answer, _ = in_a_notebook("lambda w, X, y: X.T @ (sigmoid(X @ w) + y) / (len(y) + e)", e=1e-9)
    assert check("logistic_gradient", answer).message.startswith("For w = [0.3, -0.5], X = [[1, ")


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (lambda n: 3, "For every input, your result is 3 times"),  # the n of one input only
        (lambda n: n, "1/n missing"),
        (lambda n: -1 if n == 3 else 1, "For w = "),
        (lambda n: 2 if n < 20 else 3, "For w = "),
        (lambda n: 0, "For w = "),
    ],
)
def test_a_factor_is_named_only_if_it_holds_for_every_input(factor, words):
    def mine(w, X, y):
        return factor(len(y)) * cross_entropy_gradient(w, X, y)

    assert words in check("logistic_gradient", mine).message


def test_sound_code_draws_no_remark():
    def searches(x, y):
        for label in y:
            if label == 0:
                continue
            return x[0] > 0

    def reuses_a_name(w, x, y, alpha):
        row, x = x, x @ w
        return w - alpha * (sigmoid(x) + y) * row

    assert check("is_separated", searches).message.startswith("For x = ")
    assert check("sgd_update", reuses_a_name).message.startswith("For w = ")


def test_a_loop_that_returns_either_way():
    def mine(x, y):
        for threshold in x:
            if ((x >= threshold) == y).all():  # noqa: SIM103
                return True
            else:
                return False

    assert "return is inside the loop" in check("is_separated", mine).message
