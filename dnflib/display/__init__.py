"""The book's plot style, its weight picture and its slider."""

from dnflib.display.sliders import slider
from dnflib.display.style import COLORS, use_style
from dnflib.display.weights import weight_picture

__all__ = ["COLORS", "slider", "use_style", "weight_picture"]
