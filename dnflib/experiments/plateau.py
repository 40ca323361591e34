"""How long the sigmoid plateau lasts, and how well the class shares can be read on it."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from dnflib.data.files import DataNotFoundError
from dnflib.data.images import Images, load_images
from dnflib.experiments.registry import Experiment, Point, grid


@functools.lru_cache(maxsize=1)
def images(dataset: str) -> Images:
    """Load an image set once for all the runs on it."""
    return load_images(dataset)


def missing_images(point: Point) -> str | None:
    """Say how to get the point's image set, if it is not on this computer."""
    try:
        images(point["dataset"])
    except DataNotFoundError as error:
        return f"dnflib.data.load_images({point['dataset']!r}) fails: {error}"
    return None


def _length(point: Point, seeds: Sequence[int], device: str) -> list[dict[str, Any]]:
    from dnflib.plateau import trace_training

    options = {name: point[name] for name in ("depth", "gain", "lr", "steps", "every")}
    results = []
    for seed in seeds:
        data = images(point["dataset"]).imbalanced(point["ratio"], point["minority"], seed)
        trace = trace_training(
            data.X, data.y, until_escape=True, seed=seed, device=device, **options
        )
        results.append({"escape": trace.escape, "loss": trace.loss[-1] / trace.prior_loss})
    return results


def _estimate(point: Point, seeds: Sequence[int], device: str) -> list[dict[str, Any]]:
    from dnflib.plateau import PlateauWarning, class_shares, estimate_prior

    results = []
    for seed in seeds:
        data = images(point["dataset"]).imbalanced(point["ratio"], point["minority"], seed)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", PlateauWarning)
            shares = estimate_prior(
                data.X, data.y, seed, depth=point["depth"], steps=point["steps"], device=device
            )
        error = np.abs(shares - class_shares(data.y)).sum()
        warned = any(warning.category is PlateauWarning for warning in caught)
        results.append({"error": error, "warned": warned})
    return results


def _lengths(dataset: str, deepest: dict[float, int], repetitions: int) -> list[dict[str, Any]]:
    """Each gain's depths up to its deepest; shallow networks leave soon, so are checked often."""
    common = {"dataset": dataset, "ratio": 10.0, "minority": 1, "lr": 0.5, "steps": 60_000}
    return [
        {
            **common,
            "gain": gain,
            "depth": depth,
            "every": 10 if depth <= 2 else 50,
            "repetitions": repetitions,
        }
        for gain, last in deepest.items()
        for depth in range(1, last + 1)
    ]


def _estimates(dataset: Any, minority: Any, **axes: Any) -> list[dict[str, Any]]:
    return grid(dataset=dataset, ratio=10.0, minority=minority, **axes)


EXPERIMENTS = (
    Experiment(
        name="plateau-length",
        summary="Steps until a sigmoid network leaves the plateau, by depth and weight scale.",
        run=_length,
        presets={
            "quick": _lengths("digits", {1.0: 2}, repetitions=2),
            "recorded": _lengths("mnist-5k", {1.0: 4, 2.0: 5, 4.0: 7}, repetitions=5),
        },
        seconds=lambda point: 0.2 * (6 / point["gain"]) ** (point["depth"] - 2),
        unavailable=missing_images,
        packages=("mlxtend",),
    ),
    Experiment(
        name="plateau-estimate",
        summary="The error of the class shares read off a sigmoid network, and its warnings.",
        run=_estimate,
        presets={
            "quick": _estimates("digits", 1, depth=[1, 6], steps=1000, repetitions=2),
            "recorded": _estimates(
                ["digits", "mnist-5k"], [1, 2], depth=6, steps=3000, repetitions=10
            ),
            "failures": _estimates(
                "mnist-5k",
                1,
                depth=[1, 2, 3, 4, 6],
                steps=[100, 300, 1000, 3000, 10_000],
                repetitions=3,
            )
            + _estimates("mnist-5k", 1, depth=4, steps=30_000, repetitions=3),
        },
        seconds=lambda point: 7e-5 * point["steps"] * (point["depth"] + 2),
        unavailable=missing_images,
        packages=("mlxtend",),
    ),
)
