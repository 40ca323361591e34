"""Gradient descent for one network, or for many at once, on any torch device.

Importing this package does not import torch; training does.
"""

from dnflib.training.devices import pick_device
from dnflib.training.loop import DivergenceError, Run, train, train_many
from dnflib.training.settings import PAPER, Settings

__all__ = ["PAPER", "DivergenceError", "Run", "Settings", "pick_device", "train", "train_many"]
