"""Run a notebook's cells in this process, which is much quicker than starting a kernel."""

import ast
import contextlib
import io
import re
from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest

from linclass import derivations

PATHS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)


def read(path):
    return nbformat.read(path, 4).cells


def has_tag(cell, tag):
    return tag in cell.metadata.get("tags", [])


def exercises(cells):
    """The name of each exercise, by the place of its stub."""
    checks = {i: cells[i + 1].source for i, cell in enumerate(cells) if has_tag(cell, "exercise")}
    return {i: re.fullmatch(r'check\("(\w+)", \1\)', check)[1] for i, check in checks.items()}


def shown(cell):
    """A cell's committed text outputs, and where its figures stand."""
    return "".join(
        "[figure]" if "image/png" in o.get("data", {}) else o.get("text") or o.data["text/plain"]
        for o in cell.get("outputs", [])
    )


class Session:
    """`derived` collects each call of `derive`. `widget` is the function and its controls."""

    def __init__(self, inspect_figure=lambda figure: None):
        self.names, self.derived, self.widget = {}, [], None
        self._inspect_figure = inspect_figure

    @contextlib.contextmanager
    def open(self):
        derive = derivations.derive

        def recording(text, setting=None, /, **values):
            result = derive(text, setting, **values)
            self.derived.append((text, derivations.Setting(setting, **values), result))
            return result

        with pytest.MonkeyPatch.context() as patch, plt.rc_context(), np.printoptions():
            patch.setattr(derivations, "derive", recording)
            patch.setattr(plt, "show", lambda: self._show())
            patch.setattr("ipywidgets.interact", self._interact)
            yield self

    def run(self, source):
        """What a kernel would show."""
        tree, output = ast.parse(source), io.StringIO()
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        with contextlib.redirect_stdout(output):
            exec(compile(tree, "cell", "exec"), self.names)
            value = last and eval(compile(ast.Expression(last.value), "cell", "eval"), self.names)
        return output.getvalue() + ("" if value is None else repr(value))

    def _show(self):
        self._inspect_figure(plt.gcf())
        plt.close("all")
        print(end="[figure]")

    def _interact(self, draw, **controls):
        self.widget = draw, {name: _positions(control) for name, control in controls.items()}


def _positions(control):
    """The settings that `interact` offers for a bool, a list, or a tuple (low, high, step)."""
    if isinstance(control, tuple):
        low, high, step = (*control, 1 if isinstance(control[0], int) else 0.1)[:3]
        return [low + i * step for i in range(round((high - low) / step) + 1)]
    return [False, True] if isinstance(control, bool) else control
