"""Settings shared by the unit tests, the doctests and nbval."""

import os

import pytest
from hypothesis import settings

settings.register_profile("book", derandomize=True, deadline=None, database=None)
settings.load_profile("book")

# Stored outputs come from the CPU. `make test-gpu` overrides this.
os.environ.setdefault("DNFLIB_DEVICE", "cpu")


def pytest_collectstart(collector):
    # Slider frames and progress bars differ from run to run. All printed text is compared.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", "stderr")


@pytest.fixture(autouse=True, scope="session")
def _draw_off_screen():
    import matplotlib

    matplotlib.use("agg")
