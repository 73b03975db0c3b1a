import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

from sklearn_brnn import HiddenSizeSearch
from sklearn_brnn._search import on_broad_minimum

from .helpers import plain, wave

X, y = wave()
CRITERIA = pytest.mark.parametrize("criterion", ["evidence", "mse"])


@CRITERIA
@pytest.mark.parametrize("noise", [0, 0.1])
def test_linear_data_needs_a_small_size(criterion, noise):
    targets = X @ [2, -1] + noise * np.random.default_rng(1).standard_normal(len(X))
    search = HiddenSizeSearch(plain(tol=1e-3), sizes=[1, 2, 4, 8], criterion=criterion)
    assert search.fit(X, targets).best_size_ <= 2


@CRITERIA
def test_a_wavy_curve_needs_more(criterion):
    x = np.linspace(0, 12, 60)
    search = HiddenSizeSearch(plain(), sizes=[8, 1, 2, 5], criterion=criterion)
    assert search.fit(x[:, None], np.sin(x) + 0.05 * X[:, 0]).best_size_ >= 5


def test_the_broad_minimum_ignores_a_slow_decline():
    assert on_broad_minimum(np.array([150, 3, 0.2, 0.004, 0.003, 0.002, 0.003]), 0).argmax() == 3


def test_results_and_methods_are_the_best_estimators():
    search = HiddenSizeSearch(plain()).fit(X, y)
    results, alone = (
        pd.DataFrame(search.results_).set_index("size"),
        plain(hidden_layer_sizes=search.best_size_).fit(X, y),
    )
    assert results.index.tolist() == list(range(1, 17))
    assert results["log_evidence"][search.best_size_] == alone.log_evidence_
    assert results["mse_min"][search.best_size_] == min(each["mse"] for each in alone.restarts_)
    assert_array_equal(search.predict(X, return_std=True), alone.predict(X, return_std=True))
    assert_array_equal(
        search.predict_interval(X, 0.5, False), alone.predict_interval(X, 0.5, False)
    )
    assert_array_equal(search.predict_gradient(X), alone.predict_gradient(X))
    assert search.summary() == alone.summary()


@pytest.mark.parametrize(
    ("name", "value"), [("estimator", Ridge()), ("sizes", []), ("sizes", [0]), ("criterion", "r2")]
)
def test_bad_parameter(name, value):
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        HiddenSizeSearch(plain()).set_params(**{name: value}).fit(X, y)


def test_weights_are_routed_to_fit_and_score():
    weights = np.linspace(0.1, 2, len(y))
    expected = HiddenSizeSearch(plain(), sizes=[2]).fit(X[30:], y[30:], weights[30:])
    with config_context(enable_metadata_routing=True):
        model = plain().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        search = HiddenSizeSearch(model, sizes=[2])
        result = cross_validate(search, X, y, cv=2, params={"sample_weight": weights})
    assert result["test_score"][0] == expected.score(X[:30], y[:30], weights[:30])


@pytest.mark.parametrize("flag", ["return_std", "return_cov"])
def test_error_bars_are_routed_through_a_pipeline(flag):
    with config_context(enable_metadata_routing=True):
        for model in (plain(), plain().set_predict_request(**{flag: True})):
            pipeline = make_pipeline(HiddenSizeSearch(model, sizes=[2])).fit(X, y)
            expected = pipeline[-1].best_estimator_.predict(X, **{flag: True})
            assert_array_equal(pipeline.predict(X, **{flag: True})[1], expected[1])


@pytest.mark.skipif(sklearn.__version__.startswith("1.6."), reason="1.7 began to pass them on")
def test_warning_filters_reach_the_workers():
    """The tests turn this warning into an error."""
    with pytest.raises(ConvergenceWarning):
        HiddenSizeSearch(plain(max_iter=3), sizes=[1, 2], n_jobs=2).fit(X, y)
