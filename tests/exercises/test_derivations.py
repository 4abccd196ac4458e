"""Any true route through the milestones passes. A jump, or another claim, does not."""

import pytest

from linclass import exercises
from linclass.exercises import check

START, GOAL = "d(log(mu), eta)", "= 1 - mu"
CHAIN_RULE, SLOPE = "= d(mu, eta)/mu", "= mu*(1 - mu)/mu"
VECTORS = dict.fromkeys("uv", lambda rng: rng.normal(size=3))


@exercises.derivation(
    "Use the chain rule.",
    setting={"eta": (-4, 4)},
    milestones={"the chain rule": "d(mu, eta)", "the slope put in": ["mu*(1 - mu)", "no d(...)"]},
)
def slope_of_log_mu():
    return f"mu := sigmoid(eta)\n{START}\n{CHAIN_RULE}\n{SLOPE}\n{GOAL}"


@exercises.derivation("Divide.", setting={"a": (1, 2), "x": 1}, milestones={"2x alone": "a - 1"})
def solve_for_x():
    return "solve for x: 2*x + 1 = a \n => 2*x = a - 1 \n => x = a/2 - 1/2"


@pytest.mark.parametrize(
    "lines",
    [
        [START, CHAIN_RULE, SLOPE, GOAL],
        ["mu := sigmoid(eta)", f"{START} = 1/mu*d(mu, eta)", "= (-mu + 1)/mu*mu", "= -mu + 1"],
        ["v := (1 - mu)*mu", START, "= d(log(mu), mu)*d(mu, eta)", "= v/mu", "= 1 - sigmoid(eta)"],
        [START, CHAIN_RULE, "= -(mu**1)*(+mu - 1)/mu", "= -mu*(1 - mu)/-mu", GOAL],
        [START, CHAIN_RULE, "= exp(-eta)*mu  # a detour...", SLOPE, GOAL],
    ],
)
def test_a_true_route_passes(lines):
    feedback = check("slope_of_log_mu", "\n".join(lines))
    assert feedback, feedback
    assert r"\begin{aligned}" in feedback._repr_html_()


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([START, GOAL], "missing before line 2. Show the chain rule"),
        ([START, "= 1*(1 - mu) + 0", GOAL], "Show the chain rule"),
        ([START, CHAIN_RULE, GOAL], "after line 2 and before line 3. Show the slope put in"),
        ([START, SLOPE, CHAIN_RULE, GOAL], "Show the slope put in"),
        ([START, CHAIN_RULE, SLOPE], "Line 3, your last, must be the goal"),
        ([START, CHAIN_RULE, SLOPE, "= sigmoid(-eta)"], "must be the goal"),
        (["d(mu, eta)/mu", SLOPE, GOAL], "Line 1 must be the start"),
        ([START, "= d(mu, eta)*mu", SLOPE, GOAL], "Line 2 does not follow"),
        ([START, CHAIN_RULE, "~ mu*(1 - mu)/mu", GOAL], "The ~ of line 3"),
        ([START, CHAIN_RULE, "mu*(1 - mu) = mu*(1 - mu)", f"{START} {GOAL}"], "Line 3 breaks"),
        (["mu := 1 + 0*eta", START, CHAIN_RULE, SLOPE, GOAL], "Keep the definition"),
        (["log(z) := 0", START, CHAIN_RULE, SLOPE, GOAL], "redefines log"),
        ([START, "= mu^2", GOAL], 'Line 2, "= mu^2": a power is written **'),
    ],
)
def test_feedback_names_the_line(lines, words):
    feedback = check("slope_of_log_mu", "\n".join(lines))
    assert feedback.verdict == "wrong"
    assert words in feedback.message


def test_a_stub_is_not_attempted():
    assert check("slope_of_log_mu", f"{START}\n= ...\n{GOAL}").verdict == "not attempted"


def test_a_dot_product_may_be_written_in_any_way():
    @exercises.derivation("Expand.", setting=VECTORS, milestones={"the cross term": "u @ v"})
    def expand_a_square():
        return "(u + v) @ (u + v) - v @ v \n = u @ u + 2*(u @ v) \n = u @ (u + 2*v)"

    route = "(u + v).T @ (v + u) - v @ v \n = norm(u)**2 + 2*(v.T @ u) \n = (2*v + u) @ u"
    assert check("expand_a_square", route)


def test_equations():
    start = "solve for x: 1 + 2*x = a \n"
    assert check("solve_for_x", f"{start} => x = (a - 1)/2 \n = a/2 - 1/2")
    assert "Show 2x alone" in check("solve_for_x", f"{start} => x = a/2 - 1/2").message
    other = f"{start} => 2*x = a - 1 \n => a/2 - 1/2 = a/2 - 1/2"
    assert "must be the goal" in check("solve_for_x", other).message


@pytest.mark.parametrize(
    "padding",
    [
        "1 - mu + {0} - {0}",
        "sigmoid(-eta) - {0} + {0}",
        "sigmoid(-eta) + 2*{0} - {0} - {0}",
        "sigmoid(-eta) - ({0} + eta) + eta + {0}",
        "sigmoid(-eta)*{0}/{0}",
        "(exp(-eta)*{0})/({0}*(1 + exp(-eta)))",
        "sigmoid(-eta) + 0*{0}",
        "sigmoid(-eta) + (eta - eta)*{0}",
        "sigmoid(-eta)*{0}**0",
        "1 - mu + {0} - mu*(1 - mu)",
    ],
)
def test_padding_reaches_no_milestone(padding):
    lines = [START, "= " + padding.format("d(mu, eta)"), SLOPE, GOAL]
    feedback = check("slope_of_log_mu", "\n".join(lines))
    assert "only cancels. Show the chain rule" in feedback.message


@exercises.derivation("Use the quotient rule.", milestones={"the quotient rule": "d(S, z[a])"})
def off_the_diagonal():
    return """
        z in R**k; t in (0, 2)
        S := sum(exp(t*z[c]) for c in range(k))
        q[c] := exp(t*z[c])/S
        d(q[b], z[a])
        = -exp(t*z[b])*d(S, z[a])/S**2 where a != b
        = -t*q[a]*q[b]
    """


STEPS = "d(q[b], z[a]) = -q[b]*d(S, z[a])/S = -t*q[a]*q[b] where a != b"


@pytest.mark.parametrize("above", ["", "z in R**k; t in (0, 2)", "t in R", "q[c] := exp(t*z[c])/S"])
def test_the_worked_text_may_carry_the_declarations(above):
    feedback = check("off_the_diagonal", f"{above}\n{STEPS}")
    assert feedback, feedback


@pytest.mark.parametrize(
    ("name", "answer", "words"),
    [
        ("off_the_diagonal", f"t in (1, 2)\n{STEPS}", "Keep the declaration"),
        ("off_the_diagonal", f"z in R**2\n{STEPS}", "Keep the declaration"),
        ("off_the_diagonal", f"k in {{2}}\n{STEPS}", "narrow"),
        ("off_the_diagonal", f"a in {{0}}\n{STEPS}", "narrow"),
        ("off_the_diagonal", f"t := 0\n{STEPS}", "redefines t"),
        ("off_the_diagonal", f"{STEPS} and t > 1", "narrows"),
        ("off_the_diagonal", STEPS.partition(" where")[0], "Line 1 is false"),
        ("slope_of_log_mu", f"eta in {{0}}\n{START} {CHAIN_RULE} {SLOPE} {GOAL}", "narrow"),
        ("slope_of_log_mu", f"{START} {CHAIN_RULE} {SLOPE} {GOAL} where eta > 0", "narrows"),
    ],
)
def test_the_claim_cannot_be_narrowed(name, answer, words):
    feedback = check(name, answer)
    assert feedback.verdict == "wrong"
    assert words in feedback.message


def test_a_power_of_e_counts_as_exp():
    @exercises.derivation("Use the definition.", milestones={"an exponential": "exp(...)"})
    def odds_of_a_score():
        return "z in R \n sigmoid(z)/sigmoid(-z) \n = (1 + exp(z))/(1 + exp(-z)) \n = exp(z)"

    assert check("odds_of_a_score", odds_of_a_score().replace("exp(", "e**("))
