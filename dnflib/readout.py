"""From a network's weights to the terms of a formula."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dnflib.formula import DNF

__all__ = [
    "Rounding",
    "alignment",
    "best_rounding",
    "cluster_order",
    "reconstructs",
    "round_weights",
]

# The sets A and B of Algorithm 1 in the supplement of Bronstein, Brutzkus and Globerson.
PRUNE_GRID = tuple(i / 10 for i in range(10))
KEEP_GRID = tuple(i / 5 for i in range(5))


class Rounding(NamedTuple):
    """A formula read off weights, its two thresholds, and its accuracy on the rows that chose it.

    Examples
    --------
    >>> best_rounding([[1.0, 0.1]], [[1, -1], [-1, 1]], [1, -1])
    Rounding(formula=DNF.parse('x1', dim=2), prune=0.0, keep=0.2, accuracy=1.0)
    """

    formula: DNF
    prune: float
    keep: float
    accuracy: float


def round_weights(W: ArrayLike, prune: float, keep: float) -> DNF:
    """The formula that Algorithm 1 reads off ``W`` (one row per neuron) at one pair of thresholds.

    A neuron counts if its largest absolute weight is at least ``prune`` times the network's. Its
    term has the variables whose weight is at least ``keep`` times that of the neuron, so negated
    literals never appear. Zero neurons and empty terms are ignored, since they would mean "true".

    Examples
    --------
    >>> print(round_weights([[1, 0.9, 0.1], [0, 0.01, 0.02]], prune=0.5, keep=0.5))
    x1 & x2
    """
    if not (0 <= prune <= 1 and 0 <= keep <= 1):
        raise ValueError(f"prune and keep must lie in [0, 1], got {prune} and {keep}")
    return _formula(_term_rows(_weights(W), prune, keep))


def reconstructs(W: ArrayLike, formula: DNF) -> bool:
    """Algorithm 1: whether any of its 50 pairs of thresholds rounds ``W`` to exactly ``formula``.

    It is shown the answer, so it measures a network; :func:`best_rounding` needs labels only.

    Examples
    --------
    >>> reconstructs([[1, 0.9, 0.1], [0, 0.1, 0.8]], DNF([[1, 2], [3]]))
    True
    """
    if any(literal < 0 for term in formula.terms for literal in term):
        raise ValueError("Algorithm 1 never reads a negated literal, and this formula has one")
    return any(
        len(rows) == len(formula.terms) and _formula(rows) == formula
        for _, _, rows in _roundings(_weights(W, formula.dim))
    )


def best_rounding(W: ArrayLike, X: ArrayLike, y: ArrayLike) -> Rounding:
    """Of Algorithm 1's 50 roundings, the most accurate on rows and labels of ±1.

    Terms that contain another term are dropped, which changes no prediction. Ties go to the
    formula with the fewest literals.

    Examples
    --------
    >>> f = DNF([[1, 2], [3]])
    >>> best_rounding([[1, 0.9, 0.1], [0, 0.1, 0.8]], *f.cube()).formula == f
    True
    """
    W, X, y = _weights(W), np.asarray(X), np.asarray(y)
    if not y.size or y.shape != X.shape[:1] or not np.isin(y, (-1, 1)).all():
        raise ValueError(f"y needs one label of -1 or +1 for each of {len(X)} rows")
    found = []
    for prune, keep, rows in _roundings(W):
        terms = rows.astype(np.float32)
        contained = (terms @ terms.T == terms.sum(axis=1)).sum(axis=1)
        formula = _formula(rows[contained == 1])
        found.append(Rounding(formula, prune, keep, float(np.mean(formula(X) == y))))
    return max(found, key=lambda r: (r.accuracy, -sum(r.formula.term_sizes)))


def alignment(W: ArrayLike, formula: DNF) -> np.ndarray:
    """The cosine between each neuron's weights (rows) and each term's signed indicator (columns).

    It is 1 exactly when the weights are a positive multiple of the indicator, and 0 for a zero
    neuron. Biases play no part.

    Examples
    --------
    >>> alignment([[3, 3, 0], [1, 0, 1]], DNF([[1, 2], [3]])).round(2).tolist()
    [[1.0, 0.0], [0.5, 0.71]]
    """

    def unit(rows: np.ndarray) -> np.ndarray:
        norms = np.linalg.norm(rows, axis=1, keepdims=True)
        return rows / np.where(norms > 0, norms, 1)

    return unit(_weights(W, formula.dim)) @ unit(formula.term_matrix()).T


def cluster_order(W: ArrayLike) -> np.ndarray:
    """An order of the neurons that puts similar ones side by side, by centroid linkage.

    Examples
    --------
    >>> cluster_order([[1, 0], [0, 1], [0.9, 0], [0, 0.8]]).tolist()
    [0, 2, 1, 3]
    """
    from scipy.cluster.hierarchy import leaves_list, linkage

    W = _weights(W)
    return leaves_list(linkage(W, method="centroid")) if len(W) > 1 else np.arange(len(W))


def _weights(W: ArrayLike, dim: int | None = None) -> np.ndarray:
    if hasattr(W, "W"):
        raise TypeError("pass the weight matrix, network.W, rather than the network")
    W = np.asarray(W, dtype=float)
    if W.ndim != 2 or dim not in (None, W.shape[1]):
        raise ValueError(f"W needs a row of {dim or 'dim'} weights per neuron, got {W.shape}")
    if not np.isfinite(W).all():
        raise ValueError("W holds NaN or infinity; did training diverge?")
    return W


def _term_rows(W: np.ndarray, prune: float, keep: float) -> np.ndarray:
    """The distinct nonempty terms, as rows of booleans, those with early variables first."""
    size = np.abs(W).max(axis=1)
    strong = (size >= prune * size.max(initial=0)) & (size > 0)
    rows = W[strong] >= keep * size[strong, None]
    rows = rows[rows.any(axis=1)]
    packed = np.packbits(rows, axis=1)
    _, first = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
    return rows[first[::-1]]


def _roundings(W: np.ndarray) -> Iterator[tuple[float, float, np.ndarray]]:
    for prune in PRUNE_GRID:
        for keep in KEEP_GRID:
            yield prune, keep, _term_rows(W, prune, keep)


def _formula(rows: np.ndarray) -> DNF:
    return DNF([(np.flatnonzero(row) + 1).tolist() for row in rows], dim=rows.shape[1])
