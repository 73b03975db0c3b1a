"""The regressor in the hands of packages that build on scikit-learn."""

from copy import deepcopy

import pytest
import skops.io
from numpy.testing import assert_array_equal

from sklearn_brnn import HiddenSizeSearch

from .helpers import curves, default, lab_table, plain

FRAME, y = lab_table(30)
MODELS = [default(), HiddenSizeSearch(plain(), sizes=[1, 2])]


@pytest.mark.parametrize("model", MODELS)
def test_a_copy_whose_names_are_cleared_predicts_arrays(model):
    """shap's KernelExplainer does this."""
    twin = deepcopy(model.fit(FRAME, y))
    twin.feature_names_in_ = None
    assert_array_equal(twin.predict(FRAME.to_numpy()), model.predict(FRAME))
    assert "x3" in twin.summary()


@pytest.mark.parametrize(
    ("model", "X", "y"), [*((each, FRAME, y) for each in MODELS), (default(), *curves(12, 0.01))]
)
def test_skops_stores_a_model_that_has_been_used(model, X, y):
    def answers(model):
        return [*model.predict(X, return_std=True), model.sample_y(X)[..., 0]], model.in_domain(X)

    before, stored = answers(model.fit(X, y)), skops.io.dumps(model)
    after = answers(skops.io.loads(stored, trusted=skops.io.get_untrusted_types(data=stored)))
    assert_array_equal(after[0], before[0])
    assert_array_equal(after[1], before[1])
