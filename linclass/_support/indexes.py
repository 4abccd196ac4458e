"""pandas pairs rows by their index, and linclass by position. Say so where the two may differ."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import date
from numbers import Number
from typing import Any

import numpy as np

from linclass._support.errors import warn


def warn_if_unaligned(parts: Mapping[str, Any]) -> None:
    """`parts` holds anything, by name. Names and row numbers, say, are not compared."""
    first_of_kind: dict[type, tuple[str, Any]] = {}
    for name, part in parts.items():
        if type(part) is np.ndarray:  # as at each step of SGD
            continue
        columns = part.values() if isinstance(part, Mapping) else [part]
        index = next((column.index for column in columns if hasattr(type(column), "iloc")), None)
        if index is None or index.empty:
            continue
        kind = next((k for k in (Number, str, date) if isinstance(index[0], k)), object)
        other, expected = first_of_kind.setdefault(kind, (name, index))
        if len(index) == len(expected) and not index.equals(expected):
            warn(
                f"The index of {name} differs from that of {other}, and rows are paired by "
                "position. If that is right, drop one index with .to_numpy(). To pair rows by "
                "index, put them in one frame first."
            )
            return
