"""Each notebook runs, solved and unsolved, and says only what its cells show."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from linclass.exercises import solution
from linclass.exercises._kinds import EXERCISES

PATHS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)

# `interact` swallows exceptions, so `draw` is called directly, at each end of each control.
EXTREMES = """
def interact(draw, **controls):
    for name, control in controls.items():
        ends = [True, False] if isinstance(control, bool) else control
        for value in ends[:2] if isinstance(control, tuple) else ends:
            draw(**{name: value})
"""


def read(path):
    return nbformat.read(path, 4)


def execute(notebook, folder):
    resources = {"metadata": {"path": folder}}
    return NotebookClient(notebook, resources=resources, coalesce_streams=True).execute()


def shown(cell):
    """A cell's text outputs, and where its figures stand."""
    return [
        "figure" if "image/png" in o.get("data", {}) else o.get("text") or o.data["text/plain"]
        for o in cell.get("outputs", [])
    ]


def tagged(notebook, tag):
    return [i for i, cell in enumerate(notebook.cells) if tag in cell.metadata.get("tags", [])]


def exercises(notebook):
    """The name of each exercise, by the place of its stub."""
    checks = {i: notebook.cells[i + 1].source for i in tagged(notebook, "exercise")}
    return {i: re.fullmatch(r'check\("(\w+)", \1\)', check)[1] for i, check in checks.items()}


@every_notebook
def test_committed_outputs_are_current(path, tmp_path):
    committed, fresh = read(path), execute(read(path), tmp_path)
    for old, new in zip(committed.cells, fresh.cells, strict=True):
        assert shown(old) == shown(new), new.source
        assert all(output.get("name") != "stderr" for output in new.get("outputs", [])), new.source
    assert all(shown(fresh.cells[i + 1])[0].startswith("not attempted") for i in exercises(fresh))


@every_notebook
def test_solved_and_with_widgets_at_their_ends(path, tmp_path):
    committed, notebook = read(path), read(path)
    stubs, widgets = exercises(notebook), tagged(notebook, "skip-execution")
    for i, name in stubs.items():
        notebook.cells[i].source = solution(name).code
    for i in widgets:
        notebook.cells[i] = nbformat.v4.new_code_cell(EXTREMES + notebook.cells[i].source)
    for i, cell in enumerate(execute(notebook, tmp_path).cells):
        if i - 1 in stubs:
            assert shown(cell)[0].startswith("correct")
        elif i in widgets:
            assert set(shown(cell)) == {"figure"}
        else:  # the lesson does not depend on the answers
            assert shown(cell) == shown(committed.cells[i])


@every_notebook
def test_decimals_in_the_prose_come_from_cells(path):
    cells = read(path).cells
    code = " ".join(" ".join([c.source, *shown(c)]) for c in cells if c.cell_type == "code")
    prose = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
    prose = re.sub(r"\*\*Exercise\.\*\*.*", "", prose)
    values = [float(number) for number in re.findall(r"\d+\.\d+", code)]
    for whole, decimals in re.findall(r"(\d+)\.(\d+)", prose):
        roundings = {f"{value:.{len(decimals)}f}" for value in values}
        assert f"{whole}.{decimals}" in roundings


@every_notebook
def test_house_rules(path):
    notebook = read(path)
    assert path.stat().st_size < 1_000_000
    assert "widgets" not in notebook.metadata
    for cell in notebook.cells:
        assert "figure" not in shown(cell) or cell.metadata.get("alt"), cell.source
        if "check_steps(" in cell.source and "slip" not in cell.source:
            assert "pass: All" in "".join(shown(cell)), cell.source
            assert not re.search("fail:|inconclusive:", "".join(shown(cell))), cell.source


def test_every_exercise_is_set_once():
    names = [name for path in PATHS for name in exercises(read(path)).values()]
    assert sorted(names) == sorted(EXERCISES)
    assert len(names) >= 36
    assert sum(len(tagged(read(path), "skip-execution")) for path in PATHS) == 3
