"""Where the data, the manual and the notebooks are, and how a file is written."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def folder(name: str) -> Path:
    """`datasets`, `docs` or `notebooks`: inside an installed package, but beside it in a clone."""
    packaged = PACKAGE / f"_{name}"
    return packaged if packaged.is_dir() else PACKAGE.parent / name


def write_atomically(path: Path, content: bytes) -> None:
    """However this is interrupted, `path` holds all of `content`, or what it held before."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
