import numpy as np
import pytest

from dnflib.experiments import load_recorded, run_sweep
from dnflib.experiments.federated import METHODS, PROTOCOL

SMALL = {"rounds": 10, "clients": 5, "estimator_steps": 300}


@pytest.mark.parametrize(
    ("final", "tuning"), [("recorded", "tuning"), ("fashion", "fashion-tuning")]
)
def test_every_method_got_the_same_trials_and_ran_at_its_best_rate(final, tuning):
    runs, trials = load_recorded("federated", final), load_recorded("federated", tuning)
    assert set(trials["split"]) == {"validation"} and set(runs["split"]) == {"test"}
    assert set(runs["method"]) == set(METHODS) and not runs["diverged"].any()
    grids = {tuple(zip(t["lr"], t["seed"])) for _, t in trials.groupby(["minority", "method"])}
    assert len(grids) == 1
    scores = trials.fillna({"accuracy": 0}).pivot_table("accuracy", ["minority", "method"], "lr")
    for key, own in runs.groupby(["minority", "method"]):
        assert set(own["lr"]) == {scores.loc[key].idxmax()}
        assert own["seed"].tolist() == list(range(10))


def test_a_recorded_run_can_be_repeated():
    only = {"minority": 2, "method": "estimated"}
    live = run_sweep("federated", "recorded", only=only, repetitions=1).iloc[0]
    kept = load_recorded("federated").query("minority == 2 and method == 'estimated'").iloc[0]
    assert live["prior_error"] == pytest.approx(kept["prior_error"], abs=1e-3)
    # Rounding differences between processors grow through 100 rounds of a ReLU network.
    assert live["accuracy"] == pytest.approx(kept["accuracy"], abs=0.01)
    assert live["minority_accuracy"] == pytest.approx(kept["minority_accuracy"], abs=0.03)


def test_the_seven_methods_differ_and_the_corrections_help_the_minority():
    runs = run_sweep("federated", settings=SMALL).set_index("method")
    assert len({tuple(curve) for curve in runs["accuracy_curve"]}) == len(METHODS)
    rare = runs["minority_accuracy"]
    assert rare[["estimated", "true", "adjusted"]].min() > rare["fedavg"] + 0.1
    assert runs["prior_error"].dropna().index.tolist() == ["adjusted", "estimated"]


def test_a_diverged_run_is_recorded_as_such():
    runs = run_sweep("federated", only={"method": "fedavg"}, settings={**SMALL, "lr": 1e15})
    assert runs["diverged"].tolist() == [True] and "accuracy" not in runs


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"method": "ratio"}, "no method 'ratio'"), ({"split": "x"}, "split must be")],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        run_sweep("federated", settings=settings)


def test_absent_images_are_not_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("DNFLIB_DATA", str(tmp_path))
    monkeypatch.setenv("DNFLIB_CACHE", str(tmp_path))
    monkeypatch.setenv("DNFLIB_MIRROR", tmp_path.as_uri())
    with pytest.raises(ValueError, match=r"load_images\('cifar-10'\) fails.*download=True"):
        run_sweep("federated", "paper")
    assert not list(tmp_path.iterdir())


def test_the_protocol_has_the_papers_settings():
    runs = load_recorded("federated")
    assert np.unique(runs[["ratio", "fraction"]], axis=0).tolist() == [[10, 0.3]]
    assert sorted(set(runs["minority"])) == PROTOCOL["minority"] == [1, 2]
