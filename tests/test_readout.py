import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dnflib import DNF
from dnflib.readout import alignment, best_rounding, cluster_order, reconstructs, round_weights

F = DNF([[1, 2], [3, 4]])


@given(
    arrays(float, (4, 10), elements=st.integers(-5, 5)),
    st.sampled_from([0, 0.4, 1]),
    st.sampled_from([0, 0.4, 1]),
)
def test_rounding_equals_the_printed_loops(W, prune, keep):
    terms = []
    for w in W:
        if w.any() and max(abs(w)) >= prune * abs(W).max():
            terms.append([j + 1 for j in range(10) if w[j] >= keep * max(abs(w))])
    assert round_weights(W, prune, keep) == DNF(filter(None, terms), 10)


def test_algorithm_1_uses_one_threshold_for_all_neurons_and_ignores_negative_weights():
    assert reconstructs([[1, 1, -1, 0], [0, 0, 1, 1], [0, 0, 0, 0]], F)
    assert not reconstructs([[1, 0.3, 0, 0], [0.5, 0, 1, 1]], F)


def test_algorithm_1_prunes_a_weak_stray_term_but_not_a_strong_one():
    assert reconstructs([[1, 1, 0, 0], [0, 0, 1, 1], [0.5, 0, 0.5, 0]], F)
    assert not reconstructs([[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0]], F)


def test_best_rounding_drops_subsumed_terms_and_prefers_short_formulas():
    assert best_rounding([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]], *F.cube()).formula == F
    assert best_rounding([[1, 0.5]], [[1, 1], [-1, -1]], [1, -1]).formula == DNF([[1]], 2)
    assert best_rounding(np.zeros((2, 4)), *F.cube())[::3] == (DNF([], 4), 9 / 16)


def test_alignment_respects_signs_and_ignores_scale():
    cosines = alignment([[1e-9, -1e-9], [1, 1], [0, 0]], DNF([[1, -2]]))
    assert cosines[:, 0] == pytest.approx([1, 0, 0])


def test_clusters_end_up_side_by_side():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=60)
    order = cluster_order(np.eye(3)[groups] + 0.01 * rng.normal(size=(60, 3)))
    assert sorted(order) == list(range(60)) and np.count_nonzero(np.diff(groups[order])) == 2
    assert cluster_order([[1, 2]]).tolist() == [0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: reconstructs([[1]], DNF([[-1]])), "negated"),
        (lambda: reconstructs([[1]], F), "row of 4"),
        (lambda: round_weights([[np.nan]], 0, 0), "diverge"),
        (lambda: round_weights([[1]], 2, 0), "prune and keep"),
        (lambda: best_rounding([[1]], [[1]], [0]), "label"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
