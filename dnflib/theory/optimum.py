"""The smallest perfect network of a read-once formula, in closed form."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dnflib.formula import DNF
from dnflib.networks import Network
from dnflib.theory import _checks


@dataclass(frozen=True)
class MinNorm:
    """The optimum found by `min_norm`.

    Attributes
    ----------
    squared_norm : Fraction
        The sum of squares of all weights and hidden biases. The fixed c = -1 is not counted.
    allocation : tuple of int
        How many neurons each of ``f.terms`` gets. `recovery_network` builds the network.
    term_costs : tuple of Fraction
        Each term's part of `squared_norm`.

    Examples
    --------
    >>> from dnflib import DNF
    >>> [str(cost) for cost in min_norm(DNF.read_once([2, 4], dim=6), 4).term_costs]
    ['2', '8/3']
    """

    squared_norm: Fraction
    allocation: tuple[int, ...]
    term_costs: tuple[Fraction, ...]


def min_norm(f: DNF, width: int) -> MinNorm:
    """Return the least squared norm of a network that is perfect on the whole cube, with c = -1.

    A term of k literals served by ``r_n`` neurons costs ``(k + (k - 2)**2) / r_n``, and the
    optimum shares the width so that these costs have the least sum. Where allocations tie,
    earlier terms get the spare neurons.

    Parameters
    ----------
    f : DNF
        A read-once formula whose terms all have at least two literals.
    width : int
        The number of neurons, at least the number of terms.

    Returns
    -------
    MinNorm

    Raises
    ------
    ValueError
        Outside these hypotheses. `search_min_norm` solves small cases without them.

    Examples
    --------
    >>> from dnflib import DNF
    >>> best = min_norm(DNF.read_once([2, 4], dim=6), width=4)
    >>> best.squared_norm, best.allocation
    (Fraction(14, 3), (1, 3))
    """
    columns, _ = _checks.long_term_layout(f)
    width = _checks.count(width, "width")
    if width < len(columns):
        raise ValueError(
            f"no network of width {width} is perfect: "
            f"each of the {len(columns)} terms needs a neuron of its own"
        )
    prices = [len(term) + (len(term) - 2) ** 2 for term in columns]

    # Each term gets at least its share of width - K in proportion to the root of its price.
    # Starting there leaves O(K) greedy steps. Integer roots keep this exact at any width.
    roots = [math.isqrt(price * width**2) for price in prices]
    spare, total = width - len(prices), sum(roots) + len(roots)
    counts = [max(1, spare * root // total) for root in roots]
    for _ in range(width - sum(counts)):
        savings = [Fraction(q, r * (r + 1)) for q, r in zip(prices, counts, strict=True)]
        counts[savings.index(max(savings))] += 1

    costs = tuple(Fraction(q, r) for q, r in zip(prices, counts, strict=True))
    return MinNorm(sum(costs, Fraction(0)), tuple(counts), costs)


def recovery_network(f: DNF, allocation: Sequence[int]) -> Network:
    """Build the network that spells out `f` with ``allocation[n]`` equal neurons for term n.

    Parameters
    ----------
    f : DNF
        A read-once formula whose terms all have at least two literals.
    allocation : sequence of int
        A positive count for each of ``f.terms``.

    Returns
    -------
    Network
        A perfect convex network with c = -1, its neurons grouped by term.

    Examples
    --------
    >>> from dnflib import DNF
    >>> net = recovery_network(DNF([[1, 2], [-3, 4, 5]], dim=5), [1, 2])
    >>> net.W[-1].tolist(), net.b.tolist()
    ([0.0, 0.0, -0.5, 0.5, 0.5], [0.0, -0.5, -0.5])
    """
    columns, signs = _checks.long_term_layout(f)
    if not isinstance(allocation, Iterable):
        raise TypeError(
            "allocation lists a count for each term, as min_norm(f, width).allocation does; "
            f"got {type(allocation).__name__}"
        )
    counts = [_checks.count(r, "each term's number of neurons") for r in allocation]
    if len(counts) != len(columns):
        raise ValueError(f"the formula has {len(columns)} terms, got {len(counts)} counts")
    theta = np.zeros((len(columns), f.dim + 1))
    for neuron, term, r in zip(theta, columns, counts, strict=True):
        neuron[term], neuron[-1] = signs[term] / r, (2 - len(term)) / r
    theta = np.repeat(theta, counts, axis=0)
    return Network(theta[:, :-1], theta[:, -1], c=-1.0)
