"""Files that releases 0.2.0 and 0.3.0 stored, with their answers. Never rewrite them."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_brnn import load, save
from sklearn_brnn.export import to_source

from ..export.runners import run_python
from ..helpers import rmse
from .test_stored_models import FOLDER, assert_same_attributes

FILES = {
    2: """lab logs borrowing curves varying set_aside weights bounds exact dates zeros
    logged_curves""",
    3: "lab logs borrowing curves varying exact groups slopes directions zeros",
}
NAMES = [f"version{version}_{name}" for version, own in FILES.items() for name in own.split()]
# Older models keep records of their own when they are saved again.
SAVED_AGAIN = {"version3_from_1": "version1_logs", "version3_from_2": "version2_logs"}
COMMON_KINDS = """model predictive basis columns scales scale identity logarithm completion
committee networks layout weight_posterior sample_posterior process kernel gaps remoteness
misgivings noise loudness diagnostics runs training options restart state"""
NEW_KINDS = {2: "", 3: "rowless_model median_predictive warping stationary anova trend"}


def labelled(model, rows):
    names = getattr(model, "feature_names_in_", None)
    return rows if names is None else pd.DataFrame(rows, columns=names).infer_objects()


def rows_of(model):
    rows = model.X_train_[:6]
    rows[:, 0] = [None if value is None else 1.3 * value for value in rows[:, 0]]
    return labelled(model, rows)


@pytest.mark.parametrize("name", NAMES)
def test_the_model_comes_back_whole(name, tmp_path):
    then = json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    save(load(FOLDER / f"{name}.npz"), tmp_path / "again.npz")
    model = load(tmp_path / "again.npz")
    rows, spread = rows_of(model), np.nanstd(model.y_train_, axis=0)
    mean, std = model.predict(rows, return_std=True)

    assert_allclose(mean, then["mean_and_std"][0], rtol=1e-4)
    # Rounding decides an error bar of a hundred-thousandth of the spread.
    for found, stored in [
        (std, then["mean_and_std"][1]),
        (model.predict_interval(rows), then["interval"]),
        (model.predict_interval(rows, 0.5, False), then["function_interval"]),
    ]:
        assert_allclose(found / spread, stored / spread, rtol=1e-4, atol=1e-5)
    assert_allclose(model.predict_gradient(rows), then["gradient"], rtol=1e-4)
    assert_same_attributes(model, then)
    assert str(model.bounds_) == then["bounds"]
    for parameter, value in then.get("parameters", {}).items():
        assert repr(model.get_params()[parameter]) == value


@pytest.mark.parametrize(("name", "origin"), SAVED_AGAIN.items())
def test_an_older_model_that_was_saved_again_comes_back_whole(name, origin):
    found, expected = (load(FOLDER / f"{each}.npz") for each in (name, origin))
    rows = labelled(found, np.transpose(expected.bounds_))
    for noise in (True, False):
        assert_allclose(*(each.predict_interval(rows, 0.9, noise) for each in (found, expected)))
    assert found.summary() == expected.summary()


@pytest.mark.parametrize("name", NAMES)
def test_export(name):
    model = load(FOLDER / f"{name}.npz")
    coded, rows = model._model.runs.X[:6], labelled(model, model.X_train_[:6])
    found = run_python(to_source(model, "python", name="net"), coded, None, None)
    assert_allclose(found, model.predict(rows).ravel(), rtol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_warm_start(name):
    then = json.loads((FOLDER / f"{name}.json").read_text("utf-8"))
    model = load(FOLDER / f"{name}.npz")
    X, y, curve = labelled(model, model.X_train_), model.y_train_, model.loss_curve_
    kept = ~model.outliers_ & ~np.isnan(y.reshape(len(y), -1)).any(axis=1)
    before = rmse(model.loo_predictions_[kept], y[kept])
    known = {key: then[key] for key in ("sample_weight", "groups", "gradients") if key in then}
    model.set_params(warm_start=True).fit(X, y, **known)
    assert model.loss_curve_[0] < np.sqrt(curve[0] * curve[-1])
    assert np.all(rmse(model.predict(X[kept]), y[kept]) <= 1.5 * before)


@pytest.mark.parametrize("version", FILES)
def test_the_files_hold_every_kind_of_record(version):
    headers = [np.load(path)["sklearn-brnn"].item() for path in FOLDER.glob(f"version{version}_*z")]
    assert {json.loads(header)["version"] for header in headers} == {version}
    kinds = set(re.findall(r'"is": "(\w+)"', "".join(headers)))
    assert kinds == {*COMMON_KINDS.split(), *NEW_KINDS[version].split()}
