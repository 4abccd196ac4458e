import math

import numpy as np
import pandas as pd
from scipy import optimize
from scipy.special import expit

from linclass.glm import add_intercept
from tests.exercises.routes import route


def ones(age):
    return np.ones(len(age))


RIGHT = {
    "logit_undoes_sigmoid": [
        route(
            "logit_undoes_sigmoid",
            "= log(1/(1 + exp(-eta))) - log(1/(1 + exp(eta)))",
            "= -log(exp(-eta))",
        ),
        route("logit_undoes_sigmoid", "= log((1 + exp(eta))/(1 + exp(-eta)))", "= log(exp(eta))"),
        route(
            "logit_undoes_sigmoid", "u := exp(eta)", "= log((u/(u + 1))/(1/(u + 1)))", "= log(u)"
        ),
    ],
    "design_matrix": [
        lambda age, sex: [[1, a, s != "female"] for a, s in zip(age, sex, strict=True)],
        lambda age, sex: pd.DataFrame({"one": 1, "age": age, "male": sex == "male"}),
        lambda age, sex: add_intercept(np.c_[age, np.where(sex == "male", 1, 0)]),
    ],
    "one_hot_rank": [5, np.int64(5), np.array([7.0 - 2])],
    "crossing_age": [
        lambda w, male: np.roots([w[1], w[0] + male * w[2] - 1]),
        lambda w, male: optimize.brentq(lambda age: w @ [1, age, male] - 1, -1e3, 1e3),
        lambda w, male: float(1 - w[0] - (w[2] if male else 0)) / w[1],
    ],
    "inverse_logit": [
        lambda z, b: expit(z * np.log(b)),
        lambda z, b: 1 / (1 + math.pow(b, -z)),
        lambda z, b: np.float32(1 - 1 / (1 + b**z)),
    ],
}
WRONG = {
    "logit_undoes_sigmoid": [
        (
            route(
                "logit_undoes_sigmoid",
            ),
            "Show the sigmoid written out",
        ),
        (
            route(
                "logit_undoes_sigmoid",
                "= 1*eta + 0",
            ),
            "Show the sigmoid",
        ),
        (
            route(
                "logit_undoes_sigmoid",
                "= log((1 + exp(eta))/(1 + exp(-eta)))",
            ),
            "has cancelled",
        ),
        (
            route(
                "logit_undoes_sigmoid",
                "= log(exp(-eta))",
            ),
            "sign is flipped",
        ),
        (
            route(
                "logit_undoes_sigmoid",
                "= log(e^eta)",
            ),
            "a power is written",
        ),
    ],
    "design_matrix": [
        (lambda age, sex: np.c_[age, sex == "male"], "ones is missing"),
        (
            lambda age, sex: np.c_[ones(age), age, sex == "female", sex == "male"],
            "one column for sex",
        ),
        (lambda age, sex: np.c_[ones(age), age, sex == "female"], "marks the women"),
        (lambda age, sex: np.c_[ones(age), sex == "male", age], "swapped"),
        (lambda age, sex: np.array([ones(age), age, sex == "male"]), "transposed"),
        (lambda age, sex: np.c_[ones(age), age, sex], "holds text"),
        (
            lambda age, sex: np.c_[ones(age), age, sex == "Male"],
            "the answer is [[1, 15, 1], [1, 50, 1]]",
        ),
    ],
    "one_hot_rank": [
        (6, "wagon columns"),
        (7, "number of columns"),
        (4, "ones stays"),
        (3, "too small"),
        (45, "too large"),
    ],
    "crossing_age": [
        (lambda w, male: (1 - w[0]) / w[1], "right for women"),
        (lambda w, male: -(w[0] + w[2] * male) / w[1], "crosses 0"),
        (lambda w, male: (100 - w[0] - male * w[2]) / w[1], "not a percentage"),
        (lambda w, male: 1 - w[0] - w[2] * male / w[1], "brackets"),
        (lambda w, male: (w[0] + w[2] * male - 1) / w[1], "sign is flipped"),
        (lambda w, male: (1 - w[0] - w[1] * male) / w[2], "For w = [-0.07, 0.013, 0.32], male = 1"),
    ],
    "inverse_logit": [
        (lambda z, b: expit(z), "base e only"),
        (lambda z, base: base**z / 1 + base**z, "brackets"),
        (lambda z, base: base**z, "odds"),
        (lambda z, base: 1 / (1 + base**z), "1 - p"),
        (lambda z, base: z**base / (1 + z**base), "raise the base to the power z"),
        (lambda z, base: 100 * expit(z * np.log(base)), "percentage"),
        (lambda z, base: 1 + base**z, "the answer is 0.888889, and your function gives 9"),
        (lambda z, base: base ^ z / (1 + base ^ z), "TypeError"),
    ],
}
