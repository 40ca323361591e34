"""Turn a caller's inputs and labels into arrays, or say what is wrong with them."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]


def as_inputs(X: ArrayLike, dtype: type = np.float64) -> Floats:
    """Return one finite row per example; images are flattened."""
    try:
        if np.iscomplexobj(X):
            raise TypeError("it is complex")
        with np.errstate(over="ignore"):
            rows: Floats = np.asarray(X, dtype=dtype)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X must be an array of real numbers: {error}") from error
    if rows.ndim < 2 or rows.size == 0:
        raise ValueError(f"X must have one non-empty row per example, got shape {rows.shape}")
    rows = rows.reshape(len(rows), -1)
    finite = np.isfinite(rows)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        raise ValueError(f"X holds NaN or infinite values, first at row {row}, column {column}")
    return rows


def as_classes(y: ArrayLike, classes: ArrayLike | None = None) -> tuple[Integers, int]:
    """Return each example's class number, and the number of classes."""
    if classes is None and isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        classes = pd.Categorical(y).categories
    labels = np.asarray(y)
    if labels.ndim != 1 or labels.size == 0:
        raise ValueError(f"y must hold one class label per example, got shape {labels.shape}")
    missing = pd.isna(np.asarray(y, dtype=object))
    if missing.any():
        raise ValueError(f"y has a missing label (NaN or None) at row {missing.argmax()}")
    try:
        distinct, codes = np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise ValueError(f"y mixes labels of different types: {error}") from error
    seen = distinct.tolist()
    for label in seen:
        if isinstance(label, complex) or (isinstance(label, Real) and label % 1 != 0):
            raise ValueError(f"y must hold class labels, not continuous values such as {label}")

    if classes is None:
        _refuse_gaps(seen)
    else:
        codes = _positions(seen, np.asarray(classes).tolist())[codes]
    if len(seen) < 2:
        raise ValueError(f"y must hold at least two classes, but every label is {seen[0]!r}")
    return codes.astype(np.int64), len(seen)


def _refuse_gaps(seen: list[Any]) -> None:
    """Class numbers with a gap would silently shift every later share by one place."""
    if not all(isinstance(label, int | float) and label >= 0 for label in seen):
        return
    for label, following in zip(seen, seen[1:], strict=False):
        if following != label + 1:
            raise ValueError(
                f"class {int(label) + 1} has no examples; if there is no such class, "
                "number the classes without gaps or list them in `classes`"
            )


def _positions(seen: list[Any], classes: Any) -> Integers:
    """Return the place in `classes` of each label that occurs."""
    if not isinstance(classes, list) or len(set(classes)) != len(classes):
        raise ValueError(f"classes must list each label once, got {classes!r}")
    for label in classes:
        if label not in seen:
            raise ValueError(f"class {label!r} has no examples")
    for label in seen:
        if label not in classes:
            raise ValueError(f"y holds the label {label!r}, which is not in classes")
    return np.array([classes.index(label) for label in seen])


def as_examples(
    X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, dtype: type = np.float64
) -> tuple[Floats, Integers, int]:
    """Return rows, class numbers and the number of classes."""
    rows = as_inputs(X, dtype)
    codes, count = as_classes(y, classes)
    if len(rows) != len(codes):
        raise ValueError(f"X has {len(rows)} rows but y has {len(codes)} labels")
    return rows, codes, count


def require_counts(least: int = 1, /, **values: object) -> None:
    """Refuse any value that is not a whole number of at least `least`."""
    for name, value in values.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")


def require_positive(**values: float) -> None:
    """Refuse any value that is not a finite number above zero."""
    for name, value in values.items():
        if not isinstance(value, Real) or not 0 < value < np.inf:
            raise ValueError(f"{name} must be a positive number, got {value!r}")
