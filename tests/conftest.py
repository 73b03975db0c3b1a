import sys

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def pytest_configure(config):
    # With Apple's Accelerate, numpy reports floating-point errors in products that have none.
    if sys.platform == "darwin":
        config.addinivalue_line("filterwarnings", "ignore:.*encountered in matmul:RuntimeWarning")
