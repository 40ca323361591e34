"""A weight matrix as a picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from dnflib.formula import DNF
from dnflib.readout import cluster_order


def weight_picture(
    ax: Axes,
    W: ArrayLike,
    formula: DNF | None = None,
    *,
    order: ArrayLike | None = None,
    colorbar: bool = False,
) -> AxesImage:
    """Draw one row per neuron and one column per variable; red is positive and blue negative.

    The darkest colour is the largest absolute weight in this picture.

    Parameters
    ----------
    ax
        Where to draw.
    W
        The weights, of shape ``(width, dim)``.
    formula
        If given, thin lines mark the columns at which its terms begin and end.
    order
        The order of the rows; by default, that of :func:`dnflib.readout.cluster_order`.
    colorbar
        Whether to add a scale.

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> weight_picture(Figure().subplots(), [[2, 0], [0, -1]]).get_clim()
    (-2.0, 2.0)
    """
    W = np.asarray(W, dtype=float)
    rows = W[cluster_order(W) if order is None else np.asarray(order)]
    limit = float(np.abs(W).max()) or 1.0
    image = ax.imshow(
        rows,
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        interpolation="nearest",
        extent=(0.5, W.shape[1] + 0.5, len(rows) + 0.5, 0.5),
    )
    if formula is not None:
        membership = formula.term_matrix() != 0
        for edge in np.flatnonzero((membership[:, 1:] != membership[:, :-1]).any(axis=0)):
            ax.axvline(edge + 1.5, color="0.35", linewidth=0.6)
    ax.set(xlabel="variable", ylabel="neuron")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.spines[:].set_visible(True)
    if colorbar:
        ax.figure.colorbar(image, ax=ax, label="weight")
    return image
