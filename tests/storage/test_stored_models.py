"""Files from earlier releases, with the answers that those releases gave.

Never rewrite the files: they stand for the models that users have stored.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_brnn import load, save
from sklearn_brnn.design import recommend, suggest
from sklearn_brnn.export import to_source
from sklearn_brnn.inspection import infer_inputs
from sklearn_brnn.plotting import LeaveOneOutDisplay

from ..export.runners import run_python
from ..helpers import rmse, truth

FOLDER = Path(__file__).parents[1] / "data"
NAMES = ["logs", "constant", "outliers", "two_layers", "student", "paper", "defaults"]


@pytest.fixture(params=NAMES)
def name(request):
    return f"version1_{request.param}"


@pytest.fixture
def then(name):
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


@pytest.fixture(params=["as stored", "saved again"])
def model(request, name, tmp_path):
    model = load(FOLDER / f"{name}.npz")
    if request.param == "as stored":
        return model
    save(model, tmp_path / "again.npz")
    return load(tmp_path / "again.npz")


def test_answers(model, then):
    rows = then["rows"]
    assert_allclose(model.predict(rows, return_std=True), then["mean_and_std"], rtol=1e-6)
    assert_allclose(model.predict_interval(rows), then["interval"], rtol=1e-6)
    assert_allclose(model.predict_interval(rows, 0.5, False), then["function_interval"], rtol=1e-6)
    assert_allclose(model.predict_gradient(rows), then["gradient"], rtol=1e-7, atol=1e-14)


def assert_same_attributes(model, then):
    for attribute, value in then["attributes"].items():
        assert_allclose(getattr(model, attribute), value, rtol=1e-12, err_msg=attribute)
    stored = then["coefs"] + then["intercepts"]
    for found, expected in zip(model.coefs_ + model.intercepts_, stored, strict=True):
        assert_allclose(found, expected, rtol=1e-10)
    assert (model.restarts_, model.stop_reason_) == (then["restarts"], then["stop_reason"])
    assert set(then["summary"].split()) <= set(model.summary().split())


def test_attributes(model, then):
    assert_same_attributes(model, then)


def test_export(model, then):
    found = run_python(to_source(model, "python", name="net"), np.array(then["rows"]), None, None)
    assert_allclose(found, np.ravel(then["mean_and_std"][0]), rtol=1e-9)


def test_warm_start_goes_on_from_the_stored_weights(name, then):
    model, kept = load(FOLDER / f"{name}.npz"), ~np.array(then["attributes"]["outliers_"])
    X, y = np.array(then["X"]), np.array(then["y"])
    before, curve = rmse(model.predict(X[kept]), y[kept]), model.loss_curve_
    model.set_params(warm_start=True, kernel=False).fit(X, y, then["sample_weight"])
    assert model.loss_curve_[0] < np.sqrt(curve[0] * curve[-1])
    assert np.all(rmse(model.predict(X[kept]), y[kept]) <= 3 * before)


def test_processes_join_a_warm_start_and_bring_it_closer_to_the_truth():
    then = json.loads((FOLDER / "version1_defaults.json").read_text("utf-8"))
    model, X = load(FOLDER / "version1_defaults.npz"), np.array(then["X"])
    before, curve = rmse(model.predict(X), truth(X)), model.loss_curve_
    model.set_params(warm_start=True).fit(X, then["y"])
    assert model.kernel_share_ > 0
    assert model.loss_curve_[0] < np.sqrt(curve[0] * curve[-1])
    assert rmse(model.predict(X), truth(X)) < before


def test_a_missing_input_gets_the_average_over_its_range():
    model = load(FOLDER / "version1_two_layers.npz")
    mean, std = model.predict([[np.nan, 0.4]], return_std=True)
    assert_allclose([mean[0], std[0]], [0.2, 0.77], atol=0.1)


@pytest.mark.parametrize("file", ["version1", "version1_sample_space"])
def test_names_and_parameters(file):
    model = load(FOLDER / f"{file}.npz")
    then = json.loads((FOLDER / f"{file}.json").read_text("utf-8"))
    rows = pd.DataFrame(then["rows"])
    assert_allclose(model.predict(rows, return_std=True), then["mean_and_std"], rtol=1e-7)
    assert_allclose(model.predict_interval(rows), then["interval"], rtol=1e-7)
    assert_allclose(model.noise_std_, then["noise_std"])
    assert model.restarts_ == then["restarts"]
    assert then["parameters"].items() <= model.get_params().items()
    assert "deflection" in model.summary()


def test_a_format_1_model_supports_decisions():
    model = load(FOLDER / "version1_two_layers.npz")
    then = json.loads((FOLDER / "version1_two_layers.json").read_text("utf-8"))
    draws = model.sample_y(then["rows"], 10_000)
    assert_allclose(
        np.quantile(draws, [0.25, 0.75], axis=1), then["function_interval"], rtol=0.1, atol=0.01
    )
    assert model.in_domain([[0, 0], [0, 1.1]]).tolist() == [True, False]
    best = suggest(model, [(-1, 1)] * 2, 2, goal="maximize", pending=then["X"], random_state=0)
    assert_allclose(best[0], [np.pi / 4, 1], atol=0.15)
    best = recommend(model, [(-1, 1)] * 2, goal="maximize", random_state=0)
    assert_allclose(best.X, [[np.pi / 4, 1]], atol=0.15)
    draws = infer_inputs(model, best.mean, [(-1, 1)] * 2, random_state=0)
    assert_allclose(np.median(draws, axis=0), best.X[0], atol=0.15)
    display = LeaveOneOutDisplay.from_estimator(model, then["X"], then["y"])
    assert np.mean((display.lower < then["y"]) & (then["y"] < display.upper)) > 0.85
    with pytest.raises(ValueError, match="without its training rows"):
        LeaveOneOutDisplay.from_estimator(model)
