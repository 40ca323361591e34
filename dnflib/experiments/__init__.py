"""Named experiments, the engine that runs them, and their recorded results.

Importing this package, or reading a result file, does not import torch.
"""

from dnflib.experiments.engine import run_sweep
from dnflib.experiments.registry import Experiment, grid, list_experiments
from dnflib.experiments.results import load_recorded, read_results

__all__ = [
    "Experiment",
    "grid",
    "list_experiments",
    "load_recorded",
    "read_results",
    "run_sweep",
]
