"""Random true statements, whose right sides come from SymPy or mpmath, and two false versions."""

import random
import re

import mpmath
import sympy

x = sympy.Symbol("x", real=True)
SMOOTH = [
    sympy.sin,
    sympy.cos,
    sympy.tanh,
    lambda u: sympy.exp(u / 2),
    lambda u: 1 / (1 + sympy.exp(-u)),
    lambda u: sympy.log(1 + sympy.exp(u)),
    lambda u: 1 / (1 + u**2),
    lambda u: sympy.sqrt(1 + u**2),
    lambda u: u**3,
]
KINKED = ["abs(x - {})", "max({} - x, 0)", "(x > {})", "min(x, {})", "sign(x - {})"]


def statements(kind, count, seed):
    """Each is a true text, the same with a part off by 1%, and with that part set to 0."""
    rng = random.Random(f"{kind} {seed}")
    while count:
        frame, part = KINDS[kind](rng)
        if isinstance(part, str) or abs(part) > 1e-12:  # 1.01 times 0 is no slip
            count -= 1
            yield tuple(frame.format(version) for version in (f"({part})", f"1.01*({part})", "0"))


def _text(formula):
    return re.sub(r"\bE\b", "e", str(formula))


def _smooth(rng):
    def simple():
        inside = sympy.Rational(rng.choice([-3, -1, 1, 2, 3]), 2) * x
        return rng.choice(SMOOTH)(inside + sympy.Rational(rng.choice([-2, -1, 1, 3]), 3))

    return rng.choice([simple(), simple() * simple(), simple() + 2 * simple() ** 2])


def _integrand(rng):
    """Its text, the same for mpmath, and where it may have a kink."""
    text, kink = _text(_smooth(rng)), rng.randrange(-20, 21) / 10
    if rng.random() < 0.6:
        text = f"({text})*{rng.choice(KINKED).format(f'({kink})')}"
    return text, eval(f"lambda x: {text}", dict(vars(mpmath))), kink


def _derivative(rng):
    f, order = _smooth(rng), rng.choice([1, 1, 2, 2, 3])
    large = rng.choice([0, 0, 0, 0, 10**3, 10**6, 10**13]) if order < 3 else 0
    left = "d(" * order + f"{large} + {_text(f)}" + ", x)" * order
    return f"x in (-2, 2)\n{left}\n= {{}}", _text(f.diff(x, order))


def _expectation(rng):
    (text, f, kink), mean, spread = _integrand(rng), rng.randrange(-2, 3), rng.choice([0.5, 1, 2])
    cuts = sorted([kink, *(mean + spread * z for z in range(-16, 17, 2))])
    value = mpmath.quad(lambda x: f(x) * mpmath.npdf(x, mean, spread), cuts)
    return f"x := Normal({mean}, {spread**2})\nE({text})\n= {{}}", value


def _integral(rng):
    text, f, kink = _integrand(rng)
    weight, low, high = rng.choice(
        [
            ("1", -3, 4),
            ("1/sqrt(x)", 0, 3),
            ("log(x)", 0, 3),
            ("exp(-x**2)", "-inf", "inf"),
            ("exp(-5*x)", -3, "inf"),
        ]
    )
    w = eval(f"lambda x: {weight}", dict(vars(mpmath)))
    ends = max(float(low), -40), min(float(high), 90)
    cuts = sorted({*ends, *(c for c in [kink, *range(-6, 12)] if ends[0] < c < ends[1])})
    with mpmath.workdps(30):
        value = float(mpmath.quad(lambda x: f(x) * w(x), cuts))
    return f"integral({text}*{weight}, x, {low}, {high})\n= {{}}".replace(text, f"({text})"), value


def _series(rng):
    f, order = _smooth(rng), rng.randrange(1, 6)
    with mpmath.workdps(40):
        *first, last = map(float, mpmath.taylor(sympy.lambdify(x, f, "mpmath"), 0, order))
    terms = " + ".join(f"{c}*x**{power}" for power, c in enumerate(first))
    return f"x in (0, 0.5)\n{_text(f)}\n= {terms} + {{}}*x**{order} + O(x**{order + 1})", last


KINDS = {
    "derivative": _derivative,
    "expectation": _expectation,
    "integral": _integral,
    "series": _series,
}
