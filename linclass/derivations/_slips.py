"""Say where a step fails and, if every test point bears it out, what the slip is."""

from __future__ import annotations

import ast
from typing import Any

import numpy as np

from linclass._support.expressions import shortened
from linclass.derivations._points import Points
from linclass.derivations._step import Step, Trial

_CLAIMS = {"=": "equal to", "~": "close to", "<=": "at most", ">=": "at least"}
_CLAIMS |= {"<": "below", ">": "above"}


def explain(step: Step, failed: Trial, trials: list[Trial], points: Points) -> str:
    line = step.line
    if step.origin.number == line.number:
        opening, old, new = f"Line {line.number} is false.", "its left side", "its right side"
    else:
        old, new = f"line {step.origin.number}", f"line {line.number}"
        opening = f"Line {line.number} does not follow from {old}."
    if cause := failed.misfit(step):
        return f"Line {line.number} has no value: {cause}"
    a, b = failed.value(step.before), failed.value(line.right)
    if not step.shapes_fit(a, b):
        return f"{opening} The shapes differ: {old} is {_shape(a)}, and {new} is {_shape(b)}."

    a, b = np.broadcast_arrays(a, b)
    gaps = {"<": a - b, ">": b - a}.get(line.relation[0], np.abs(a - b))
    gaps = np.where(np.isfinite(a) != np.isfinite(b), np.inf, np.nan_to_num(gaps, nan=-np.inf))
    worst = np.unravel_index(gaps.argmax(), a.shape)
    digits = next((n for n in (4, 8) if f"{a[worst]:.{n}g}" != f"{b[worst]:.{n}g}"), 14)
    entry = f"entry {[int(i) for i in worst]} of " if worst else ""
    example = f"{entry}{old} is {a[worst]:.{digits}g} and {new} is {b[worst]:.{digits}g}."
    values = failed.scope.values if failed.scope else {}
    shown = [
        f"{name} = {_value(v)}"
        for name, v in values.items()
        if not isinstance(v, list) and not callable(v) and np.size(v) <= 4
    ][:8]
    example = f"At {', '.join(shown)}, {example}" if shown else example[0].upper() + example[1:]

    if not np.isfinite([a[worst], b[worst]]).all():
        slip = "One is undefined or overflows where the other has a value."
    elif line.remainder is not None:
        slip = f"The gap does not shrink as fast as {shortened(ast.unparse(line.remainder))}."
    elif line.within:
        slip = f"They are not within {line.within}."
    elif line.relation in ("<", ">") and a[worst] == b[worst]:
        slip = f"They are equal there, or too close for a float to tell. Try {line.relation}=."
    elif line.relation != "=":
        slip = f"So {old} is not always {_CLAIMS[line.relation]} {new}."
    else:
        ordinary = [trial for trial in trials if not trial.point.on_edge and trial.meets(step)][:24]
        slip = _pattern(step, ordinary or [failed], old, new) or _cases(step, ordinary, points)
    return " ".join(filter(None, [opening, example, slip]))


def _pattern(step: Step, trials: list[Trial], old: str, new: str) -> str:
    shape = trials[0].value(step.before).shape

    def everywhere(node: ast.expr) -> Any:
        values = [trial.value(node) for trial in trials]
        return np.array(
            [v if v.shape == shape else np.full(shape, np.nan if v.ndim else v) for v in values]
        )

    a, b = everywhere(step.before), everywhere(step.line.right)
    usable = np.isfinite(a) & np.isfinite(b)
    if len({f"{value:.9g}" for value in a[usable]}) < 3:  # few numbers fit any pattern
        return ""

    def explains(model: Any) -> bool:
        return bool((np.abs(b - model) <= 1e-6 * np.abs(b - a)[usable].max())[usable].all())

    if explains(-a):
        return "The sign is flipped."
    if len(shape) == 2 and shape[0] == shape[1] and explains(a.swapaxes(1, 2)):
        return "One is the transpose of the other."
    factor = np.sum((a * b)[usable]) / np.sum(a[usable] ** 2)
    if abs(factor) > 1e-9 and explains(factor * a):
        return f"Everywhere, {new} is {factor:.6g} times {old}: look for a constant factor."
    terms = [("", *term) for term in _terms(step.line.right)]
    terms += [(old, *term) for term in _terms(step.before)]
    for place, sign, term in terms:
        value, text = sign * everywhere(term), shortened(ast.unparse(term))
        if place and len(_terms(step.before)) > 1 and explains(a - value):
            return f"It is as if the term {text} of {old} were lost."
        if not place and explains(a + 2 * value):
            return f"It would hold if the term {text} had the other sign."
        if not place and explains(a + value):
            return f"It would hold without the term {text}."
    offset = np.mean((b - a)[usable])
    return f"Everywhere, they differ by {abs(offset):.6g}." if explains(a + offset) else ""


def _cases(step: Step, trials: list[Trial], points: Points) -> str:
    """The one choice, such as y = 0, that every failure has in common."""
    outcomes = [(trial.point.values, trial.holds(step)) for trial in trials]
    for name in points.choices:
        picks = [values[name] for values, _ in outcomes]
        if not any(map(np.ndim, picks)) and len(trials) >= 2 * len(set(picks)):
            bad, good = (
                {v[name] for v, held in outcomes if held is kind} for kind in (False, True)
            )
            if len(bad) == 1 and good and not bad & good:
                return f"It fails only where {name} = {min(bad):g}."
    return ""


def _terms(node: ast.expr) -> list[tuple[int, ast.expr]]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        return [*_terms(node.left), (1 if isinstance(node.op, ast.Add) else -1, node.right)]
    return [(1, node)]


def _shape(value: Any) -> str:
    return f"an array of shape {value.shape}" if value.ndim else "a single number"


def _value(value: Any) -> str:
    return f"[{', '.join(map(_value, value))}]" if np.ndim(value) else f"{value:.4g}"
