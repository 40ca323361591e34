"""A slider that works in a running notebook and on a static page."""

import base64
import io
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from string import Template
from typing import TypeVar

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from PIL import Image

Value = TypeVar("Value")


def slider(
    draw: Callable[[Value], Figure], values: Iterable[Value], label: str = "", start: int = 0
) -> None:
    """Show the figure ``draw(value)`` under a slider over ``values``.

    Every frame is drawn once, up front. The one output holds both an ipywidget, which a running
    notebook shows, and self-contained HTML, which a page with no kernel shows.

    Parameters
    ----------
    draw
        Makes the figure for one value, and returns it without showing it.
    values
        The slider's positions. Each is stored as an image, so keep to about ten.
    label
        Plain text beside the slider.
    start
        The index of the value shown first.

    Examples
    --------
    >>> def power(p):
    ...     fig, ax = plt.subplots()
    ...     ax.plot([x**p for x in range(5)])
    ...     return fig
    >>> slider(power, [1, 2], label="exponent")  # doctest: +ELLIPSIS
    {...'text/plain': '<slider over exponent: 2 frames>'...}
    """
    import ipywidgets
    from IPython.display import display

    values = list(values)
    if not -len(values) <= start < len(values):
        raise ValueError(f"start={start} is not an index into {len(values)} slider values")
    start %= len(values)
    names = [f"{value:g}" if isinstance(value, float) else str(value) for value in values]
    frames = [_png(draw(value)) for value in values]

    control = ipywidgets.SelectionSlider(options=list(zip(names, frames)), index=start)
    picture = ipywidgets.Image(value=frames[start], format="png", layout={"max_width": "100%"})
    control.observe(lambda change: setattr(picture, "value", change["new"]), names="value")
    row = ipywidgets.HBox([ipywidgets.Label(label), control])
    widget = ipywidgets.VBox([row, ipywidgets.Box([picture])])

    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    bundle = {
        "text/plain": f"<slider over {label}: {len(frames)} frames>",
        "text/html": _html(frames, names, label, start),
        "application/vnd.jupyter.widget-view+json": view,
    }
    display(bundle, raw=True)


def _png(figure: Figure) -> bytes:
    """Render and close a figure. A 256-colour palette makes the file about a third the size."""
    if not isinstance(figure, Figure):
        raise TypeError(f"draw must return a matplotlib Figure, got {type(figure).__name__}")
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png")
    plt.close(figure)
    image = Image.open(full).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(small, "png")
    return small.getvalue()


def _html(frames: list[bytes], names: list[str], label: str, start: int) -> str:
    images = [
        f'<img alt="{escape(label)}: {escape(name)}" data-value="{escape(name)}" '
        f'style="max-width:100%;display:{"block" if i == start else "none"}" '
        f'src="data:image/png;base64,{base64.b64encode(frame).decode()}">'
        for i, (name, frame) in enumerate(zip(names, frames))
    ]
    template = Template(Path(__file__).with_name("slider.html").read_text(encoding="utf-8"))
    return template.substitute(
        label=escape(label),
        last=len(frames) - 1,
        start=start,
        value=escape(names[start]),
        frames="\n".join(images),
    )
