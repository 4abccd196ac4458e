"""A notebook as plain JSON, so that copying and updating need no Jupyter."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


class Unreadable(ValueError):
    """A file that should be a notebook is not one."""


@dataclass(frozen=True)
class Cell:
    """`json` is the cell as it is stored. `shown` is the plain text of its outputs."""

    json: Json
    kind: str
    source: str
    tags: frozenset[str]
    shown: str

    @classmethod
    def of_code(cls, source: str, **metadata: Any) -> Cell:
        stored = {"cell_type": "code", "source": source, "metadata": metadata}
        return _cell(stored | {"outputs": [], "execution_count": None})

    @property
    def id(self) -> str:
        return str(self.json.get("id", ""))

    @cached_property
    def digest(self) -> str:
        return digest(f"{self.kind}\n{self.source}")

    @property
    def code(self) -> str:
        return self.source if self.kind == "code" else ""

    @property
    def words(self) -> set[str]:
        """Every name that its code may use."""
        return set(re.findall(r"\w+", self.code))

    @property
    def imports(self) -> list[str]:
        return re.findall(r"^import [\w.]+(?: as \w+)?", self.code, re.MULTILINE)

    @property
    def checks(self) -> list[tuple[str, str]]:
        """For each call of `check`, the name of the exercise and the first word of the answer."""
        call = r"""^[^#\n]*\bcheck\(\s*["'](\w+)["']\W*(\w+)"""
        return re.findall(call, self.code, re.MULTILINE)

    @property
    def opening(self) -> str:
        """Its first words, by which a reader can find it."""
        words = " ".join(self.source.split())
        return f'"{words[:50]}{"..." * (len(words) > 50)}"'

    def defines(self, name: str) -> bool:
        return bool(re.search(rf"^(def {name}\b|{name}\s*=(?!=))", self.code, re.MULTILINE))


def digest(text: str) -> str:
    """Line endings and trailing spaces, which editors change unasked, do not count."""
    lines = "\n".join(line.rstrip() for line in text.strip().splitlines())
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:12]


def read(path: Path) -> tuple[Json, list[Cell]]:
    try:
        notebook = json.loads(path.read_bytes())
        notebook["metadata"] = dict(notebook["metadata"])
        return notebook, [_cell(stored) for stored in notebook["cells"]]
    except OSError as error:
        raise Unreadable(f"it cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Unreadable("it is cut short, or is not a notebook") from None


def encode(notebook: Json) -> bytes:
    return (json.dumps(notebook, indent=1, sort_keys=True) + "\n").encode()


def _cell(stored: Json) -> Cell:
    texts = [
        "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))
        for output in stored.get("outputs", [])
    ]
    tags = frozenset(stored["metadata"].get("tags", []))
    return Cell(stored, stored["cell_type"], "".join(stored["source"]), tags, "\n".join(texts))
