from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dnflib.plateau import SigmoidNetwork, gradient_bound, prior_gradient

Y = np.repeat([0, 1, 2], [7, 3, 2])
X = np.random.default_rng(0).normal(size=(12, 3)) + Y[:, None]
TWO = [[0], [1]], [0, 1]
CENTRED = [[-1], [1], [0]], [0, 0, 1]
both_losses = pytest.mark.parametrize("softmax", [False, True])


def prior_point(zero, softmax, seed=0):
    rng, sizes = np.random.default_rng(seed), [3, 4, 5, 4, 3]
    shapes = enumerate(zip(sizes[1:], sizes), start=1)
    weights = [rng.normal(size=shape) * (j not in zero) for j, shape in shapes]
    biases = [rng.normal(size=n) for n in sizes[1:]]
    return SigmoidNetwork(weights, biases, softmax=softmax).at_prior(X, Y)


def norm(blocks):
    return np.sqrt(sum(np.sum(block**2) for block in blocks.values()))


@pytest.mark.parametrize(
    ("net", "data", "block", "expected"),
    [
        (SigmoidNetwork([[[1]], [[0], [0]]]), TWO, "W2", [0.0288823, -0.0288823]),
        (SigmoidNetwork([[[1]], [[0], [0]]], softmax=True), TWO, "W2", [0.0577646, -0.0577646]),
        (SigmoidNetwork([[[0], [0]]]), TWO, "W1", [0.125, -0.125]),
        (
            SigmoidNetwork([[[1]], [[0], [0]]], [[1], [0, 0]]),
            CENTRED,
            "W2",
            [0.0040158, -0.0040158],
        ),
        (SigmoidNetwork([[[1], [-1]], [[1, 1], [0, 0]]]), CENTRED, "b1", [0.0052729, 0.0052729]),
    ],
)
def test_counter_examples_have_one_block_that_is_not_zero(net, data, block, expected):
    net = net.at_prior(*data)
    for blocks in (prior_gradient(net, *data), net.gradient(*data)):
        np.testing.assert_allclose(blocks.pop(block).ravel(), expected, atol=5e-8)
        assert norm(blocks) < 1e-15


@both_losses
@pytest.mark.parametrize("zero", [1, 2, 3, 4])
def test_formula_equals_autograd(zero, softmax):
    net = prior_point([zero], softmax)
    formula, automatic = prior_gradient(net, X, Y), net.gradient(X, Y)
    assert list(formula) == list(automatic) and norm(automatic) > 1e-4
    for name in automatic:
        np.testing.assert_allclose(formula[name], automatic[name], rtol=0, atol=1e-14)


@both_losses
@pytest.mark.parametrize("zero", list(combinations([1, 2, 3, 4], 2)))
def test_two_zero_matrices_are_critical(zero, softmax):
    assert norm(prior_point(zero, softmax).gradient(X, Y)) < 1e-14


@pytest.mark.parametrize(("depth", "lowest"), [(1, -0.0745777), (2, 0), (3, 0)])
def test_curvature_with_no_weights(depth, lowest):
    line = [[0], [1], [2], [4]], [0, 0, 0, 1]
    net = SigmoidNetwork([np.zeros((2, 1))] + [np.zeros((2, 2))] * depth).at_prior(*line)
    assert net.loss(*line) == pytest.approx(0.375)
    assert np.linalg.eigvalsh(net.hessian(*line))[0] == pytest.approx(lowest, abs=5e-8)


@both_losses
@pytest.mark.parametrize("seed", range(3))
def test_bound_is_as_stated_and_holds(seed, softmax):
    net, p = prior_point([4], softmax, seed), np.bincount(Y) / len(Y)
    kappa = p if softmax else 2 * p**2 * (1 - p)
    d = np.array([cdist(X[k == Y], X).mean() for k in range(3)])
    stretch = np.prod([np.linalg.svd(W, compute_uv=False)[0] / 4 for W in net.weights[:3]])
    assert gradient_bound(net, X, Y) == pytest.approx(np.hypot.reduce(kappa * d) * stretch)
    assert norm(net.gradient(X, Y)) < gradient_bound(net, X, Y)


def test_bound_is_attained_in_the_linear_limit():
    net = SigmoidNetwork([[[1e-3]], [[0], [0]]])
    assert norm(net.gradient(*TWO)) == pytest.approx(gradient_bound(net, *TWO), rel=1e-6)


def test_hypotheses_are_enforced():
    with pytest.raises(ValueError, match="not a prior point"):
        prior_gradient(SigmoidNetwork([[[1], [0]]]), *TWO)
    with pytest.raises(ValueError, match="output weights are zero"):
        gradient_bound(prior_point([2], False), X, Y)
