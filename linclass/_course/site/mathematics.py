"""LaTeX as MathML, which browsers typeset with no script and no network.

A browser never breaks a MathML formula across lines. So a formula is cut into pieces, as
a | + b | = c, and the rows and columns of a chain become HTML, which site.css lays out for a phone.
"""

from __future__ import annotations

import re
from html import escape, unescape
from itertools import pairwise
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.writers.html5 import HTML5Translator

_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_BREAK_BEFORE = set("+−=≈≤≥<>≠⇒⟹⇔⟺∼←")
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_WORD_JOINER = "\u2060"  # keeps a full stop on the same line as the formula before it


def to_html(latex: str, is_display: bool) -> str:
    formula = _mathml(latex, is_display)
    if not is_display:
        return f'<span class="formula">{_pieces(formula, False)}</span>{_WORD_JOINER}'
    is_aligned = re.match(r"\s*\\begin\{(align|array|gather)", latex)
    return f'<div class="display">{_contents(formula) if is_aligned else _pieces(formula)}</div>'


def _mathml(latex: str, is_display: bool) -> list[Element]:
    r"""math-core converts it. It knows no \tag here, and no gap after a row, as in \\[4pt]."""
    latex = re.sub(r"(?<=\\\\)\[-?[\d.]+(pt|e[mx])\]", "", latex)  # site.css spaces the rows
    latex = re.sub(r"\\tag\{(.*?)\}", r"\\qquad \\text{(\1)}", latex)
    mathml = _CONVERTER.convert_with_local_state(latex, displaystyle=is_display)
    mathml = re.sub(r"&\w+;", lambda name: escape(unescape(name[0])), mathml)  # XML lacks &nbsp;
    # Chromium misplaces the tall ] of [x]ⱼ, unless it shares a row with something.
    mathml = re.sub(r"(<msu\w+>)(<mo minsize[^>]*>.</mo>)", r"\1<mrow>\2<mi/></mrow>", mathml)
    mathml = re.sub("<mo>(?=[′″‴])", '<mo class="prime">', mathml)
    return list(fromstring(mathml))


def _contents(elements: list[Element]) -> str:
    if [element.tag for element in elements] != ["mtable"]:
        return _pieces(elements)
    rows = []
    for row in elements[0]:
        cells = []
        for cell in row:
            if _is_reason(cell, row):
                cells.append(f'<div class="reason">{_pieces(_flattened(cell), False)}</div>')
            else:
                cells.append(f'<div style="{cell.get("style", "")}">{_contents(list(cell))}</div>')
        rows.append(f'<div class="row">{"".join(cells)}</div>')
    return f'<div class="chain">{"".join(rows)}</div>'


def _flattened(cell: Element) -> list[Element]:
    """A long reason comes as a table of its lines. Here the browser wraps it instead."""
    if [element.tag for element in cell] != ["mtable"]:
        return list(cell)
    return [element for row in cell[0] for inner in row for element in _flattened(inner)]


def _is_reason(cell: Element, row: Element) -> bool:
    """A reason is last in its row, beside its line or else indented. It starts as prose does."""
    elements = _flattened(cell)
    visible = [element for element in elements if element.tag != "mspace"]
    if cell is not row[-1] or not visible:
        return False
    is_beside, is_indented = len(row) > 2, elements[0].tag == "mspace"
    is_prose = visible[0].tag == "mtext" or visible[0].get("displaystyle") == "false"
    return is_prose and (is_beside or is_indented)


def _pieces(elements: list[Element], is_display: bool = True) -> str:
    """Cut where the fewest brackets are open, and then cut each term in the same way.

    So a + (b + c) breaks after the a if that is enough, and after the b only if it must.
    """
    cuts = _possible_cuts(elements)
    if not cuts:
        return _piece(elements, is_display) if elements else ""
    outermost = [place for place, depth in cuts.items() if depth == min(cuts.values())]
    terms = []
    for start, end in pairwise([0, *outermost, len(elements)]):
        term = _pieces(elements[start:end], is_display)
        is_cut = bool(_possible_cuts(elements[start:end]))
        terms.append(f'<span class="term">{term}</span>' if is_cut else term)
    return "".join(terms)


def _possible_cuts(elements: list[Element]) -> dict[int, int]:
    """The places before which a line may break, each with the number of brackets open there."""
    cuts, depth = {}, 0
    for place, (before, element) in enumerate(pairwise(elements), start=1):
        base = before[0] if before.tag in ("msub", "msup", "msubsup") else before  # as in (x)²
        depth += _BRACKETS.get("".join(base.itertext()), 0)
        is_sign = element.tag == "mo" and element.text in _BREAK_BEFORE
        if is_sign and element.get("lspace") != "0":  # which the − of −1 has
            element.set("form", "infix")  # or else, standing first, it would lose its spaces
            cuts[place] = depth
        elif _stands_alone(before) or _stands_alone(element):
            cuts[place] = depth
    return cuts


def _stands_alone(element: Element) -> bool:
    """Words, a wide space, or the box round a wrong line."""
    return element.tag == "mtext" or element.get("width") in ("1em", "2em") or _is_wrong(element)


def _is_wrong(element: Element) -> bool:
    return "color" in element.get("style", "") and [inner.tag for inner in element] == ["menclose"]


def _piece(elements: list[Element], is_display: bool) -> str:
    if elements[0].tag == "mtext":
        words = "".join(elements[0].itertext()).replace("\xa0", " ")
        return f'<span class="words">{escape(words)}</span>'
    if _is_wrong(elements[0]):
        box = elements[0][0]
        line = list(box[0] if [inner.tag for inner in box] == ["mrow"] else box)
        return f'<span class="term wrong">{_pieces(line)}</span>'
    mathml = "".join(tostring(element, encoding="unicode") for element in elements)
    return f'<math displaystyle="{str(is_display).lower()}">{mathml}</math>'


def _visit(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    try:
        writer.body.append(to_html(node.astext(), isinstance(node, nodes.math_block)))
    except (LatexError, ParseError) as error:
        getLogger(__name__).warning("cannot typeset %s: %s", node.astext(), error, location=node)
        writer.body.append(f'<code class="not-typeset">{escape(node.astext())}</code>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_visit, None), (_visit, None))
