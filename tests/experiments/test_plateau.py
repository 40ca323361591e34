import pytest

from dnflib.experiments import load_recorded, run_sweep


def test_recorded_plateau_lengths_can_be_repeated():
    live = run_sweep("plateau-length", "recorded", only={"gain": 2, "depth": [2, 3]}, repetitions=1)
    both = live.merge(load_recorded("plateau-length"), on=["gain", "depth", "seed"])
    assert len(both) == 2
    assert both["escape_x"].tolist() == pytest.approx(both["escape_y"].tolist(), rel=0.15)


def test_recorded_estimates_can_be_repeated():
    only = {"depth": [1, 6], "steps": 300}
    live = run_sweep("plateau-estimate", "failures", only=only, repetitions=1)
    both = live.merge(load_recorded("plateau-estimate", "failures"), on=["depth", "steps", "seed"])
    assert len(both) == 2 and both["warned_x"].equals(both["warned_y"])
    assert both["error_x"].tolist() == pytest.approx(both["error_y"].tolist(), rel=0.02)


def test_the_default_estimate_met_its_target_in_every_recorded_run():
    runs = load_recorded("plateau-estimate")
    assert set(runs["dataset"]) == {"digits", "mnist-5k"} and len(runs) == 40
    assert runs["error"].max() < 0.02 and not runs["warned"].any()
