import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog

from dnflib import DNF, Network, theory


def integer_neurons(dim):
    weights = itertools.product(range(-2, 3), repeat=dim)
    return np.array([(*w, b) for w in weights for b in range(-2 * dim, 3)])


@pytest.mark.parametrize("dim", [1, 2, 3, 4])
def test_memorizing_neurons_match_enumeration(dim):
    theta = integer_neurons(dim)
    net = Network(theta[:, :-1], theta[:, -1])
    active = (net.preactivations(DNF([], dim).cube()[0]) > 0).sum(axis=0)
    assert (theory.memorizing_neurons(net) == (active == 1)).all()


def test_memorizing_survives_rounding():
    net = Network(np.full((1, 9), 0.1), [-0.7 + 1e-15])
    assert theory.memorizing_neurons(net).all()
    assert not theory.memorizing_neurons(net, tol=0).any()


@pytest.mark.parametrize("w, b", [((1, -1), 0), ((2, 2), -1), ((-1, 2), -1)])
def test_a_certificate_exists_exactly_outside_the_cone(w, b):
    """Every sample of the square: each point positive, negative or left out."""
    cube = DNF([], 2).cube()[0]
    for labels in map(np.array, itertools.product([-1, 0, 1], repeat=4)):
        X, y = cube[labels != 0], labels[labels != 0]
        if not len(y):
            continue
        generators = (np.c_[X, np.ones(len(y))] * y[:, None] * (X @ w + b >= 0)[:, None]).T
        inside = linprog(np.zeros(len(y)), A_eq=generators, b_eq=[*w, b]).success
        certificate = theory.memorization_certificate(w, b, X, y)
        assert (certificate is None) == inside
        if certificate is not None:
            assert np.dot(certificate.direction, [*w, b]) < 0
            assert (certificate.direction @ generators >= 0).all()
            assert certificate.verify(w, b, X, y)


def test_a_negative_memorized_point_uses_the_second_direction():
    X, y = DNF([], 4).cube()
    certificate = theory.memorization_certificate([1, -1, 1, 1], -2, X, y)
    assert certificate.direction == (-1, 1, -1, -1, 2)


def test_arithmetic_is_exact():
    X, y = DNF([[1, 2, 3]]).cube()
    third, speck = Fraction(1, 3), Fraction(1, 10**40)
    assert theory.memorization_certificate([third] * 3, -third, X, y) is None
    assert (
        "off the kink" in theory.memorization_certificate([third] * 3, -third - speck, X, y).reason
    )
    with pytest.raises(ValueError, match="more than one point"):
        theory.memorization_certificate([third] * 3, -third + speck, X, y)


def test_verify_rejects_each_kind_of_false_certificate():
    X, y = DNF([[1, 2, 3]]).cube()
    assert not theory.Certificate((0, 0, 0, 0)).verify([1, 1, 1], -1, X, y)
    assert not theory.Certificate((-1, 0, 0, 1)).verify([1, 1, 1], -1, X, y)
    with pytest.raises(ValueError, match="3 entries"):
        theory.Certificate((1, 0, 0)).verify([1, 1, 1], -1, X, y)


@pytest.mark.parametrize(
    "w, b, message",
    [
        ([1, 1], -2, "no point"),
        ([1, 0], 0, "more than one"),
        ([1], 0, "two variables"),
        ([[1, 1]], 0, "one neuron"),
        ([1, np.inf], 0, "finite"),
        ([1, 1, 1], -1, "2 columns"),
    ],
)
def test_bad_input_is_named(w, b, message):
    with pytest.raises(ValueError, match=message):
        theory.memorization_certificate(w, b, *DNF([[1, 2]]).cube())


def test_a_direction_of_floats_is_read_exactly():
    # The product with (x, 1) is -1, which floating-point addition would round to 0.
    certificate = theory.Certificate((1e17, -1.0, -1e17, 0.0))
    assert not certificate.verify([1, 1, 2], 0, [[1, 1, 1]], [1])
    assert certificate.verify([1, 1, 2], 0, [[1, 1, 1]], [-1])
