"""Plant slips in the text of a derivation."""

import ast
import copy
import random

from linclass.derivations._parse import parse

KINDS = ("sign", "factor", "dropped term", "swapped index")


def planted(text):
    """(kind, line number, the slipped side, the whole text), for each kind in each line."""
    chain = parse(text)
    definitions = [definition.source for definition in chain.definitions.values()]
    trees = [tree for line in chain.lines for tree in line.expressions]
    indices = sorted({node.id for tree in trees for node in _indices(tree)})
    for line in chain.lines:
        for kind in KINDS:
            rng = random.Random(f"{kind} {line.source}")
            side = "left" if line.left is not None and rng.random() < 0.5 else "right"
            if slipped := _slip(kind, getattr(line, side), indices, rng):
                new = _source(line, **{side: slipped})
                rows = [new if other is line else other.source for other in chain.lines]
                yield kind, line.number, slipped, "\n".join(definitions + rows)


def _source(line, **sides):
    left, right = (sides.get(s) or _text(getattr(line, s)) for s in ("left", "right"))
    opening = "=> " * line.implied + f"solve for {line.unknown}: " * bool(line.unknown)
    ending = f" + O({_text(line.remainder)})" * bool(line.remainder)
    ending += f" within {line.within}" * bool(line.within)
    return f"{opening}{left} {line.relation} {right}{ending}"


def _text(tree):
    return "" if tree is None else ast.unparse(tree)


def _indices(tree):
    places = [node.slice for node in ast.walk(tree) if isinstance(node, ast.Subscript)]
    parts = [part for place in places for part in getattr(place, "elts", [place])]
    return [part for part in parts if isinstance(part, ast.Name)]


def _slip(kind, tree, indices, rng):
    root = ast.Expression(copy.deepcopy(tree))
    operations = [node for node in ast.walk(root) if isinstance(node, ast.BinOp)]
    sums = [node for node in operations if isinstance(node.op, ast.Add | ast.Sub)]
    is_zero = ast.unparse(tree) == "0"
    if kind == "sign" and sums:
        node = rng.choice(sums)
        node.op = ast.Sub() if isinstance(node.op, ast.Add) else ast.Add()
    elif kind == "sign" and not is_zero:
        root.body = ast.UnaryOp(ast.USub(), root.body)
    elif kind == "factor" and not is_zero:
        holder = rng.choice([root, *operations])
        field = "body" if holder is root else "left"
        setattr(holder, field, ast.BinOp(ast.Constant(2), ast.Mult(), getattr(holder, field)))
    elif kind == "dropped term" and sums:
        node = rng.choice(sums)
        setattr(node, rng.choice(["left", "right"]), ast.Constant(0))
    elif kind == "swapped index" and len(indices) > 1 and (names := _indices(root)):
        name = rng.choice(names)
        name.id = rng.choice([index for index in indices if index != name.id])
    else:
        return None
    return ast.unparse(root)
