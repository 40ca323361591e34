"""Train the convex network, and read candidate terms off its neurons."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dnflib.networks import Network
from dnflib.rules.literals import Floats, Vocabulary
from dnflib.rules.rows import Sample
from dnflib.training import Settings, train

MAX_RANKED = 7  # literals read from one neuron
LR = 1.0
CLR = 0.03
SCALE = 1e-3
BATCH = 128


@dataclass(frozen=True)
class Proposer:
    """A convex network of ``width`` neurons, trained for ``steps`` steps on ``device``."""

    width: int
    steps: int
    device: str | None = None

    def __call__(
        self, vocabulary: Vocabulary, sample: Sample, rng: np.random.Generator
    ) -> list[tuple[int, ...]]:
        """Return each neuron's strongest literals, strongest first."""
        inputs = np.array(vocabulary.inputs)
        truth = vocabulary.table(vocabulary.inputs, sample.rows).T
        varies = truth.any(axis=0) & ~truth.all(axis=0)
        if not varies.any():
            return []
        W = self.weights(np.where(truth[:, varies], 1.0, -1.0), sample, rng)
        return rank_literals(vocabulary, inputs[varies].tolist(), W)

    def weights(self, X: Floats, sample: Sample, rng: np.random.Generator) -> Floats:
        """Train on the rows ``X`` of ±1, and return each weight times its input's spread."""
        start = Network.convex(X.shape[1], self.width, scale=SCALE, c=-1.0, seed=rng)
        if self.steps == 0:
            return start.W
        # Shifting the inputs only redefines the biases. It removes the direction of greatest
        # curvature, and what is left of that decides how long a step is safe.
        weight = sample.balanced_weight() / 2
        X = X - weight @ X
        settings = Settings(
            lr=LR * 16 / (self.width * _top_variance(X, weight, rng)),
            c_lr=CLR,
            batch_size=BATCH,
            steps=self.steps,
            momentum=0.9,
            shuffle_seed=int(rng.integers(2**31)),
        )
        # Drawing rows by weight gives steadier steps than weighting their losses.
        size = BATCH * -(-len(sample) * 2 // BATCH)
        drawn = np.searchsorted(np.cumsum(weight), (np.arange(size) + 0.5) / size)
        y = np.where(sample.positive[drawn], 1, -1)
        W: Floats = train(start, X[drawn], y, settings, device=self.device).network.W
        return W * np.sqrt(weight @ X**2)


def _top_variance(X: Floats, weight: Floats, rng: np.random.Generator) -> float:
    """Estimate the largest eigenvalue of the inputs' covariance by power iteration; at least 1."""
    v = rng.standard_normal(X.shape[1])
    for _ in range(12):
        v = (weight * (X @ (v / np.linalg.norm(v)))) @ X
    return max(float(np.linalg.norm(v)), 1.0)


def rank_literals(vocabulary: Vocabulary, inputs: list[int], W: Floats) -> list[tuple[int, ...]]:
    """List each neuron's literals by the size of their weights; the sign picks one of a pair.

    Neighbouring thresholds on a column share their weight, so only the strongest is kept.
    """
    rankings = []
    for w in W[np.argsort(-np.abs(W).max(axis=1), kind="stable")]:
        chosen: dict[object, int] = {}
        for j in np.argsort(-np.abs(w), kind="stable").tolist():
            index = inputs[j] + int(w[j] < 0)
            literal = vocabulary.literals[index]
            chosen.setdefault(index if literal.op == "!=" else literal[:2], index)
            if len(chosen) == MAX_RANKED:
                break
        rankings.append(tuple(chosen.values()))
    return list(dict.fromkeys(rankings))
