"""Refusals name their cause, and leave an earlier model usable."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_brnn._network.forms import within_limit
from sklearn_brnn._network.layers import Network
from sklearn_brnn._network.sizing import auto_size
from sklearn_brnn.datasets import load_peeling
from sklearn_brnn.plotting import TrainingDisplay

from .helpers import default, plain, quick, wave

X, y = wave(30)
FRAME = pd.DataFrame(X, columns=["a", "b"])
WIDER = np.column_stack([X, y])


def with_first(array, value):
    array = array.copy()
    array.flat[0] = value
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FRAME.assign(b=np.r_[0, 0, np.inf, y[3:]]), y), "infinity: column 'b' has inf in row 2"),
        ((sparse.csr_array(with_first(WIDER, -np.inf)), y), "column 'x0' has -inf in row 0"),
        ((WIDER, with_first(y, np.inf)), "y contains infinity: column 'y' has inf in row 0"),
        ((WIDER, pd.DataFrame({"p": y, "q": np.nan})), "Column 'q' of y has no observed cell"),
        ((FRAME.assign(c=["<0.01", *map(str, y[1:])]), y), "Column 'c' .* '<0.01' in row 0"),
        ((FRAME.assign(c=["1,5", "2,5", "3"] * 10), y), "Column 'c' .* '1,5' in row 0"),
        ((FRAME.assign(c=[f"run {i}" for i in range(30)]), y), "Column 'c' .* nearly every row"),
        ((FRAME.assign(c=[[1, 2]] * 30), y), r"Column 'c' .* list: \[1, 2\] in row 0"),
        ((FRAME.assign(c=pd.interval_range(0, 30)), y), "Column 'c' .* Interval"),
        ((FRAME.assign(c=[1.5, *pd.date_range("2024", periods=29)]), y), "Column 'c' .* row 1"),
        ((FRAME.assign(c=y + 1j), y), "Column 'c' .* complex"),
        ((FRAME.to_dict("list"), y), "dict is not a table"),
        ((WIDER, ["high"] * 30), "of y holds text"),
        ((WIDER, y, with_first(np.ones(30), -1)), "Negative values in sample_weight"),
        ((WIDER, y, np.zeros(30)), "all zero"),
        ((WIDER, y, np.ones(3)), "sample_weight has shape"),
        ((WIDER.T, y), "transpose"),
        ((WIDER.T, y[None]), "transpose"),
        ((X[:, :1].T, y[None]), "transpose"),
        ((X.T, X.T), "transpose"),
        ((WIDER, y[:-1]), "inconsistent numbers of samples"),
    ],
)
def test_bad_data(arguments, message):
    model = plain().fit(FRAME, y)
    before = model.predict(FRAME)
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)
    assert_array_equal(model.predict(FRAME), before)


@pytest.mark.parametrize("name", default().get_params())
@pytest.mark.parametrize("value", ["wrong", -0.5, [-0.5]])
def test_bad_parameter(name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        default(**{name: value}).fit(X, y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target_bounds": (0, None)}, "outside target_bounds: column 'y' has -0.[0-9]+ in row 1"),
        ({"target_bounds": (1, 0)}, "'target_bounds' parameter"),
        ({"target_bounds": [(0, 1), None]}, "target_bounds has 2 entries, but y has 1"),
        ({"noise_std": [0.1, 0.2]}, "noise_std has 2 entries, but y has 1"),
        ({"categorical_features": ["c"]}, "'c', which is no column"),
        ({"categorical_features": [2]}, "2, which is no column"),
        ({"categorical_features": [True]}, "mask of 1 entries"),
    ],
)
def test_parameters_that_do_not_suit_the_table(settings, message):
    model = plain().fit(FRAME, y)
    before = model.predict(FRAME)
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(FRAME, np.r_[1, -0.5, y[2:]])
    assert_array_equal(model.predict(FRAME), before)


def test_a_kernel_on_a_long_table_is_refused():
    with pytest.raises(ValueError, match="kernel=True would hold"):
        default(kernel=True).fit(*wave(7000))


def test_a_kernel_on_a_long_table_is_not_blamed_on_a_category():
    inputs, targets = wave(7000)
    with pytest.raises(ValueError, match=r"kernel=True would hold.*kernel='auto'\.$"):
        default(kernel=True).fit(pd.DataFrame({"a": inputs[:, 0], "on": inputs[:, 1] > 0}), targets)


def test_bad_prediction_arguments():
    model = plain().fit(FRAME, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(FRAME[["b", "a"]])
    with pytest.raises(ValueError, match="missing:\n- b"):
        model.predict_gradient(FRAME[["a"]])
    for row in ({"a": 0, "b": 1}, [{"a": 0, "b": 1}]):
        with pytest.raises(ValueError, match="dict is not a table"):
            model.predict(row)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(FRAME, 95)
    with pytest.raises(ValueError, match="X has 3 features"):
        quick().fit(X, y).predict(WIDER)


@pytest.mark.parametrize(
    ("inputs", "hidden"),
    [
        (wave(20_000)[0], (200, 200)),
        (sparse.identity(20_000, format="csr"), "auto"),
        (pd.DataFrame({"lot": [f"lot {row % 7000}" for row in range(20_000)]}), "auto"),
    ],
)
def test_a_size_past_the_limit_is_refused_before_it_allocates(inputs, hidden):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"GiB.*hidden_layer_sizes"):
            default(hidden_layer_sizes=hidden).fit(inputs, np.arange(20_000))
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("signal_to_noise", [1, 1e6])
@pytest.mark.parametrize("n_outputs", [1, 30, 1000])
@pytest.mark.parametrize("n_inputs", [1, 50, 3000])
@pytest.mark.parametrize("n_rows", [2, 300, 5999, 10**6])
def test_auto_stays_within_the_limit(n_rows, n_inputs, n_outputs, signal_to_noise):
    hidden = auto_size(n_rows, n_inputs, n_outputs, signal_to_noise)
    assert within_limit(Network((n_inputs, *hidden, n_outputs), "tanh"), n_rows)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    model = quick().fit(X, y)
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"pip install .*\[plot\]"):
        TrainingDisplay.from_estimator(model)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match=r"pip install .*\[pandas\]"):
        load_peeling(as_frame=True)


def test_importing_needs_no_extra():
    script = (
        "import sys; sys.modules.update(matplotlib=None, pandas=None, distributed=None)\n"
        "import sklearn_brnn.plotting, sklearn_brnn.export, sklearn_brnn.datasets"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
