"""When Algorithm 1 can read the formula off a trained convex network."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from dnflib.experiments import dnf_runs
from dnflib.experiments.dnf_runs import PAPER_PROTOCOL, REDUCED
from dnflib.experiments.registry import Experiment, Point, grid

# These fall between the sizes of sample-complexity, whose rows also say whether they recover.
SIZES = {
    "f1": [35, 70, 140, 280],
    "f2": [350, 700, 1500, 2800],
    "f3": [700, 1500, 2800, 5600],
    "f4": [2800, 5600, 7500, 11000],
    "f5": [4800, 5600, 6700, 11000],
}
SCALES = [1e-6, 1e-3, 1e-2, 1e-1, 1.0]
MAP_SIZES = [250, 500, 1000, 2000, 4000]
BIAS_SIZES = {"f1": [200], "f2": [2000], "f3": [4000]}

NARROW = REDUCED["small"]
# Both members of a pair must take the same number of steps, so neither stops early.
PAIRED = {"learn_c": [True, False], "stop_loss": None}

_experiment = partial(
    Experiment, run=dnf_runs.run, memory=dnf_runs.memory, seconds=dnf_runs.seconds
)


def _points(sizes: Mapping[str, list[int]], axes: Point, repetitions: int) -> list[dict[str, Any]]:
    return [
        point
        for target, m in sizes.items()
        for point in grid(target=target, m=m, **axes, repetitions=repetitions)
    ]


EXPERIMENTS = (
    _experiment(
        name="recovery",
        summary="Exact recovery by Algorithm 1 against sample size (chapter 6).",
        presets={
            "quick": _points({"f1": [35, 280]}, NARROW, 4),
            "recorded": _points(SIZES, NARROW, 20),
            "paper": _points(SIZES, PAPER_PROTOCOL, 100),
        },
    ),
    _experiment(
        name="recovery-map",
        summary="Exact recovery over initialization scale and sample size (chapter 6).",
        presets={
            "quick": _points({"f1": [50, 200]}, {"scale": [1e-6, 1.0], **NARROW}, 2),
            "recorded": _points({"f2": MAP_SIZES}, {"scale": SCALES, **NARROW}, 20),
            "paper": _points({"f2": MAP_SIZES}, {"scale": SCALES, **PAPER_PROTOCOL}, 100),
        },
    ),
    _experiment(
        name="output-bias",
        summary="A learned output bias against c = -1, from the same start (chapter 6).",
        presets={
            "quick": _points({"f1": [200]}, {**NARROW, **PAIRED}, 2),
            "recorded": _points(BIAS_SIZES, {**NARROW, **PAIRED}, 20),
            "paper": _points(BIAS_SIZES, {**PAPER_PROTOCOL, **PAIRED}, 100),
        },
    ),
)
