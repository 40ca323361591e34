import numpy as np
import pytest

from dnflib.data import load_images
from dnflib.plateau import class_shares, trace_training

DIGITS = load_images("digits").imbalanced()


def test_a_deep_network_waits_at_the_shares():
    trace = trace_training(DIGITS.X, DIGITS.y, depth=5, steps=650)
    assert trace.steps.tolist() == [0, 100, 200, 300, 400, 500, 600, 650]
    assert trace.escape is None and trace.spread.max() < 1e-3
    assert trace.loss[-1] == pytest.approx(trace.prior_loss, rel=0.005)
    np.testing.assert_allclose(trace.outputs[-4:].mean(axis=0), class_shares(DIGITS.y), atol=0.02)


def test_until_escape_stops_at_the_first_check_below_the_plateau():
    trace = trace_training(DIGITS.X, DIGITS.y, depth=1, steps=999, every=10, until_escape=True)
    assert trace.escape == trace.steps[-1] < 200
    assert trace.loss[-1] < 0.99 * trace.prior_loss <= trace.loss[:-1].min()


@pytest.mark.parametrize("bad", [{"depth": -1}, {"every": 0}, {"gain": 0}, {"steps": 2.5}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        trace_training(DIGITS.X, DIGITS.y, **{"depth": 1, "steps": 1, **bad})
