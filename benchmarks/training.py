"""dnflib's trainer against ``nn.Linear`` with autograd and ``optim.SGD``, in one process.

Both sides train the convex network on batches of 32, with the same threads. They are timed in
alternating rounds, and each is credited with its best round. Our side is timed through the public
``train_many``, with its input checks and set-up; the other side's set-up is left out.
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from dnflib import DNF, Network
from dnflib.training import Settings, pick_device, train_many

BATCH, ROWS, STACK = 32, 640, 64
Work = tuple[Callable[[], object], int]  # something to time, and how many units it holds


def data(dim: int) -> tuple[np.ndarray, np.ndarray]:
    return DNF.read_once([3, 3, 3], dim).sample(ROWS)


def ours(runs: int, dim: int, width: int, steps: int, device: torch.device) -> Work:
    starts = [Network.convex(dim, width, seed=seed) for seed in range(runs)]
    X, y = data(dim)
    settings = Settings(batch_size=BATCH, steps=steps, shuffle_seed=None)
    return lambda: train_many(starts, X, y, settings, device=device), runs * steps


def autograd(dim: int, width: int, steps: int, device: torch.device) -> Work:
    X, y = (torch.tensor(a, dtype=torch.float32, device=device) for a in data(dim))
    batches = list(zip(X.split(BATCH), y.split(BATCH)))
    layer = torch.nn.Linear(dim, width, device=device)
    torch.nn.init.normal_(layer.weight, std=1e-6)
    torch.nn.init.zeros_(layer.bias)
    c = torch.zeros((), device=device, requires_grad=True)
    optimizer = torch.optim.SGD([*layer.parameters(), c], lr=1e-3)

    def run() -> None:
        for step in range(steps):
            inputs, labels = batches[step % len(batches)]
            optimizer.zero_grad()
            outputs = layer(inputs).relu().sum(dim=1) + c
            torch.nn.functional.softplus(-labels * outputs).mean().backward()
            optimizer.step()

    return run, steps


def product(device: torch.device) -> Work:
    n = 2048 if device.type == "cpu" else 8192
    A, out = torch.randn(n, n, device=device), torch.empty(n, n, device=device)
    return lambda: torch.mm(A, A, out=out), 2 * n**3


def seconds_per_unit(work: dict[Any, Work], rounds: int, device: torch.device) -> dict[Any, float]:
    best = dict.fromkeys(work, float("inf"))
    for _ in range(rounds):
        for name, (run, units) in work.items():
            start = time.perf_counter()
            run()
            if device.type == "cuda":
                torch.cuda.synchronize(device)
            best[name] = min(best[name], (time.perf_counter() - start) / units)
    return best


def ratios(device: torch.device) -> dict[str, Any]:
    work = {
        "single": ours(1, 100, 2000, 1500, device),
        "single_autograd": autograd(100, 2000, 600, device),
        "sweep": ours(STACK, 25, 128, 1500, device),
        "sweep_autograd": autograd(25, 128, 1000, device),
        "flop": product(device),
    }
    best = seconds_per_unit(work, 5, device)
    flop = best.pop("flop")
    return {
        "single_speedup": round(best["single_autograd"] / best["single"], 2),
        "sweep_speedup": round(best["sweep_autograd"] / best["sweep"], 1),
        # Two products of batch x (dim + 1) x width multiply-adds; nothing else is counted.
        "peak_fraction": round(4 * BATCH * 101 * 2000 * flop / best["single"], 2),
        "microseconds_per_step": {name: round(t * 1e6, 1) for name, t in best.items()},
        "peak_gflops": round(1e-9 / flop),
    }


def scaling(device: torch.device) -> dict[str, Any]:
    """Time as one size grows, relative to the usual size. Linear growth gives the factor itself."""
    usual = {"runs": (STACK, 25, 128), "width": (1, 100, 2000), "dim": (1, 100, 2000)}
    found = {}
    for name, (runs, dim, width) in usual.items():
        sizes = {"runs": runs, "dim": dim, "width": width}
        work = {
            factor: (ours(**{**sizes, name: sizes[name] * factor}, steps=500, device=device)[0], 1)
            for factor in (1, 2, 5, 10)
        }
        best = seconds_per_unit(work, 3, device)
        found[name] = {f"x{factor}": round(t / best[1], 1) for factor, t in best.items()}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--scaling", action="store_true", help="time growing sizes instead")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    given = parser.parse_args()
    try:
        device = pick_device(given.device)
    except ValueError as error:
        parser.error(str(error))
    torch.set_num_threads(given.threads)
    found = (scaling if given.scaling else ratios)(device)
    found |= {"device": str(device), "threads": given.threads, "torch": torch.__version__}
    print(json.dumps(found) if given.json else "\n".join(f"{k}: {v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
