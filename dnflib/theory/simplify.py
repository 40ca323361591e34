"""The lemmas behind the minimum-norm theorem, as operations on a perfect network.

Each takes a read-once formula whose terms have at least two literals, and a convex network with
c = -1 that is perfect on the whole cube. It returns a new perfect network whose norm is no
larger. Applied in the order below they end at a recovery network, plus any zero neurons.

Perfection is checked as far as linear time allows: on all negative points, by the bias
threshold, and on the special points. With no weight against its literal, that is all of it.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from dnflib.formula import DNF
from dnflib.networks import Network
from dnflib.theory import _checks
from dnflib.theory._checks import Array
from dnflib.theory.threshold import bias_threshold, special_points

_TOL = 1e-9


def raise_biases(f: DNF, net: Network) -> Network:
    """Raise every bias to its threshold (step 1).

    Parameters
    ----------
    f : DNF
        A read-once formula whose terms all have at least two literals.
    net : Network
        A convex network with c = -1, perfect on the cube. It is left unchanged. It is checked
        on all negative points and on the special points, which settles the matter unless some
        weight is negative. Use `is_perfect` to check the other positive points.

    Returns
    -------
    Network

    Examples
    --------
    >>> raise_biases(DNF([[1, 2, 3]], dim=3), Network([[2, 2, 2]], [-3])).b.tolist()
    [-2.0]
    """
    return _network(f, _signed_weights(f, net))


def drop_negative_weights(f: DNF, net: Network) -> Network:
    """Zero each weight that opposes its literal, and each negative noise weight (step 2).

    Parameters
    ----------
    f, net
        As for `raise_biases`.

    Returns
    -------
    Network

    Examples
    --------
    >>> drop_negative_weights(DNF([[1, 2]], dim=3), Network([[2, 2, -1]], [-1])).W.tolist()
    [[2.0, 2.0, 0.0]]
    """
    return _network(f, np.maximum(_signed_weights(f, net), 0))


def keep_one_term(f: DNF, net: Network) -> Network:
    """Keep each neuron's weights on its heaviest term, and zero the others (step 3).

    Parameters
    ----------
    f, net
        As for `raise_biases`, after `drop_negative_weights`.

    Returns
    -------
    Network

    Examples
    --------
    >>> keep_one_term(DNF([[1, 2]], dim=3), Network([[2, 3, 1]], [-2])).W.tolist()
    [[2.0, 3.0, 0.0]]
    """
    W = _signed_weights(f, net)
    _require(W, np.maximum(W, 0), "has a negative weight", "drop_negative_weights")
    return _network(f, W * _heaviest_terms(f, W)[1])


def level_weights(f: DNF, net: Network) -> Network:
    """Lower each neuron's weights on its term to the smallest of them (step 4).

    Parameters
    ----------
    f, net
        As for `raise_biases`, after `keep_one_term`.

    Returns
    -------
    Network
        Every neuron is aligned with a term, or is zero.

    Examples
    --------
    >>> level_weights(DNF([[1, 2]], dim=3), Network([[2, 3, 0]], [-1])).W.tolist()
    [[2.0, 2.0, 0.0]]
    """
    W = _signed_weights(f, net)
    _, masks, scales = _heaviest_terms(f, W)
    _require(W, np.maximum(W, 0) * masks, "is not confined to one term", "keep_one_term")
    return _network(f, scales[:, None] * masks)


def equalize_scales(f: DNF, net: Network) -> Network:
    """Give the neurons of each term the mean of their scales (step 5).

    Parameters
    ----------
    f, net
        As for `raise_biases`, after `level_weights`.

    Returns
    -------
    Network

    Examples
    --------
    >>> equalize_scales(DNF([[1, 2]], dim=2), Network([[1, 1], [3, 3]], [0, 0])).W.tolist()
    [[2.0, 2.0], [2.0, 2.0]]
    """
    masks, scales, groups = _aligned(f, net)
    for group in groups:
        scales[group] = scales[group].mean()
    return _network(f, scales[:, None] * masks)


def rescale_terms(f: DNF, net: Network) -> Network:
    """Divide the neurons of each term by the sum of their scales (step 6).

    Parameters
    ----------
    f, net
        As for `raise_biases`, after `level_weights`.

    Returns
    -------
    Network

    Examples
    --------
    >>> rescale_terms(DNF([[1, 2]], dim=2), Network([[2, 2], [2, 2]], [0, 0])).W.tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """
    masks, scales, groups = _aligned(f, net)
    for group in groups:
        scales[group] /= scales[group].sum()
    return _network(f, scales[:, None] * masks)


def _signed_weights(f: DNF, net: Network) -> Array:
    """Check the common hypotheses; return the weights as if no literal were negated."""
    _, signs = _checks.long_term_layout(f)
    theta, c = _checks.parameters(net)
    if c != -1:
        raise ValueError(f"these steps need the output bias c = -1, got {c:g}")
    W, b = theta[:, :-1], theta[:, -1]
    tol = _TOL * np.abs(theta).max(initial=1)
    above = np.flatnonzero(b > bias_threshold(f, W) + tol)
    if above.size:
        raise ValueError(f"not perfect: the bias of neuron {above[0]} is above its threshold")
    weak = np.flatnonzero(np.maximum(special_points(f) @ W.T + b, 0).sum(axis=1) < 2 - tol)
    if weak.size:
        term = DNF([f.terms[weak[0]]])
        raise ValueError(f"not perfect: the special point of {term} has margin below 1")
    return W * signs


def _network(f: DNF, signed: Array) -> Network:
    """Undo the change of signs, and put every bias at its threshold."""
    W = signed * _checks.long_term_layout(f)[1] + 0.0
    return Network(W, np.asarray(bias_threshold(f, W)), c=-1.0)


def _heaviest_terms(f: DNF, W: Array) -> tuple[NDArray[np.intp], NDArray[np.bool_], Array]:
    """Return each neuron's heaviest term, a mask of its columns, and the least weight there."""
    columns, _ = _checks.long_term_layout(f)
    indicators = np.array([np.isin(np.arange(f.dim), term) for term in columns])
    terms = (W @ indicators.T).argmax(axis=1)
    masks = indicators[terms]
    return terms, masks, np.where(masks, W, np.inf).min(axis=1).clip(min=0)


def _aligned(f: DNF, net: Network) -> tuple[NDArray[np.bool_], Array, list[NDArray[np.bool_]]]:
    """Return the neurons' masks and scales, and for each term which neurons are aligned to it."""
    W = _signed_weights(f, net)
    terms, masks, scales = _heaviest_terms(f, W)
    _require(W, scales[:, None] * masks, "is not aligned with a term", "level_weights")
    return masks, scales, [(terms == n) & (scales > 0) for n in range(len(f.terms))]


def _require(W: Array, expected: Array, fault: str, step: str) -> None:
    wrong = np.flatnonzero((np.abs(W - expected) > _TOL * np.abs(W).max()).any(axis=1))
    if wrong.size:
        raise ValueError(f"neuron {wrong[0]} {fault}; apply {step} first")
