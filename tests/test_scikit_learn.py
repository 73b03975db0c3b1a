"""The regressor inside scikit-learn's own tools."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, OneHotEncoder
from threadpoolctl import threadpool_info

from .helpers import default, error_on_wave, plain, wave

X, y = wave(80)


@pytest.mark.parametrize("scaler", [MinMaxScaler, MaxAbsScaler])
def test_pipeline_gives_error_bars(scaler):
    pipeline, alone = make_pipeline(scaler(), default()).fit(X, y), default().fit(X, y)
    assert_allclose(pipeline.predict(X, return_std=True), alone.predict(X, True), atol=1e-6)
    interval = pipeline[-1].predict_interval(pipeline[:-1].transform(X))
    assert_allclose(interval, alone.predict_interval(X), atol=1e-6)


def test_transformed_target():
    model = TransformedTargetRegressor(default(scaling=None), transformer=MinMaxScaler())
    assert error_on_wave(model.fit(X, y)) < 0.04


@pytest.mark.parametrize("threshold", [0, 1])
def test_one_hot_columns(threshold):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "alloy": np.tile(list("pqrs"), 20)})
    targets = y + np.tile([0, 2, -1, 1], 20)
    steps = [("alloy", OneHotEncoder(), ["alloy"])]
    columns = ColumnTransformer(steps, remainder="passthrough", sparse_threshold=threshold)
    pipeline = make_pipeline(columns, default()).fit(frame[:60], targets[:60])
    assert sparse.issparse(columns.transform(frame)) == bool(threshold)
    assert pipeline.score(frame[60:], targets[60:]) > 0.99


def test_grid_search_with_jobs_at_both_levels():
    def search(n_jobs):
        grid = {"hidden_layer_sizes": [1, (4,), (3, 2)]}
        return GridSearchCV(plain(n_jobs=n_jobs), grid, cv=2, n_jobs=n_jobs).fit(X, y)

    nested, serial = search(2), search(None)
    assert_array_equal(nested.cv_results_["mean_test_score"], serial.cv_results_["mean_test_score"])
    assert nested.best_params_["hidden_layer_sizes"] != 1


def test_cross_validation():
    assert cross_val_score(default(), X, y, cv=3).min() > 0.98


def test_partial_dependence_recovers_a_slope():
    result = partial_dependence(default().fit(X, y), X, [1], grid_resolution=5)
    slope = np.polyfit(result["grid_values"][0], result["average"][0], 1)[0]
    assert slope == pytest.approx(0.5, abs=0.03)


def test_clone_and_pickle():
    model = default().fit(X, y)
    for twin in (clone(model).fit(X, y), pickle.loads(pickle.dumps(model))):
        assert_array_equal(twin.predict(X, True), model.predict(X, True))


@pytest.mark.parametrize(
    "selector", [SelectFromModel(default()), RFE(default(), n_features_to_select=2)]
)
def test_feature_selection(selector):
    assert selector.fit(*wave(80, n_inputs=5)).get_support(indices=True).tolist() == [0, 1]


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate cannot be limited")
def test_threadpoolctl_finds_the_blas():
    """Releases before 3.5 miss the one in current wheels, and then limit nothing."""
    assert "blas" in [each["user_api"] for each in threadpool_info()]
