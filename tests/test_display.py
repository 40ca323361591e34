import ipywidgets
import matplotlib.pyplot as plt
import pytest
from bs4 import BeautifulSoup

from dnflib import DNF
from dnflib.display import slider, weight_picture


def draw(value):
    fig, ax = plt.subplots(figsize=(1, 1))
    ax.plot([0, len(str(value))])
    return fig


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr("IPython.display.display", lambda bundle, raw: bundles.append(bundle))
    return bundles


def test_the_widget_changes_its_picture(shown, monkeypatch):
    made = {}
    monkeypatch.setattr(
        ipywidgets.Widget, "_widget_construction_callback", lambda w: made.update({type(w): w})
    )
    before = plt.get_fignums()
    slider(draw, [1, 22, 333], start=-1)
    control, picture = made[ipywidgets.SelectionSlider], made[ipywidgets.Image]
    last = bytes(picture.value)
    control.index = 0
    assert bytes(picture.value) != last and plt.get_fignums() == before
    view = shown[0]["application/vnd.jupyter.widget-view+json"]
    assert view["model_id"] == made[ipywidgets.VBox].model_id


def test_labels_and_values_stay_text(shown):
    text = '"><script>$x</script>'
    slider(draw, [text], label=text)
    page = BeautifulSoup(shown[0]["text/html"], "html.parser")
    assert page.script is None
    assert page.span.text == page.output.text == page.img["data-value"] == text


def test_bad_sliders_are_refused():
    with pytest.raises(ValueError, match="0 slider values"):
        slider(draw, [])
    with pytest.raises(TypeError, match="must return a matplotlib Figure"):
        slider(lambda value: None, [1])


def test_the_weight_picture_clusters_rows_and_marks_terms():
    ax = plt.Figure().subplots()
    image = weight_picture(ax, [[1, 1, 0, 0], [0, 0, 1, 0], [0.9, 1, 0, 0]], DNF([[1, 2], [3]], 4))
    assert image.get_array()[1, 1] == 1
    assert [line.get_xdata()[0] for line in ax.lines] == [2.5, 3.5]
