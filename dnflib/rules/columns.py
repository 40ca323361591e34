"""Read the columns of a user's table: what kind each is, and its values as numbers."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from scipy import sparse

Kind = Literal["number", "date", "text", "category", "printed"]
"""How a column is compared.

Numbers and dates have an order. The other three are only tested for equality: ``text`` holds
strings alone, ``category`` any mix of strings, numbers and booleans, and ``printed`` holds other
objects (the intervals of ``pd.cut``, say), which are compared by their printed form.
"""

Plain = str | bool | int | float

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}
_KEY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|key|uuid|index|row|no|nr|number)\W*$|^id[\W_]|^unnamed: \d+$)|[a-z]I[dD]$"
)


def as_frame(X: Any) -> pd.DataFrame:
    """Return ``X`` as a DataFrame, naming the columns of an array ``x0, x1, ...``."""
    if sparse.issparse(X):
        raise TypeError("Sparse input is not supported: pass X.toarray().")
    if not isinstance(X, pd.DataFrame):
        # Without dtype=object, numpy would turn the numbers in a list of mixed rows into text.
        array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
        if array.ndim != 2:
            raise ValueError(
                f"X must be a table with rows and columns, but it has {array.ndim} dimension(s). "
                "Reshape your data with X.reshape(-1, 1) if it is a single column."
            )
        X = pd.DataFrame(array, columns=[f"x{j}" for j in range(array.shape[1])])
    for size, what in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"X has 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required."
            )
    names = pd.Index([str(name) for name in X.columns])
    if names.has_duplicates:
        raise ValueError(f"X has more than one column named {names[names.duplicated()][0]!r}.")
    if any(types.is_complex_dtype(dtype) for dtype in X.dtypes):
        raise ValueError("Complex data not supported.")
    return X


def kind_of(column: pd.Series) -> Kind:
    """Decide how ``column`` is compared."""
    if types.is_bool_dtype(column.dtype):
        return "category"
    if types.is_numeric_dtype(column.dtype):
        return "number"
    if types.is_datetime64_any_dtype(column.dtype):
        return "date"
    present = column.dropna()
    if isinstance(column.dtype, pd.CategoricalDtype):
        present = pd.Series(list(present.unique()), dtype=object)
    elif types.infer_dtype(present) in _NUMBERS:
        return "number"
    if types.infer_dtype(present) == "string":
        return "text"
    plain = (str, int, float, np.bool_, np.integer, np.floating)
    return "category" if all(isinstance(value, plain) for value in present) else "printed"


def ordered_values(column: pd.Series, kind: Kind) -> NDArray[np.float64]:
    """Return numbers as floats and dates as days since 1970, with NaN where missing."""
    missing = column.isna().to_numpy()
    values = np.full(len(column), np.nan)
    present = column[~missing]
    if len(present) == 0:
        return values
    if kind == "date":
        if not types.is_datetime64_any_dtype(column.dtype):
            raise ValueError(
                f"Column {column.name!r} held dates in training: convert it with pd.to_datetime."
            )
        days = present.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
        values[~missing] = days.astype(np.int64)
        return values
    if not types.is_numeric_dtype(column.dtype):
        found = types.infer_dtype(present.astype(object))
        if found not in _NUMBERS | {"boolean"}:
            raise ValueError(
                f"Column {column.name!r} held numbers in training, but now holds {found} values."
            )
    values[~missing] = present.to_numpy(dtype=np.float64)
    return values


def category_codes(column: pd.Series, kind: Kind) -> tuple[NDArray[np.float64], list[Plain]]:
    """Return each row's place in the sorted list of categories (NaN if missing), and that list."""
    if kind == "printed":
        column = column.astype(str).where(column.notna())
    codes, found = pd.factorize(column)
    values = [value.item() if isinstance(value, np.generic) else value for value in found]
    order = sorted(range(len(values)), key=lambda i: (isinstance(values[i], str), values[i]))
    places = np.append(np.argsort(order), np.nan)  # factorize marks missing values with -1
    return places[codes], [values[i] for i in order]


def looks_like_identifier(name: object, values: NDArray[np.float64], ordered: bool) -> bool:
    """Tell whether a column names its rows rather than describing them.

    Categories do when most rows have one to themselves. Whole numbers do when they hardly repeat
    and either the column is named like a key, or they lie so close together that ten repeats
    would be expected of a measurement.
    """
    present = values[~np.isnan(values)]
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) < 10:
        return False
    if not ordered:
        return bool(np.sum(counts == 1) > len(present) / 2)
    if not np.isfinite(distinct).all() or np.any(distinct != np.round(distinct)):
        return False
    if _KEY_NAME.search(str(name)) and len(distinct) > 0.8 * len(present):
        return True
    expected_repeats = len(present) ** 2 / (2 * (distinct[-1] - distinct[0] + 1))
    return bool(len(distinct) == len(present) and expected_repeats >= 10)
