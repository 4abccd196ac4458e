"""The value of an expression at one test point, found by walking its tree."""

from __future__ import annotations

import ast
import copy
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np

from linclass._support.chains import Definition, Line, parts
from linclass._support.expressions import BadText
from linclass.derivations._calculus import derivative, integral, root
from linclass.derivations._functions import DISTRIBUTIONS, FUNCTIONS, MOST_TERMS, Misfit, Undefined
from linclass.derivations._names import CONSTANTS, Names

MOST_WORK = 3_000_000  # operations, over all the points
MOST_EXPONENT = 1_000
MOST_DERIVATIVES = 3
_JITTER = 1e-13
_NOT_A_VECTOR = "A vector is declared in R**d, or is an np.array: a list gives choices."

_ARITHMETIC: dict[type, Any] = {ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply}
_ARITHMETIC |= {ast.Div: np.divide, ast.Pow: np.power, ast.MatMult: np.matmul}
_COMPARISONS: dict[type, Any] = {ast.Eq: np.equal, ast.NotEq: np.not_equal, ast.Lt: np.less}
_COMPARISONS |= {ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal}
_REDUCTIONS: dict[str, Any] = {"sum": np.sum, "prod": np.prod, "mean": np.mean}
_REDUCTIONS |= {"max": np.max, "min": np.min}


class Index(int):
    """The index 0, which notes the length of the first axis that it is used on."""

    length = 0


@dataclass
class Context:
    """What the evaluations of one chain share. `dimensions` is filled in on the `first_pass`."""

    names: Names
    allowance: float = MOST_WORK
    work: int = 0
    first_pass: bool = False
    dimensions: dict[ast.AST, int] = field(default_factory=dict)


class Scope:
    """Values for the names. With `noise`, each result is disturbed in its last few digits.

    How far that moves a line tells us how much of it is rounding, whatever the size of its terms.
    """

    def __init__(
        self, context: Context, values: dict[str, Any], noise: np.random.Generator | None = None
    ) -> None:
        self.context, self.values, self.noise = context, values, noise
        self.parent: Scope | None = None
        self.changed, self.terms, self.derivatives = "", 1, 0
        self.known: dict[str | ast.Call, Any] = {}

    def where(self, name: str, value: Any, terms: int = 1, derivatives: int = 0) -> Scope:
        """The same scope, but for one name."""
        inner = Scope(self.context, {**self.values, name: value}, self.noise)
        inner.parent, inner.changed = self, name
        inner.terms, inner.derivatives = self.terms * terms, self.derivatives + derivatives
        return inner

    def solving(self, line: Line) -> Scope | None:
        """The scope in which the equation of a "solve for" line holds, if one is found."""
        assert line.left is not None
        gap = ast.BinOp(line.left, ast.Sub(), line.right)
        found = root(lambda x: self.where(line.unknown, x).or_nan(gap), self.lookup(line.unknown))
        if found is not None and self.noise is not None:  # a root at zero is no more exact
            found = found + _JITTER * self.noise.standard_normal(np.shape(found) or None)
        return None if found is None else self.where(line.unknown, found)

    def or_nan(self, node: ast.expr) -> Any:
        try:
            return self(node)
        except Undefined:
            return np.nan

    def __call__(self, node: ast.expr) -> Any:
        context = self.context
        context.work += 1
        if context.work > context.allowance:
            raise BadText(
                f"testing it takes more than the limit of {MOST_WORK:,} operations. "
                "Use smaller arrays, shorter sums or fewer choices."
            )
        value = self._value(node)
        if context.first_pass:
            context.dimensions[node] = np.ndim(value)
        if self.noise is not None and np.asarray(value).dtype.kind == "f":
            return value * (1 + _JITTER * self.noise.standard_normal(np.shape(value) or None))
        return value

    def lookup(self, name: str) -> Any:
        names = self.context.names
        if name in self.values and not isinstance(self.values[name], list):
            return self.values[name]
        if names.is_random(name):
            raise BadText(f"{name} is random, so it has a value only inside E(...).")
        if name not in names.definitions:
            if name not in CONSTANTS:
                raise BadText(f"{name} has no value yet. A size is a whole number, as in n=5.")
            return CONSTANTS[name]
        owner, definition = self._owner(names.uses[name]), names.definitions[name]
        if name not in owner.known:
            owner.known[name] = (
                owner._array(definition) if definition.indices else owner(definition.body)
            )
        return owner.known[name]

    def _owner(self, used: set[str]) -> Scope:
        """The outermost scope with the same values for `used`. It remembers what they give."""
        scope = self
        while scope.parent and scope.changed not in used:
            scope = scope.parent
        return scope

    def _bound(self, names: tuple[str, ...], values: Any) -> Scope:
        scope = self
        for name, value in zip(names, values, strict=True):
            scope = scope.where(name, value)
        return scope

    def _array(self, definition: Definition) -> Any:
        """The whole of an array that is defined entry by entry."""
        indices = {name: Index() for name in definition.indices}
        self._bound(definition.indices, indices.values())(definition.body)
        shape = [index.length or self.stated_size(name) for name, index in indices.items()]
        if not all(shape):
            name = definition.indices[shape.index(0)]
            raise BadText(f"{definition.name} has no size. Declare {name} in range(...).")
        if math.prod(shape) > MOST_TERMS:
            raise BadText(f"{definition.name} passes the limit of {MOST_TERMS:,} entries.")
        scopes = (self._bound(definition.indices, place) for place in np.ndindex(*shape))
        entries = _alike([scope(definition.body) for scope in scopes], "form an array")
        return np.reshape(entries, (*shape, *np.shape(entries[0])))

    def stated_size(self, index: str) -> int:
        size = self.context.names.stated_size(index)
        return 0 if size is None else self.whole(size)

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name():
                return self.lookup(node.id)
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.Constant(int() | float() as number):
                return number if abs(number) < 2**53 else float(number)
            case ast.Call(ast.Name(name), args):
                owner = self._owner(self.context.names.free(node))
                if node not in owner.known:
                    owner.known[node] = owner._call(name, args)
                return owner.known[node]
            case ast.Subscript(array, index):
                return self._subscript(array, index)
            case ast.UnaryOp(sign, operand):
                return np.multiply(self(operand), -1.0 if isinstance(sign, ast.USub) else 1.0)
            case ast.Attribute(matrix):
                return np.transpose(self(matrix))[()]
            case ast.Compare(first, signs, others):
                sides = _alike([self(first), *map(self, others)], "be compared")
                truths = map(_compare, signs, sides, sides[1:])
                return reduce(np.logical_and, truths) * 1
            case ast.IfExp(test, yes, no):
                if self.context.first_pass:  # the typesetter needs the shapes in both branches
                    for branch in (yes, no):
                        with suppress(Misfit, Undefined):
                            self(branch)
                return self(yes if self.number(test, "a condition") else no)
            case ast.List(items):
                return np.array(_alike([*map(self, items)], "form an array"), dtype=float)
        raise BadText(f"{ast.unparse(node)[:40]} has no value by itself.")

    def _arithmetic(self, node: ast.BinOp) -> Any:
        a, b, kind = self(node.left), self(node.right), type(node.op)
        left, right = getattr(a, "shape", ()), getattr(b, "shape", ())
        if kind is ast.MatMult:
            if not (0 < len(left) < 3 and 0 < len(right) < 3 and left[-1:] == right[:1]):
                advice = "" if left and right else " A single number multiplies with *."
                raise Misfit(f"the shapes {left} and {right} do not fit for @.{advice}")
        elif left and right and left != right and not _adds_a_row(kind, left, right):
            raise Misfit(f"the shapes {left} and {right} do not fit in {ast.unparse(node)[:60]}.")
        if kind is ast.Pow:
            b = self._exact(b)
            huge = self.context.first_pass and np.any(np.abs(b) > MOST_EXPONENT)
            if huge and not self.context.names.free(node.right):
                raise BadText(f"the power is beyond the limit of {MOST_EXPONENT:,}.")
        return _ARITHMETIC[kind](a, b, dtype=float)

    def _call(self, name: str, args: list[ast.expr]) -> Any:
        names = self.context.names
        if name in names.functions:
            values = [copy.copy(self._exact(self(arg))) for arg in args]
            return _apply(name, lambda: numeric(names.functions[name](*values), "what it returns"))
        if names.is_declared(name, "smooth"):
            if len(args) != 1:
                raise BadText(f"{name} is a smooth function of one number.")
            return self.values[name](self(args[0]))
        if not names.is_built_in(name):
            definition = names.definitions[name]
            if len(args) != len(definition.parameters):
                raise BadText(f"{name} is defined as {ast.unparse(definition.head)}.")
            return self._bound(definition.parameters, map(self, args))(definition.body)
        if name in FUNCTIONS:
            if len(args) != 1 + (name == "outer"):
                raise BadText(f"{name} takes {'two arguments' if name == 'outer' else 'just one'}.")
            values = [self._exact(self(arg)) if name == "eye" else self(arg) for arg in args]
            return _apply(name, lambda: FUNCTIONS[name](*values))
        match name, args:
            case "d" | "grad", [body, ast.Name(x)]:
                return self._derivative(body, x, None)
            case "d" | "grad", [body, ast.Subscript(ast.Name(x), index)]:
                return self._derivative(body, x, index)
            case "E", [body]:
                if not any(map(names.is_random, [*names.definitions, *names.declared])):
                    raise BadText("E needs a random variable, such as y := Bernoulli(mu).")
                random = sorted(filter(names.is_random, names.free(body)))
                random.sort(key=lambda name: len(names.uses.get(name, ())))  # causes come first
                return self._expected(body, random)
            case "integral", [body, ast.Name(t), low, high]:
                ends = self.number(low, "a limit"), self.number(high, "a limit")
                return integral(lambda at: self.where(t, at)(body), *ends, self._nodes())
            case _, [ast.GeneratorExp(body, loops)] if name in _REDUCTIONS:
                terms = _alike([inner(body) for inner in self._loop(loops)], "be combined")
                if not terms and name not in ("sum", "prod"):
                    raise Undefined(f"{name} has no terms to run over.")
                return _apply(name, lambda: _REDUCTIONS[name](np.array(terms, dtype=float), axis=0))
            case _, [array] if name in _REDUCTIONS:
                if not (value := np.asarray(self(array), dtype=float)).ndim:
                    raise Misfit(f"{name} needs an array, and has one number. {_NOT_A_VECTOR}")
                return _apply(name, lambda: _REDUCTIONS[name](value))
            case "max" | "min", [_, _, *_]:
                return _REDUCTIONS[name](_alike([*map(self, args)], "be compared"), axis=0)
        raise BadText(f"{name} is written {_USAGE.get(name, _USAGE['sum']).format(name)}.")

    def _derivative(self, body: ast.expr, name: str, index: ast.expr | None) -> Any:
        if self.derivatives == MOST_DERIVATIVES:
            raise BadText(f"it nests derivatives beyond the limit of {MOST_DERIVATIVES}.")
        x = self.lookup(name)
        entries = np.arange(np.size(x)).reshape(np.shape(x))
        entries = entries if index is None else self._entry(entries, index)
        if self.context.first_pass:
            self.where(name, x, derivatives=1)(body)  # a function may refuse here, and say why
        slopes, errors = derivative(lambda x: self.where(name, x, 1, 1).or_nan(body), x, entries)
        return slopes if self.noise is None else slopes + errors * self.noise.choice([-1, 1])

    def _expected(self, body: ast.expr, random: list[str]) -> Any:
        if not random:
            return self(body)
        if random[0] in self.context.names.declared:
            outcomes = self._owner(set()).values[random[0]]
        else:
            law = self.context.names.definitions[random[0]].body
            assert isinstance(law, ast.Call)
            name = ast.unparse(law.func)
            args = [self._items(arg) if name == "Uniform" else self(arg) for arg in law.args]
            outcomes = _apply(name, lambda: list(DISTRIBUTIONS[name](self._nodes(), *args)))
        return sum(
            chance * self.where(random[0], value)._expected(body, random[1:])
            for value, chance in outcomes
        )

    def _loop(self, loops: list[ast.comprehension]) -> Iterator[Scope]:
        if not loops:
            yield self
            return
        items = self._items(loops[0].iter)
        assert isinstance(loops[0].target, ast.Name)
        for item in items:
            inner = self.where(loops[0].target.id, item, terms=len(items))
            if all(inner.number(test, "a condition") for test in loops[0].ifs):
                yield from inner._loop(loops[1:])

    def _items(self, node: ast.expr) -> Any:
        match node:
            case ast.Call(ast.Name("range"), [_] | [_, _] as ends):
                items = range(*map(self.whole, ends))
            case _:
                items = self(node)
                if not np.ndim(items):
                    raise BadText(f"{ast.unparse(node)[:40]} is one number. Run over a range(...).")
        if len(items[: MOST_TERMS + 1]) * self.terms > MOST_TERMS:
            raise BadText(f"its range, with those around it, passes the limit of {MOST_TERMS:,}.")
        return items

    def _subscript(self, array: ast.expr, index: ast.expr) -> Any:
        """One entry of an array that is defined by index is found without the others."""
        if isinstance(array, ast.Name) and array.id not in self.values:
            definition = self.context.names.definitions.get(array.id)
            if definition and len(definition.indices) == len(parts(index)):
                places = list(map(self._place, parts(index)))
                if all(isinstance(place, int) and place >= 0 for place in places):
                    return self._bound(definition.indices, places)(definition.body)
        return self._entry(self(array), index)

    def _entry(self, array: Any, index: ast.expr) -> Any:
        array, places = np.asarray(array), tuple(map(self._place, parts(index)))
        for place, length in zip(places, array.shape, strict=False):
            if isinstance(place, Index):
                place.length = place.length or length
        try:
            entry = array[places]
        except (IndexError, ValueError, OverflowError):
            entry = np.empty(0)
        if not entry.size:
            written = ast.unparse(index).strip("()")[:40]
            advice = "" if array.ndim else f" {_NOT_A_VECTOR}"
            raise Misfit(f"the index [{written}] does not fit the shape {array.shape}.{advice}")
        return entry

    def _place(self, part: ast.expr) -> int | slice:
        if isinstance(part, ast.Slice):
            return slice(*(end and self.whole(end) for end in (part.lower, part.upper, part.step)))
        return self.whole(part)

    def number(self, node: ast.expr, role: str) -> float:
        if np.ndim(value := self(node)):
            raise BadText(f"{role} must be one number, and not of shape {np.shape(value)}.")
        return float(self._exact(value))

    def whole(self, node: ast.expr) -> int:
        if isinstance(node, ast.Name) and isinstance(index := self.values.get(node.id), int):
            return index
        if not (value := self.number(node, "an index")).is_integer():
            raise BadText(
                f"{ast.unparse(node)[:40]} must be a whole number, and is {value:.4g}. "
                "An index or a size needs no value, or else a list or a range, as in j=[0, 1, 2]."
            )
        return int(value)

    def _exact(self, value: Any) -> Any:
        """Whole numbers without their noise, for where only a whole number will do."""
        if self.noise is None or np.asarray(value).dtype.kind != "f":
            return value
        whole = np.round(value)
        return np.where(np.abs(value - whole) <= 100 * _JITTER * np.abs(whole), whole, value)[()]

    def _nodes(self) -> int:
        """With noise, integrals take fewer points, which shows their error too."""
        return 64 if self.noise is None else int(self.noise.integers(40, 56))


_USAGE = {
    "d": "d(expression, x) or d(expression, w[j])",
    "grad": "grad(expression, w)",
    "E": "E(expression)",
    "integral": "integral(expression, t, low, high)",
    "range": "range(n) or range(low, high), in sum(... for i in range(n))",
    "sum": "{0}(v) or {0}(... for i in range(n))",
    **dict.fromkeys(DISTRIBUTIONS, "as a definition of its own: y := {0}(...)"),
}


def numeric(value: Any, what: str) -> Any:
    """A number or an array, of integers or else of floats."""
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or not array.size:
        raise TypeError(f"{what} must be a real number, or an array of them")
    return array.astype(float if array.dtype.kind == "f" else int)[()]


def _apply(name: str, call: Callable[[], Any]) -> Any:
    try:
        return call()
    except BadText:
        raise
    except Exception as error:
        kind = Undefined if isinstance(error, ArithmeticError | ValueError) else BadText
        raise kind(f"{name} failed: {str(error).rstrip('.')}.") from None


def _alike(values: list[Any], purpose: str) -> list[Any]:
    shapes = {np.shape(value) for value in values}
    if len(shapes - {()}) > 1:
        raise Misfit(f"the shapes {' and '.join(map(str, sorted(shapes)))} cannot {purpose}.")
    return values if len(shapes) < 2 else list(np.broadcast_arrays(*values))


def _adds_a_row(kind: type, left: tuple[int, ...], right: tuple[int, ...]) -> bool:
    """As in Xw + b, which is the one broadcast that mathematics writes."""
    return kind in (ast.Add, ast.Sub) and len(left) == 2 and left[1:] == right


def _compare(sign: ast.cmpop, a: Any, b: Any) -> Any:
    """Numbers that differ only by rounding count as equal."""
    tied = np.abs(np.subtract(a, b)) < 100 * _JITTER * np.abs(a)
    return _COMPARISONS[type(sign)](np.where(tied, b, a), b)
