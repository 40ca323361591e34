"""One look for every figure."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import matplotlib.pyplot as plt

COLORS: Mapping[str, str] = MappingProxyType(
    {
        "blue": "#0072B2",
        "red": "#D55E00",
        "green": "#009E73",
        "orange": "#E69F00",
        "purple": "#CC79A7",
        "sky": "#56B4E9",
        "black": "#000000",
        "grey": "#808080",
    }
)


def use_style() -> None:
    """Make matplotlib draw in the book's style from now on.

    Examples
    --------
    >>> with plt.rc_context():
    ...     use_style()
    ...     plt.rcParams["axes.spines.top"]
    False
    """
    # A notebook's backend applies its own sizes when it starts, so start it first.
    plt.get_backend()
    plt.style.use(Path(__file__).with_name("book.mplstyle"))
    plt.rcParams["axes.prop_cycle"] = plt.cycler(color=list(COLORS.values()))
