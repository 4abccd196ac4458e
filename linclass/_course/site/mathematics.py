"""LaTeX as MathML, which browsers typeset with no script and no network.

A browser never breaks a MathML formula across lines. So a formula is cut into pieces, as
a | + b | = c, and the rows and columns of a chain become HTML, which site.css lays out for a phone.
"""

from __future__ import annotations

import re
from html import escape, unescape
from xml.etree.ElementTree import Element, fromstring, tostring

from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger
from sphinx.writers.html5 import HTML5Translator

_CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)
_BREAK_BEFORE = set("+−=≈≤≥<>≠⇒⟹⇔⟺∼←")
_WORD_JOINER = "\u2060"  # keeps a full stop on the same line as the formula before it


def to_html(latex: str, is_display: bool) -> str:
    latex = re.sub(r"(?<=\\\\)\[-?[\d.]+(pt|e[mx])\]", "", latex)  # site.css spaces the rows
    latex = re.sub(r"\\tag\{(.*?)\}", r"\\qquad \\text{(\1)}", latex)
    mathml = _CONVERTER.convert_with_local_state(latex, displaystyle=is_display)
    mathml = re.sub(r"&\w+;", lambda name: escape(unescape(name[0])), mathml)  # XML lacks &nbsp;
    formula = list(fromstring(mathml))
    if not is_display:
        return f'<span class="formula">{_pieces(formula, False)}{_WORD_JOINER}</span>'
    is_aligned = re.match(r"\s*\\begin\{(align|array|gather)", latex)
    return f'<div class="display">{_contents(formula) if is_aligned else _pieces(formula)}</div>'


def _contents(elements: list[Element]) -> str:
    if [element.tag for element in elements] != ["mtable"]:
        return _pieces(elements)
    rows = []
    for row in elements[0]:
        cells = []
        for cell in row:
            words = _flattened(cell)
            if cell is row[-1] and words and all(map(_is_prose, words)):
                cells.append(f'<div class="reason">{_pieces(words, False)}</div>')
            else:
                cells.append(f'<div style="{cell.get("style", "")}">{_contents(list(cell))}</div>')
        rows.append(f'<div class="row">{"".join(cells)}</div>')
    return f'<div class="chain">{"".join(rows)}</div>'


def _flattened(cell: Element) -> list[Element]:
    """A long reason comes as a table of its lines. Here the browser wraps it instead."""
    if [element.tag for element in cell] != ["mtable"]:
        return list(cell)
    return [element for row in cell[0] for inner in row for element in _flattened(inner)]


def _is_prose(element: Element) -> bool:
    return element.tag in ("mtext", "mspace") or element.get("displaystyle") == "false"


def _pieces(elements: list[Element], is_display: bool = True) -> str:
    """Cut before each sign such as + that is outside brackets, and around words and wide spaces."""
    pieces: list[list[Element]] = [[]]
    depth = 0
    for element in elements:
        sign = element.text if element.tag == "mo" else ""
        if sign in ("(", "[", "{"):
            depth += 1
        elif sign in (")", "]", "}"):
            depth -= 1
        if element.tag == "mtext" or element.get("width") in ("1em", "2em"):
            pieces += [[element], []]
        elif sign in _BREAK_BEFORE and depth == 0 and element.get("lspace") != "0":
            element.set("form", "infix")  # or else it would be spaced as the sign of a number
            pieces.append([element])
        else:
            pieces[-1].append(element)
    return "".join(_piece(piece, is_display) for piece in pieces if piece)


def _piece(elements: list[Element], is_display: bool) -> str:
    if elements[0].tag == "mtext":
        words = "".join(elements[0].itertext()).replace("\xa0", " ")
        return f'<span class="words">{escape(words)}</span>'
    mathml = "".join(tostring(element, encoding="unicode") for element in elements)
    return f'<math displaystyle="{str(is_display).lower()}">{mathml}</math>'


def _visit(writer: HTML5Translator, node: nodes.math | nodes.math_block) -> None:
    try:
        writer.body.append(to_html(node.astext(), isinstance(node, nodes.math_block)))
    except LatexError as error:
        getLogger(__name__).warning("cannot typeset %s: %s", node.astext(), error, location=node)
        writer.body.append(f'<code class="not-typeset">{escape(node.astext())}</code>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (_visit, None), (_visit, None))
