"""Compare expressions by how they are written, since all the true lines of a chain are equal."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

Form: TypeAlias = tuple[Any, ...]  # a label, and then the forms of the parts

_ANYTHING: Form = ("...",)
_ZERO, _ONE = ("0",), ("1",)


def form(node: ast.AST, abbreviations: Mapping[str, ast.expr]) -> Form:
    """The tree with its abbreviations written out, and no order of terms and factors or transposes.

    So u @ v and v.T @ u have one form. Where order matters, the line's value gives it away.
    """
    match node:
        case ast.Name(name) if name in abbreviations:
            return form(abbreviations[name], abbreviations)
        case ast.Attribute(matrix):
            return form(matrix, abbreviations)
        case ast.Name(name):
            return (name,)
        case ast.Constant(int() | float() as value):
            return (f"{value:.15g}",)
        case ast.Constant():
            return _ANYTHING
    parts = [form(child, abbreviations) for child in ast.iter_child_nodes(node) if _matters(child)]
    match getattr(node, "op", None):
        case ast.UAdd():
            return parts[0]
        case ast.USub():
            return _negated(parts[0])
        case ast.Add():
            return _joined("+", parts)
        case ast.Sub():
            return _joined("+", [parts[0], _negated(parts[1])])
        case ast.Mult():
            return _product(parts)
        case ast.Div():
            return _product([parts[0], ("/", parts[1])])
        case ast.MatMult():
            return _joined("@", parts)
        case ast.Pow() if parts[0] == ("e",):
            return ("Call", ("exp",), parts[1])
        case ast.Pow():
            return ("**", *parts)
    return (type(node).__name__, *parts)


def contains(whole: Form, pattern: Form) -> bool:
    """Whether `pattern`, in which ... is anything, stands somewhere in `whole`."""
    return any(_matches(part, pattern) for part in _walk(whole))


def without_zeros(whole: Form) -> Form:
    """The form with 0 for 0*t, and 1 for t**0."""
    return _simplified((whole[0], *map(without_zeros, whole[1:])))


def cancelled(whole: Form, clear_fractions: bool = False) -> Form:
    """The form without zeros, t - t or t/t. With `clear_fractions`, (a/t)/(b/t) loses its t too."""
    whole = _simplified((whole[0], *(cancelled(part, clear_fractions) for part in whole[1:])))
    counts = _counted(whole[0], whole, clear_fractions).items()
    if whole[0] == "*":
        factors = [part if n > 0 else ("/", part) for part, n in counts for _ in range(abs(n))]
        return _product(factors or [_ONE])
    if whole[0] == "+":
        return _joined(
            "+", [_times(n, part) for part, n in counts if n and part != _ZERO] or [_ZERO]
        )
    return whole


def pads(whole: Form, core: Form) -> bool:
    """Whether `whole` is `core` with more terms or factors, which must cancel if both are true."""
    return any(_counted(sign, core).items() <= _counted(sign, whole).items() for sign in "+*")


def _simplified(whole: Form) -> Form:
    if whole[0] == "**" and whole[2] == _ZERO:
        return _ONE
    return _ZERO if whole[0] in ("*", "@", "-") and _ZERO in whole[1:] else whole


def _counted(sign: str, whole: Form, clear_fractions: bool = False) -> Counter[Form]:
    """How often each term is added, or each factor multiplies. a - 2*b gives a: 1 and b: -2."""
    counts: Counter[Form] = Counter()
    label, *parts = whole
    numbers = [part for part in parts if part[0].isdigit()]
    over_a_fraction = label == "/" and any(part[0] == "/" for part in (*parts, *parts[0][1:]))
    if label == sign:
        for part in parts:
            counts.update(_counted(sign, part, clear_fractions))
    elif (sign, label) in (("+", "-"), ("*", "/")) and (clear_fractions or not over_a_fraction):
        counts.subtract(_counted(sign, parts[0], clear_fractions))
    elif (sign, label) == ("+", "*") and numbers:
        parts.remove(numbers[0])
        counts[_joined("*", parts)] = int(numbers[0][0])
    else:
        counts[whole] = 1
    return counts


def _times(count: int, part: Form) -> Form:
    product = _product([(str(abs(count)),), part])
    return product if count > 0 else _negated(product)


def _matters(child: ast.AST) -> bool:
    return not isinstance(child, ast.operator | ast.unaryop | ast.expr_context)


def _negated(part: Form) -> Form:
    return part[1] if part[0] == "-" else ("-", part)


def _product(factors: list[Form]) -> Form:
    bare = [factor[1] if factor[0] == "-" else factor for factor in factors]
    product = _joined("*", [factor for factor in bare if factor != _ONE] or bare[:1])
    return _negated(product) if sum(factor[0] == "-" for factor in factors) % 2 else product


def _joined(sign: str, parts: list[Form]) -> Form:
    flat = [piece for part in parts for piece in (part[1:] if part[0] == sign else [part])]
    return (sign, *sorted(flat, key=repr)) if flat[1:] else flat[0]


def _walk(whole: Form) -> Iterator[Form]:
    yield whole
    for part in whole[1:]:
        yield from _walk(part)


def _matches(whole: Form, pattern: Form) -> bool:
    if pattern == _ANYTHING:
        return True
    if whole[0] != pattern[0]:
        return False
    if whole[0] in ("+", "*", "@"):
        return _among(whole[1:], pattern[1:])
    if whole[0] == "Call" and pattern[2:] == (_ANYTHING,):
        return _matches(whole[1], pattern[1])
    return len(whole) == len(pattern) and all(map(_matches, whole[1:], pattern[1:]))


def _among(parts: Form, patterns: Form) -> bool:
    """Whether each pattern matches a part of its own. Parts may be left over."""
    return not patterns or any(
        _matches(part, patterns[0]) and _among(parts[:i] + parts[i + 1 :], patterns[1:])
        for i, part in enumerate(parts)
    )
