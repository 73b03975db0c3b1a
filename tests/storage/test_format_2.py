"""Files that release 0.2.0 stored, with its answers. Never rewrite them."""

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

NAMES = [
    "lab", "logs", "borrowing", "curves", "varying", "set_aside", "weights", "bounds", "exact",
    "dates", "zeros", "logged_curves",
]  # fmt: skip
KINDS = """model predictive basis columns scales scale identity logarithm completion committee
networks layout weight_posterior sample_posterior process kernel gaps remoteness misgivings noise
loudness diagnostics runs training options restart state"""


def labelled(model, rows):
    names = getattr(model, "feature_names_in_", None)
    return rows if names is None else pd.DataFrame(rows, columns=names).infer_objects()


def rows_of(model):
    rows = model.X_train_[:6]
    rows[:, 0] = [None if value is None else 1.3 * value for value in rows[:, 0]]
    return labelled(model, rows)


@pytest.mark.parametrize("name", NAMES)
def test_the_model_comes_back_whole(name, tmp_path):
    then = json.loads((FOLDER / f"version2_{name}.json").read_text("utf-8"))
    save(load(FOLDER / f"version2_{name}.npz"), tmp_path / "again.npz")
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


@pytest.mark.parametrize("name", NAMES)
def test_export(name):
    model = load(FOLDER / f"version2_{name}.npz")
    coded, rows = model._model.runs.X[:6], labelled(model, model.X_train_[:6])
    found = run_python(to_source(model, "python", name="net"), coded, None, None)
    assert_allclose(found, model.predict(rows).ravel(), rtol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_warm_start(name):
    then = json.loads((FOLDER / f"version2_{name}.json").read_text("utf-8"))
    model = load(FOLDER / f"version2_{name}.npz")
    X, y, curve = labelled(model, model.X_train_), model.y_train_, model.loss_curve_
    kept = ~model.outliers_ & ~np.isnan(y.reshape(len(y), -1)).any(axis=1)
    before = rmse(model.loo_predictions_[kept], y[kept])
    model.set_params(warm_start=True).fit(X, y, then.get("sample_weight"))
    assert model.loss_curve_[0] < np.sqrt(curve[0] * curve[-1])
    assert np.all(rmse(model.predict(X[kept]), y[kept]) <= 1.5 * before)


def test_the_files_hold_every_kind_of_record():
    headers = [np.load(FOLDER / f"version2_{name}.npz")["sklearn-brnn"].item() for name in NAMES]
    assert set(re.findall(r'"is": "(\w+)"', "".join(headers))) == set(KINDS.split())
