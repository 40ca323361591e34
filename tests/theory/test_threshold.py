import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dnflib import DNF, Network, theory

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@st.composite
def formula_and_weights(draw):
    """Scrambled read-once formulas with noise; small integers make zeros and ties common."""
    sizes = draw(st.lists(st.integers(1, 3), max_size=3))
    dim = max(1, sum(sizes) + draw(st.integers(0, 2)))
    f = DNF.read_once(sizes, dim).scrambled(draw(st.integers(0, 1000)))
    entry = st.one_of(st.integers(-2, 2), st.floats(-10, 10))
    return f, np.array(draw(st.lists(entry, min_size=dim, max_size=dim)), dtype=float)


@quick
@given(formula_and_weights())
def test_threshold_and_worst_point_match_enumeration(case):
    f, w = case
    X, y = f.cube()
    highest = (X[y < 0] @ w).max()
    worst = theory.worst_negative(f, w)
    assert theory.bias_threshold(f, w) == pytest.approx(-highest, abs=1e-9)
    assert f(worst) == -1
    assert worst @ w == pytest.approx(highest, abs=1e-9)


def test_many_neurons_at_once_agree_with_one_at_a_time():
    f = DNF([[5, -2], [1], [-7, 3, 4]], dim=8)
    W = np.random.default_rng(0).integers(-2, 3, (3, 5, 8))
    thresholds, points = theory.bias_threshold(f, W), theory.worst_negative(f, W)
    for index in np.ndindex(3, 5):
        single = theory.bias_threshold(f, W[index])
        assert type(single) is float and single == thresholds[index]
        assert (points[index] == theory.worst_negative(f, W[index])).all()


def test_a_dimension_far_beyond_enumeration():
    f = DNF.read_once([5] * 10_000, dim=60_000)
    assert theory.bias_threshold(f, np.ones(f.dim)) == -60_000 + 2 * 10_000


def test_special_points_satisfy_their_own_term_and_no_other_literal():
    f = DNF.read_once([2, 3, 1], dim=8).scrambled(1)
    agreement = theory.special_points(f) @ f.term_matrix().T
    assert (agreement == (2 * np.eye(3) - 1) * f.term_sizes).all()


def test_perfect_needs_a_margin_on_both_classes():
    X, y = DNF([[1, 2]]).cube()
    assert theory.is_perfect(Network([[1, 1]], [0]), X, y)
    assert not theory.is_perfect(Network([[1, 1]], [-0.1]), X, y)
    assert not theory.is_perfect(Network([[1, 1]], [0.1]), X, y)


@pytest.mark.parametrize("function", [theory.bias_threshold, theory.worst_negative])
@pytest.mark.parametrize(
    "f, w, message",
    [
        (DNF([[1, 2], [-1, 3]]), [1, 1, 1], "not read-once: x1"),
        (DNF([[], [1]]), [1], "empty term"),
        (DNF([[1, 2]]), [1, 1, 1], "expected 2 weights"),
        (DNF([[1, 2]]), 1, "expected 2 weights"),
        (DNF([[1, 2]]), [1, np.nan], "finite"),
    ],
)
def test_bad_input_is_named(function, f, w, message):
    with pytest.raises(ValueError, match=message):
        function(f, w)


def test_swapped_arguments_are_named():
    with pytest.raises(TypeError, match="must be a DNF"):
        theory.bias_threshold([1, 1], DNF([[1, 2]]))


def test_a_network_passed_for_its_weights_is_refused():
    f = DNF.read_once([2, 2])
    with pytest.raises(TypeError, match=r"network\.W"):
        theory.bias_threshold(f, Network.from_formula(f))


@pytest.mark.parametrize("tol", [-1, 5, np.nan])
def test_a_tolerance_that_would_decide_the_answer_is_refused(tol):
    f = DNF.read_once([2, 2])
    with pytest.raises(ValueError, match="tol must"):
        theory.is_perfect(Network.from_formula(f), *f.cube(), tol=tol)
    with pytest.raises(ValueError, match="tol must"):
        theory.memorizing_neurons(Network.from_formula(f), tol=tol)
