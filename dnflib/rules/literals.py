"""Turn a table into the literals that rules are made of."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dnflib.rules.columns import (
    Kind,
    Plain,
    category_codes,
    kind_of,
    looks_like_identifier,
    ordered_values,
)
from dnflib.rules.conditions import COMPARISONS, MISSING, PRESENT, Condition

Floats = NDArray[np.float64]

MAX_CATEGORIES = 64  # the commonest categories of a column get literals
MAX_CUTS = 32  # thresholds per ordered column that the search starts from
MAX_CUTS_IN_ALL = 1024  # wide tables get fewer per column
MAX_CODES = 8  # a column with this few whole numbers may be a code, so it is also tested with "="
NEGATION_BITS = 0.25  # where "=" and "!=" would both do, "=" reads better


class Literal(NamedTuple):
    """A test on column number ``column``; a category is given by its place in the sorted list."""

    column: int
    op: str
    value: float = 0.0


@dataclass
class Column:
    """A column as floats, with NaN where it is missing."""

    name: str
    kind: Kind
    values: Floats
    categories: list[Plain] | None = None
    single_precision: bool = False

    def holds(self, literal: Literal, rows: NDArray[np.intp] | None = None) -> NDArray[np.bool_]:
        """Return which of ``rows`` satisfy ``literal``."""
        return passes(self.values if rows is None else self.values[rows], literal)

    def condition(self, literal: Literal) -> Condition:
        """Return ``literal`` in the user's names and values."""
        value: Plain | None = literal.value
        if literal.op in (MISSING, PRESENT):
            value = None
        elif self.categories is not None:
            value = self.categories[int(literal.value)]
        elif literal.value.is_integer() and abs(literal.value) < 2**53:
            value = int(literal.value)
        return Condition(self.name, self.kind, literal.op, value)


def passes(values: Floats, literal: Literal) -> NDArray[np.bool_]:
    """Return which of a column's ``values`` satisfy ``literal``."""
    if literal.op in (MISSING, PRESENT):
        return np.isnan(values) == (literal.op == MISSING)
    result: NDArray[np.bool_] = COMPARISONS[literal.op](values, literal.value)
    return result & ~np.isnan(values) if literal.op == "!=" else result


def read_columns(frame: pd.DataFrame) -> tuple[list[Column], dict[str, str]]:
    """Return the columns that rules may use, and the reason for leaving out each other one."""
    columns, ignored = [], {}
    for label, series in frame.items():
        name, kind = str(label), kind_of(series)
        if pd.api.types.is_timedelta64_dtype(series.dtype):
            raise ValueError(
                f"Column {name!r} holds durations: give it a unit, as in column.dt.total_seconds()."
            )
        if kind in ("number", "date"):
            single = str(series.dtype).lower().startswith("float32")
            column = Column(name, kind, ordered_values(series, kind), single_precision=single)
        else:
            column = Column(name, kind, *category_codes(series, kind))
        # A lone column of distinct numbers is all there is to learn from.
        exempt = kind == "date" or (kind == "number" and frame.shape[1] == 1)
        if len(pd.unique(column.values)) == 1:
            ignored[name] = "constant"
        elif not exempt and looks_like_identifier(name, column.values, kind == "number"):
            ignored[name] = "identifier"
        else:
            columns.append(column)
    return columns, ignored


@dataclass
class Vocabulary:
    """The literals on offer, and the bits that it takes to name each.

    Literals come in opposite pairs, ``2 * j`` and ``2 * j + 1``. ``inputs`` lists the first of
    each pair that the network sees: all but most of the thresholds.
    """

    columns: list[Column]
    literals: list[Literal] = field(default_factory=list)
    bits: Floats = field(default_factory=lambda: np.zeros(0))
    inputs: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, columns: list[Column], weight: Floats) -> Vocabulary:
        """List the literals of ``columns``, with thresholds at quantiles under ``weight``."""
        vocabulary = cls(columns)
        n_ordered = sum(column.categories is None for column in columns)
        n_cuts = int(np.clip(MAX_CUTS_IN_ALL // max(n_ordered, 1), 3, MAX_CUTS))
        bits: list[float] = []
        for j, column in enumerate(columns):
            pairs, seen = _pairs(j, column, weight, n_cuts)
            vocabulary.inputs += [len(vocabulary.literals) + 2 * i for i in seen]
            vocabulary.literals += [literal for pair in pairs for literal in pair]
            # Name the column, the pair, and one of its two literals.
            cost = math.log2(len(columns) * max(len(pairs), 1) * 2)
            bits += [cost + NEGATION_BITS * (test.op == "!=") for pair in pairs for test in pair]
        vocabulary.bits = np.array(bits)
        return vocabulary

    def with_threshold(self, index: int, value: float) -> int:
        """Return the index of literal ``index`` moved to ``value``, adding it if it is new."""
        moved = self.literals[index]._replace(value=value)
        if moved not in self.literals:
            self.literals += [moved._replace(op=">"), moved._replace(op="<=")]
            self.bits = np.append(self.bits, [self.bits[index]] * 2)
        return self.literals.index(moved)

    def table(self, indices: list[int] | range, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Return the truth table of some literals: one line per literal, one entry per row."""
        table = np.empty((len(indices), len(rows)), dtype=bool)
        current, values = -1, np.zeros(0)
        for line, index in zip(table, indices, strict=True):
            literal = self.literals[index]
            if literal.column != current:
                current, values = literal.column, self.columns[literal.column].values[rows]
            line[:] = passes(values, literal)
        return table

    def condition(self, index: int) -> Condition:
        """Return literal ``index`` in the user's names and values."""
        literal = self.literals[index]
        return self.columns[literal.column].condition(literal)


def _pairs(
    j: int, column: Column, weight: Floats, n_cuts: int
) -> tuple[list[tuple[Literal, Literal]], list[int]]:
    """Return the opposite pairs of literals on one column, and which of them the network sees."""
    present = ~np.isnan(column.values)
    distinct, where = np.unique(column.values[present], return_inverse=True)
    mass = np.bincount(where, weight[present], minlength=len(distinct)).astype(float)
    values: list[float] = distinct.tolist()
    flag = column.kind == "number" and values in ([0, 1], [-1, 1])
    pairs: list[tuple[Literal, Literal]] = []
    seen: list[int] = []
    if column.categories is not None or flag:
        common = sorted(np.argsort(-mass, kind="stable")[:MAX_CATEGORIES])
        if column.categories is not None:  # infinity has no spelling in SQL
            common = [
                i for i in common if column.categories[int(values[i])] not in (np.inf, -np.inf)
            ]
        if len(values) == len(common) == 2:
            pairs = [(Literal(j, "=", values[1]), Literal(j, "=", values[0]))]
        elif len(values) > 1:
            pairs = [(Literal(j, "=", values[i]), Literal(j, "!=", values[i])) for i in common]
        seen = list(range(len(pairs)))
    elif len(values) > 1:
        gaps = _quantile_gaps(mass, n_cuts)
        cuts = [between(values[i], values[i + 1], column.single_precision) for i in gaps]
        pairs = [(Literal(j, ">", cut), Literal(j, "<=", cut)) for cut in cuts]
        coarse = _quantile_gaps(mass, max(n_cuts // 5, 1))
        seen = sorted({int(np.abs(gaps - gap).argmin()) for gap in coarse})
        few = column.kind == "number" and len(values) <= MAX_CODES
        if few and all(value.is_integer() for value in values):
            pairs += [(Literal(j, "=", v), Literal(j, "!=", v)) for v in values[1:-1]]
    if not present.all():
        seen.append(len(pairs))
        pairs.append((Literal(j, MISSING), Literal(j, PRESENT)))
    return pairs, seen


def _quantile_gaps(mass: Floats, count: int) -> NDArray[np.intp]:
    """Choose up to ``count`` gaps between sorted values; gap ``i`` follows value ``i``."""
    if len(mass) - 1 <= count:
        return np.arange(len(mass) - 1)
    levels = np.arange(1, count + 1) / (count + 1)
    after = np.searchsorted(np.round(np.cumsum(mass) / mass.sum(), 9), levels)
    heavy = after[mass[after] > mass.sum() / count]  # a common value is cut off on both sides
    return np.unique(np.clip(np.concatenate([after, heavy - 1]), 0, len(mass) - 2))


def between(low: float, high: float, single_precision: bool = False) -> float:
    """Return a threshold ``t`` with few digits and ``low <= t < high``, near the middle."""
    if not math.isfinite(high - low):
        if low <= 0 < high:
            return 0.0
        return low if math.isfinite(low) else max(2 * high - 1, -np.finfo(float).max.item())
    if max(-low, high) > 1e300:  # rounding could overflow
        return low
    middle = low + (high - low) / 2
    coarsest = -math.floor(math.log10(high - low)) - 1
    for digits in range(max(coarsest, -307), coarsest + 4):
        for cut in (round(middle, digits), round(low, digits)):
            if low <= cut < high and (not single_precision or is_unambiguous(cut)):
                return cut + 0.0  # no negative zero
    return low


def is_unambiguous(cut: float) -> bool:
    """Tell whether ``x > cut`` means the same for every float32 ``x`` in either precision.

    pandas compares such a column in single precision, and a database in double.
    """
    return abs(cut) < 1e38 and float(np.float32(cut)) <= cut
