"""Tell the course's cells from the student's. docs/course.md describes the stored format.

Every copy is stamped with the list of cells that it began with, so it needs no older release to be
understood. Version 0.1.0 wrote no stamps: those that it would have written are in unstamped.json.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from linclass import __version__
from linclass._course.cells import Cell, Json, Unreadable, read
from linclass._support.files import folder

UNSTAMPED = json.loads(Path(__file__).with_name("unstamped.json").read_bytes())


class Origin(NamedTuple):
    """A cell as it was shipped. Its role is "lesson", "live", "stub" or "check"."""

    id: str
    digest: str
    role: str
    exercise: str = ""

    @property
    def identity(self) -> tuple[str, ...]:
        """From one release to the next, an exercise keeps its name, and other cells their text."""
        return (self.role, self.exercise) if self.exercise else (self.digest,)


@dataclass(frozen=True)
class Stamp:
    version: str
    notebook: str
    origins: list[Origin]

    @classmethod
    def parse(cls, stored: Json) -> Stamp:
        origins = [Origin(*line.split()) for line in stored["cells"]]
        return cls(str(stored["version"]), str(stored["notebook"]), origins)

    def stored(self) -> Json:
        cells = [" ".join(origin).strip() for origin in self.origins]
        return {"version": self.version, "notebook": self.notebook, "cells": cells}


@dataclass(frozen=True)
class Copy:
    """A notebook, with the origin of each cell: None if the student added it.

    A notebook that is not from the course has no stamp.
    """

    json: Json
    stamp: Stamp | None
    cells: list[tuple[Cell, Origin | None]]

    def exercises(self) -> list[str]:
        """The names of those that the course set."""
        return [o.exercise for o in self.stamp.origins if o.role == "stub"] if self.stamp else []

    def own_exercises(self) -> dict[int, str]:
        """The exercises that an instructor added: their names, by the place of their stubs.

        A stub is the last added cell before a new `check` that defines what is checked.
        """
        added = {i: cell for i, (cell, origin) in enumerate(self.cells) if not origin}
        stubs: dict[int, str] = {}
        for place, check in added.items():
            for name, answer in check.checks:
                defining = [i for i, cell in added.items() if i <= place and cell.defines(answer)]
                if defining and name not in [*self.exercises(), *stubs.values()]:
                    stubs[defining[-1]] = name
        return stubs

    def is_older(self) -> bool:
        """Than the notebook of the same name that is installed."""
        if not self.stamp or self.stamp.notebook not in shipped():
            return False
        ours = [origin.digest for origin in stamp_of(self.stamp.notebook).origins]
        changed = [origin.digest for origin in self.stamp.origins] != ours
        age = compare_version(self.stamp.version)
        return age < 0 or (age == 0 and changed)


def compare_version(version: str) -> int:
    """Negative if `version` came before the installed one, and positive if after."""
    theirs, ours = ([int(n) for n in re.findall(r"\d+", v)[:3]] for v in (version, __version__))
    return (theirs > ours) - (theirs < ours)


def is_students(cell: Cell, origin: Origin | None) -> bool:
    """Did the student add or change it? Jupyter itself adds empty cells."""
    return cell.digest != origin.digest if origin else bool(cell.source.strip())


@cache
def shipped() -> dict[str, tuple[Json, list[Cell]]]:
    """The installed notebooks, in order, by file name."""
    return {path.name: read(path) for path in sorted(folder("notebooks").glob("[0-9]*.ipynb"))}


def stamp_of(name: str) -> Stamp:
    """The stamp of a fresh copy."""
    cells = shipped()[name][1]
    origins = [Origin(cell.id, cell.digest, "lesson") for cell in cells]
    for i, cell in enumerate(cells):
        if "exercise" in cell.tags:
            exercise = cells[i + 1].checks[0][0]
            origins[i] = origins[i]._replace(role="stub", exercise=exercise)
            origins[i + 1] = origins[i + 1]._replace(role="check", exercise=exercise)
    return Stamp(__version__, name, origins)


def shipped_copy(name: str) -> Copy | None:
    if name not in shipped():
        return None
    (notebook, cells), stamp = shipped()[name], stamp_of(name)
    return Copy(notebook, stamp, list(zip(cells, stamp.origins, strict=True)))


def read_copy(path: Path) -> Copy:
    notebook, cells = read(path)
    try:
        stamp: Stamp | None = Stamp.parse(notebook["metadata"]["linclass"])
    except (KeyError, TypeError, AttributeError):
        stamp = _recognise(path.name, cells)
    origins = _trace(cells, stamp.origins if stamp else [])
    return Copy(notebook, stamp, list(zip(cells, origins, strict=True)))


def readable_copies(course: Path) -> dict[Path, Copy]:
    """The course's notebooks in this folder, whatever they are now called."""
    copies = {}
    for path in sorted(course.glob("[!.]*.ipynb")):
        try:
            copies[path] = read_copy(path)
        except Unreadable:
            continue
    return {path: copy for path, copy in copies.items() if copy.stamp}


def _recognise(name: str, cells: list[Cell]) -> Stamp | None:
    """The stamp that best fits a notebook with none. Under another name it needs more evidence."""
    present = {cell.digest for cell in cells}

    def fit(stamp: Stamp) -> float:
        known = {origin.digest for origin in stamp.origins}
        share = len(known & present) / len(known | present)
        return share if stamp.notebook == name or share > 0.25 else 0

    best = max([*map(Stamp.parse, UNSTAMPED["notebooks"]), *map(stamp_of, shipped())], key=fit)
    return best if fit(best) else None


def _trace(cells: list[Cell], origins: list[Origin]) -> list[Origin | None]:
    """Pair each origin with one cell at most: by content, or else by id, or by what it does.

    An id alone is weak evidence, as editors give new ones to cells that are cut and pasted.
    """
    found: list[Origin | None] = [None] * len(cells)
    unclaimed = list(origins)
    for evidence in (_is_intact, _has_content, _has_id, _does_its_job):
        for i, cell in enumerate(cells):
            origin = None if found[i] else next((o for o in unclaimed if evidence(cell, o)), None)
            if origin:
                found[i] = origin
                unclaimed.remove(origin)
    return found


def _is_intact(cell: Cell, origin: Origin) -> bool:
    return _has_id(cell, origin) and _has_content(cell, origin)


def _has_content(cell: Cell, origin: Origin) -> bool:
    return cell.digest == origin.digest


def _has_id(cell: Cell, origin: Origin) -> bool:
    return cell.id == origin.id


def _does_its_job(cell: Cell, origin: Origin) -> bool:
    if origin.role == "stub":
        return cell.defines(origin.exercise)
    return origin.role == "check" and origin.exercise in dict(cell.checks)
