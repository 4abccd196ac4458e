"""Call a reader's loss at any weights, with the arrays and in the form that it expects."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from linclass._support.calls import Call
from linclass._support.errors import warn
from linclass._support.guards import Array, Function, optimiser_problem, returned
from linclass._support.histories import parts_of

Form: TypeAlias = Callable[[Array], tuple[Any, ...]]  # from flat weights to the loss's arguments


def find_form(loss: Function, item: Any, X: Any, y: Any) -> Form:
    """The reader's own arrays, with weights like `item`. Only if that raises are they converted."""
    X, y = (np.asarray(a) if isinstance(a, list | tuple) else a for a in (X, y))
    call = Call(loss, [item], {}, 0)
    w = np.random.default_rng(0).normal(0, 1e-3, call.w.size)  # at zero, broadcasting does not show

    def own(w: Array) -> tuple[Any, ...]:
        weights = call.arguments(w)[0]
        if hasattr(item, "iloc"):  # pandas, so give the weights their index back
            weights = 0 * item + weights
        return weights, X, y

    def apart(w: Array) -> tuple[Any, ...]:  # for loss(w, b, X, y)
        return *parts_of(own(w)[0]), X, y

    form: Form
    for form in (own, apart):
        if _runs(loss, form(call.w)):
            if _broadcasts(loss, form(w)):
                shapes = " and ".join(str(np.shape(part)) for part in parts_of(item))
                warn(
                    f"With weights of shape {shapes} and y of shape {np.shape(y)}, your loss pairs "
                    "every row with every label: a column and a flat array broadcast to n × n. The "
                    "plot shows that value. Make both flat, with .ravel(), or both columns."
                )
            return form
    for order in ("Xyw", "Xwy", "yXw", "ywX", "wyX"):
        if _runs(loss, tuple(own(call.w)["wXy".index(name)] for name in order)):
            raise ValueError(
                f"The plots call loss(w, X, y), but your loss takes ({', '.join(order)}). Pass "
                f"lambda w, X, y: loss({', '.join(order)}) in its place."
            )
    for form in _conversions(item, X, y) if len(parts_of(item)) == 1 else []:
        if _runs(loss, form(call.w)) and not _broadcasts(loss, form(w)):
            return form
    return own  # which raises the loss's own error


def as_number(output: Any) -> float:
    """A loss, from (loss, gradient) or from an array of size 1."""
    value = output[0] if isinstance(output, tuple) else output
    return float(returned(np.squeeze(value), (), "loss"))


def _conversions(item: Any, X: Any, y: Any) -> Iterator[Form]:
    """Plain arrays: with the weights and labels both flat, both columns, and as they were."""
    is_column, shape = np.shape(y)[1:] == (1,), np.shape(item)
    _, X, labels = optimiser_problem(item, X, np.ravel(y) if is_column else y)
    if labels.ndim == 1 and np.squeeze(item).ndim < 2:
        column = shape if len(shape) == 2 else (-1, 1)
        yield lambda w: (w.copy(), X, labels)
        yield lambda w: (w.reshape(column).copy(), X, labels[:, None])
    yield lambda w: (w.reshape(shape).copy(), X, labels.reshape(np.shape(y)))


def _runs(loss: Function, arguments: tuple[Any, ...]) -> bool:
    with suppress(Exception), np.errstate(all="ignore"):
        as_number(loss(*arguments))
        return True
    return False


def _broadcasts(loss: Function, arguments: tuple[Any, ...]) -> bool:
    """A loss that pairs every row with every label heeds the labels, but not their order."""
    others, y = arguments[:-1], np.asarray(arguments[-1])
    shuffled = np.random.default_rng(0).permutation(y.ravel()).reshape(y.shape)
    with suppress(Exception), np.errstate(all="ignore"):  # the loss need not take a plain array
        labels = (y, shuffled, np.full_like(y, y.flat[0]))
        given, mixed, alike = (as_number(loss(*others, each)) for each in labels)
        return abs(mixed - given) < 1e-8 * abs(alike - given) and bool((shuffled != y).any())
    return False
