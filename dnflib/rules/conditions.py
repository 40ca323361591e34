"""One test on one column, and its four forms: evaluated, printed, pandas query and SQL.

All four share one meaning. A missing value passes ``is missing`` and fails every other test,
``!=`` included. A category that training never saw fails ``=`` and passes ``!=``.
"""

from __future__ import annotations

import keyword
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from dnflib.rules.columns import Kind, Plain, ordered_values

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">": operator.gt,
}
MISSING, PRESENT = "is missing", "is not missing"

_NEEDS_QUOTES = re.compile(r"""^$|^\s|\s$|^['"]|(^|\s)(and|or|AND|OR)(\s|$)""")


@dataclass(frozen=True)
class Condition:
    """The test ``column op value``. For a date, ``value`` counts days since 1970."""

    column: str
    kind: Kind
    op: str
    value: Plain | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.column, str) or self.kind not in get_args(Kind):
            valid = False
        elif self.op in (MISSING, PRESENT):
            valid = self.value is None
        elif self.kind in ("number", "date"):
            valid = isinstance(self.value, int | float) and math.isfinite(self.value)
            valid = valid and self.op in (("<=", ">") if self.kind == "date" else COMPARISONS)
        else:
            valid = self.op in ("=", "!=") and isinstance(self.value, Plain)
        if not valid:
            raise ValueError(f"Not a valid condition: {self!r}")

    def holds(self, column: pd.Series) -> NDArray[np.bool_]:
        """Return which values of ``column`` pass the test."""
        present = column.notna().to_numpy()
        if self.op in (MISSING, PRESENT):
            return present if self.op == PRESENT else ~present
        compare = COMPARISONS[self.op]
        if self.kind in ("number", "date"):
            return present & compare(ordered_values(column, self.kind), self.value)
        if self.kind == "text" and types.is_numeric_dtype(column.dtype) and present.any():
            raise ValueError(
                f"Column {self.column!r} held text in training, but now holds numbers."
            )
        values = (column.astype(str) if self.kind == "printed" else column).to_numpy(dtype=object)
        passes = present.copy()
        # A bare string would pass through numpy's own string type, which drops trailing NULs.
        passes[present] = compare(values[present], np.array(self.value, dtype=object))
        return passes

    def __str__(self) -> str:
        name = self.column if self.column.isprintable() and self.column else repr(self.column)
        if self.op in (MISSING, PRESENT):
            return f"{name} {self.op}"
        op, value = self._shown()
        if isinstance(value, str) and (
            self.kind == "category" or not value.isprintable() or _NEEDS_QUOTES.search(value)
        ):
            value = repr(value)
        return f"{name} {op} {value}"

    def to_tuple(self) -> tuple[str, str, Plain | None]:
        """Return the column, operator and value as they are printed."""
        return self.column, *self._shown()

    def to_query(self) -> str:
        """Return the test as an expression for ``DataFrame.query``."""
        name = _query_name(self.column)
        if self.op in (MISSING, PRESENT):
            return f"{name}.isna()" if self.op == MISSING else f"{name}.notna()"
        op, value = self._shown()
        # A date is compared on its own wall clock, whatever its time zone.
        views = {"printed": ".astype('str')", "date": ".dt.tz_localize(None)"}
        left = name + views.get(self.kind, "")
        right = _query_string(value) if isinstance(value, str) else repr(value)
        test = f"{left} {'==' if op == '=' else op} {right}"
        return f"{test} and {name}.notna()" if op == "!=" or self.kind == "printed" else test

    def to_sql(self) -> str:
        """Return the test in standard SQL, where it is NULL on a missing value."""
        name = _sql_quote(self.column, '"')
        if self.op in (MISSING, PRESENT):
            return f"{name} IS NULL" if self.op == MISSING else f"{name} IS NOT NULL"
        op, value = self._shown()
        if isinstance(value, bool):
            right = (
                "(1 = 1)" if value else "(1 = 0)"
            )  # SQLite reads TRUE as a column, if it has one
        else:
            right = _sql_quote(value, "'") if isinstance(value, str) else repr(value)
        return f"{name} {'<>' if op == '!=' else op} {right}"

    def _shown(self) -> tuple[str, Plain | None]:
        """Return the operator and value to write. A date is cut at the next midnight."""
        if self.kind != "date":
            return self.op, self.value
        assert isinstance(self.value, int | float)
        return "<" if self.op == "<=" else ">=", str(np.datetime64(math.floor(self.value) + 1, "D"))


def _query_name(name: str) -> str:
    """Quote a column name for pandas, and confirm that the installed pandas reads it back."""
    bare = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
    quoted = name if bare else "`" + name.replace("`", "``") + "`"
    try:
        readable = list(pd.DataFrame({name: [0, 1]}).query(f"{quoted} == 1").index) == [1]
    except Exception:  # pandas fails in many ways here, and differently in each version
        readable = False
    if not readable:
        raise ValueError(
            f"DataFrame.query in pandas {pd.__version__} cannot refer to a column named {name!r}. "
            "Rename the column before fitting, or use predict or to_sql."
        )
    return quoted


def _query_string(text: str) -> str:
    """Write a Python string with no inner quote, backtick or backslash for pandas to trip on."""
    escaped = (
        char if char.isprintable() and char not in "'\"`\\" else _escape(char) for char in text
    )
    return "'" + "".join(escaped) + "'"


def _escape(char: str) -> str:
    return f"\\x{ord(char):02x}" if ord(char) < 256 else f"\\U{ord(char):08x}"


def _sql_quote(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return quote + text.replace(quote, 2 * quote) + quote
