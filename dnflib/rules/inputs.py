"""Check the labels and weights given to ``fit``."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d


def read_labels(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the two classes in sorted order, and each row's place among them."""
    if y is None:
        raise ValueError("DNFClassifier requires y to be passed, but the target y is None.")
    values = y.to_numpy() if isinstance(y, pd.Series | pd.DataFrame) else np.asarray(y)
    if n_missing := int(pd.isna(values).sum()):
        raise ValueError(f"y has {n_missing} missing label(s) (NaN): drop those rows or fill them.")
    values = column_or_1d(values, warn=True)
    if len(values) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but y has {len(values)} labels.")
    if values.dtype == object:
        values = pd.Series(values, dtype=object).infer_objects().to_numpy()
    try:
        classes, codes = np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError("y mixes text and numbers: convert it to one or the other.") from None
    shown = ", ".join(map(repr, classes[:5].tolist())) + ", ..." * (len(classes) > 5)
    if len(classes) == 1:
        raise ValueError(f"y has only one class, {shown}: rules need examples of two.")
    if len(classes) > 2:
        if values.dtype.kind == "f" and type_of_target(values) == "continuous":
            raise ValueError("Unknown label type: continuous. Cut y in two, as in y > y.median().")
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes ({shown}): "
            f"pick one against the rest, as in fit(X, y == {classes.tolist()[0]!r})."
        )
    return classes, codes


def read_weights(sample_weight: Any, codes: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return how many examples each row stands for.

    Whole numbers are counts. Other weights are relative, and are scaled to a mean of one.
    """
    if sample_weight is None:
        return np.ones(len(codes))
    weight = np.array(sample_weight, dtype=float)
    if weight.shape != codes.shape:
        raise ValueError(f"sample_weight has shape {weight.shape}, expected {codes.shape}.")
    if not np.all(np.isfinite(weight) & (weight >= 0)):
        raise ValueError("sample_weight must be finite and not negative.")
    if not np.bincount(codes, weight).all():
        raise ValueError("sample_weight is zero for all of one class: rules need examples of two.")
    return weight if np.all(weight == np.round(weight)) else weight / weight[weight > 0].mean()


def read_class_weights(
    class_weight: Any, classes: NDArray[Any], codes: NDArray[np.intp], weight: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return the cost of an error on each class, scaled to a mean of one over the examples."""
    totals = np.bincount(codes, weight)
    if class_weight == "balanced":
        costs = 1 / totals
    else:
        if unknown := [label for label in class_weight or () if label not in classes.tolist()]:
            raise ValueError(f"class_weight names {unknown[0]!r}, but y has {classes.tolist()}.")
        costs = np.array([(class_weight or {}).get(c, 1) for c in classes.tolist()], dtype=float)
    if not np.all(np.isfinite(costs) & (costs > 0)):
        raise ValueError(f"class_weight must be positive and finite, got {class_weight!r}.")
    return costs * totals.sum() / (costs @ totals)
