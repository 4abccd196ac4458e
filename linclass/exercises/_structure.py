"""Compare expressions by how they are written, since all the true lines of a chain are equal."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

Form: TypeAlias = tuple[Any, ...]  # a label, and then the forms of the parts

_ANYTHING: Form = ("...",)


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
        case ast.Pow():
            return ("**", *parts)
    return (type(node).__name__, *parts)


def contains(whole: Form, pattern: Form) -> bool:
    """Whether `pattern`, in which ... is anything, stands somewhere in `whole`."""
    return any(_matches(part, pattern) for part in _walk(whole))


def without_padding(whole: Form) -> Form:
    return whole


def _matters(child: ast.AST) -> bool:
    return not isinstance(child, ast.operator | ast.unaryop | ast.expr_context)


def _negated(part: Form) -> Form:
    return part[1] if part[0] == "-" else ("-", part)


def _product(factors: list[Form]) -> Form:
    bare = [factor[1] if factor[0] == "-" else factor for factor in factors]
    product = _joined("*", [factor for factor in bare if factor != ("1",)] or bare[:1])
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
