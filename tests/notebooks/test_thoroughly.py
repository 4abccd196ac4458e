"""Slips in every derivation, and every widget on a grid of settings."""

import itertools
import json
import random
import re
from pathlib import Path

import pytest

from linclass.derivations import derive
from tests.notebooks.running import PATHS, Session, every_notebook, read
from tests.notebooks.slips import KINDS, planted

pytestmark = pytest.mark.thorough

# notebook: {a slipped side that the check passes: why the step is still true}. Model-labelled.
STILL_TRUE = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in Path(__file__).parent.glob("still_true/*.json")
}


def assert_readable(figure):
    """Each panel has numbers on its axes, and no title, label or legend leaves the figure."""
    figure.draw_without_rendering()
    for ax in figure.axes:
        for axis, shared in [
            (ax.xaxis, ax.get_shared_x_axes()),
            (ax.yaxis, ax.get_shared_y_axes()),
        ]:
            low, high = sorted(axis.get_view_interval())
            ticks = [*axis.get_major_ticks(), *axis.get_minor_ticks()]
            labelled = [t for t in ticks if low <= t.get_loc() <= high and t.label1.get_text()]
            if ax.axison and ticks and len(shared.get_siblings(ax)) == 1:
                assert len(labelled) >= 2, ax.get_title()
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert max(box.width / width, box.height / height) < 1.15


def survivors(derived):
    """The planted slips that pass."""
    passed = set()
    for text, setting, result in derived:
        slips = list(planted(text)) if result else []
        assert slips or not result, text
        for _, _, side, slipped in slips:
            try:
                passed |= {side} if derive(slipped, setting) else set()
            except ValueError as error:  # an index that does not fit is caught too
                assert re.search(r"not fit|is unknown|inside E|failed", str(error)), error
    return passed


@every_notebook
def test_slips_are_caught_and_pictures_are_readable(path):
    with Session(assert_readable).open() as session:
        for cell in read(path):
            if cell.cell_type == "code":
                session.run(cell.source)
        if session.widget:
            draw, controls = session.widget
            coarse = [v if len(v) < 8 else [*v[:: len(v) // 4], v[-1]] for v in controls.values()]
            for name, positions in controls.items():
                words = isinstance(positions[0], str)
                for value in positions if words else (positions[0], positions[-1]):
                    draw(**{name: value})
            grid = list(itertools.product(*coarse))
            for values in random.Random(0).sample(grid, min(len(grid), 15)):
                draw(**dict(zip(controls, values, strict=True)))

    assert survivors(session.derived) == STILL_TRUE.get(path.stem, {}).keys()


def test_at_least_95_percent_of_the_slips_are_caught():
    sources = "".join(cell.source for path in PATHS for cell in read(path))
    chains = re.findall(r'chain = """(.*?)"""', sources, re.DOTALL)
    slips = [slip for chain in chains for slip in planted(chain)]
    assert {kind for kind, *_ in slips} == set(KINDS)
    assert sum(map(len, STILL_TRUE.values())) <= 0.05 * len(slips)
