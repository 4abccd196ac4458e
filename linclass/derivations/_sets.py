"""The sets that a text may declare: how to pick from each, and how to show it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

# How far we go where a set has no end. An array's entries stay smaller, since they are summed.
REACH, REACH_OF_ENTRIES = 5.0, 2.0


def ends(arguments: list[float], reach: float) -> tuple[float, float]:
    """The part of an interval that is tried. R has no arguments."""
    low, high = arguments or (-math.inf, math.inf)
    return (
        min(high, 0) - reach if math.isinf(low) else low,
        max(low, 0) + reach if math.isinf(high) else high,
    )


def _entry(rng: Generator, *interval: float) -> float:
    return rng.uniform(*ends(list(interval), REACH_OF_ENTRIES))


def _positive_definite(rng: Generator, size: int) -> Any:
    """Its eigenvalues lie on both sides of 1, and none is so small that inverting loses digits."""
    axes = np.linalg.qr(rng.normal(size=(size, size)))[0]
    matrix = axes * np.exp(rng.uniform(-1.5, 1.5, size)) @ axes.T
    return (matrix + matrix.T) / 2


def _smooth(rng: Generator) -> Callable[[Any], Any]:
    """A wave, an exponential and a line, in shares that differ at each point."""
    a, b, c, phase, offset = rng.uniform(-2, 2, size=5)
    frequency, rate = rng.uniform(0.5, 1.5), rng.uniform(-0.5, 0.5)
    return lambda z: a * np.sin(frequency * z + phase) + b * np.exp(rate * z) + c * z / 2 + offset


def _constants(like: Any, *interval: float) -> list[Any]:
    low, high = ends(list(interval), REACH_OF_ENTRIES)
    return [np.full_like(like, low + share * (high - low)) for share in (1 / 2, 1 / 4, 3 / 4)]


def _uniform(like: Any, size: int) -> list[Any]:
    return [np.full_like(like, 1 / size)]


def _identity(like: Any, size: int) -> list[Any]:
    return [np.zeros_like(like) + np.eye(size)]


def _certain(outcomes: Any) -> list[Any]:
    return [[(outcomes[0][0], 1.0)]]


class Set(NamedTuple):
    pick: Callable[..., Any]  # one member, from a generator and the set's arguments
    latex: str  # %s stands for the arguments
    axes: int = 0  # of one member, each as long as the argument says
    words: str = ""  # what the LaTeX leaves out
    # Members at which bounds tend to be reached, from a random member and the set's arguments.
    special: Callable[..., list[Any]] = lambda like, *arguments: []


SETS = {
    "R": Set(_entry, r"\mathbb{R}", special=_constants),
    "interval": Set(_entry, "(%s)", special=_constants),
    "choices": Set(lambda rng, *items: items[rng.integers(len(items))], r"\{%s\}"),
    "range": Set(lambda rng, *ends: rng.integers(*ends), r"\{%s\}"),
    "one_hot": Set(lambda rng, k: np.eye(k)[rng.integers(k)], r"\{0, 1\}", 1, "one-hot"),
    "simplex": Set(lambda rng, k: rng.dirichlet(np.ones(k)), "(0, 1)", 1, "sum 1", _uniform),
    "positive_definite": Set(_positive_definite, r"\mathbb{R}", 2, "positive definite", _identity),
    "smooth": Set(_smooth, "", 0, "smooth"),
    "random": Set(_entry, r"\mathbb{R}", 0, "random", _certain),
}
