"""Generated code is compiled or run, and must match `predict`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    PolynomialFeatures,
    StandardScaler,
)

from sklearn_brnn.export import to_source, tuning

from ..helpers import lab_table, mixed, quick
from .models import CASES, EVERY, FAR, NASTY, POWER_X, POWER_Y, X, example, far_from, y
from .runners import RUNNERS, run_fortran, run_python


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    model, inputs, targets = CASES[request.param]()
    model.fit(inputs, targets)
    # The last row lies outside the data, and below the floor of a logged input.
    rows = np.vstack([inputs, 2 * np.nanmin(inputs, axis=0) - np.nanmax(inputs, axis=0)])
    return model, rows, model.predict(pd.DataFrame(rows, columns=getattr(inputs, "columns", None)))


@pytest.mark.parametrize("language", RUNNERS)
def test_source_matches_predict(fitted, language, tmp_path):
    model, rows, expected = fitted
    found = RUNNERS[language](
        to_source(model, language, name="net"), rows, expected[0].size, tmp_path
    )
    assert_allclose(found, expected.ravel(), rtol=1e-10, atol=tolerance(model, expected))


@pytest.mark.parametrize("language", RUNNERS)
@pytest.mark.parametrize("name", EVERY)
def test_error_bars_match_predict(name, language, tmp_path):
    own = example(name)
    source = to_source(own.model, language, name="net", return_std=True)
    found = RUNNERS[language](source, own.coded, own.expected.shape[2], tmp_path, std=True)
    assert found.size == own.expected.size
    own.assert_matches(found, 9)


@pytest.mark.parametrize("language", RUNNERS)
@pytest.mark.parametrize("name", FAR)
def test_far_beyond_the_data(name, language, tmp_path):
    model, rows, expected = far_from(name)
    source = to_source(model, language, name="net", return_std=True)
    found = RUNNERS[language](source, rows, expected.shape[1] // 2, tmp_path, std=True)
    assert_allclose(found, expected.ravel(), rtol=1e-8, atol=1e-9)


def test_the_examples_have_the_parts_that_they_are_named_for():
    def predictive(name):
        return example(name).model._model.predictive

    assert hasattr(predictive("sample_space").committee.members[0].posteriors[0], "whitener")
    assert predictive("varying_noise").noise.function
    assert len(predictive("outlier").discrepancies[-1].radii)
    assert predictive("groups").noise.group_variance.all()
    assert predictive("bounded_curves").basis
    assert any(each.auxiliaries for each in predictive("loans").committee.members[1:])
    assert any(len(each.steps) for each in predictive("slopes").committee.members[1:])


def test_the_header_says_whether_the_code_holds_the_training_inputs():
    networks, both = quick().fit(X, y), mixed().fit(X, y)
    assert "holds no training rows" in to_source(networks, "c")
    assert "holds the training inputs" in to_source(networks, "c", return_std=True)
    assert "holds the training inputs" in to_source(both, "c")


def test_too_many_numbers_for_error_bars_are_refused_and_the_mean_is_not(monkeypatch):
    monkeypatch.setattr(tuning, "SOURCE_NUMBERS", 100)
    model = example("default").model
    with pytest.raises(ValueError, match=r"limit .* is 100\. Pass return_std=False"):
        to_source(model, "c", return_std=True)
    assert "void predict(const double *x, double *y)" in to_source(model, "c")


def tolerance(model, expected):
    """A Gaussian process sums large terms that nearly cancel."""
    return 1e-9 * np.abs(expected).max() if getattr(model, "kernel_share_", 0) else 0


@pytest.mark.parametrize("language", RUNNERS)
def test_categories_go_by_number_and_dates_in_days(language, tmp_path):
    frame, targets = lab_table(50)
    model = mixed().fit(frame, targets)
    frame = frame[:12].assign(alloy=["tin", None, *frame["alloy"][2:12]])
    codes = frame["alloy"].map({"brass": 0, "steel": 1, "zinc": 2, "tin": 7})
    days = (frame["day"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    rows = np.column_stack([frame["load"], codes, frame["coated"], days]).astype(float)
    source = to_source(model, language, name="net")
    assert '"alloy", a category: 0 = "brass", 1 = "steel", 2 = "zinc"' in source
    assert '"day" in days since 1970-01-01' in source
    assert_allclose(RUNNERS[language](source, rows, 1, tmp_path), model.predict(frame), atol=1e-9)


@pytest.mark.parametrize("language", RUNNERS)
def test_blanks_that_say_something_go_as_nan(language, tmp_path):
    dosed, ticked = X[:, 2] > -0.3, np.arange(40) % 3 == 0
    frame = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "dose": np.where(dosed, X[:, 2], np.nan)})
    frame["tick"] = np.where(ticked, "x", None)
    model = mixed().fit(frame, y + 2 * dosed + ticked)
    rows = frame.assign(tick=np.where(ticked, 0, np.nan)).to_numpy()
    rows[0, 3], frame.loc[0, "tick"] = -1, "unseen"
    source = to_source(model, language, name="net")
    assert model.informative_blanks_[2:].all()
    assert '0 = "x", 1 = blank' in source
    assert_allclose(RUNNERS[language](source, rows, 1, tmp_path), model.predict(frame), atol=1e-8)


@pytest.mark.parametrize("language", RUNNERS)
def test_a_model_that_saw_no_holes_passes_nan_on(language, tmp_path):
    model = quick(activation="relu", target_bounds=(0, None)).fit(POWER_X, POWER_Y[:, 0])
    source = to_source(model, language, name="net")
    assert np.isnan(RUNNERS[language](source, np.array([[np.nan, 1e9]] * 2), 1, tmp_path)).all()


@pytest.mark.parametrize("mixture", [False, True])
def test_a_whitened_pca_in_single_precision(mixture):
    rows = (np.abs(X) / np.abs(X).sum(axis=1, keepdims=True) if mixture else X).astype(np.float32)
    model = make_pipeline(PCA(whiten=True), quick()).fit(rows, y)
    found = run_python(to_source(model, "python", name="net"), rows, 1, None)
    assert_allclose(found, model.predict(rows), atol=1e-5)


def test_fortran_keeps_big_arrays_off_the_stack_and_lines_short(tmp_path):
    frame = pd.DataFrame(X, columns=NASTY)
    model = quick(hidden_layer_sizes=(100, 100), combine="best", tol=0.5).fit(frame, y)
    source = to_source(model, "fortran", name="net")
    assert max(len(line.encode()) for line in source.splitlines()) <= 132
    assert_allclose(run_fortran(source, X, 1, tmp_path), model.predict(frame), rtol=1e-10)


def test_a_subclass_is_found_inside_frozen_estimators_and_pipelines():
    class Mine(type(quick())):
        pass

    model = Mine(3, n_restarts=1, random_state=0).fit(X, y)
    assert to_source(make_pipeline(FrozenEstimator(model)), "c") == to_source(model, "c")


def test_the_header_has_the_training_ranges_in_the_users_units():
    frame = pd.DataFrame({"load": np.linspace(2, 50, 40), "heat": np.tile([-3, 7.5], 20)})
    source = to_source(make_pipeline(StandardScaler(), quick()).fit(frame, y), "c")
    assert '"load", trained from 2 to 50\n' in source
    assert '"heat", trained from -3 to 7.5\n' in source


@pytest.mark.parametrize(
    ("language", "name"),
    [
        ("c", "a b"),
        ("c", "1a"),
        ("c", "a\n"),
        ("c", "tanh"),
        ("python", "lambda"),
        ("fortran", "X"),
        ("fortran", "Sum"),
        ("fortran", "subroutine"),
        ("matlab", "end"),
        ("c", None),
    ],
)
def test_bad_name(language, name):
    with pytest.raises(ValueError, match="name"):
        to_source(quick().fit(X, y), language, name=name)


def test_refusals():
    with pytest.raises(ValueError, match="'polynomialfeatures'"):
        to_source(make_pipeline(PolynomialFeatures(1), quick()).fit(X, y), "c")
    with pytest.raises(ValueError, match="without clip"):
        to_source(make_pipeline(MinMaxScaler(clip=True), quick()).fit(X, y), "c")
    with pytest.raises(ValueError, match="language must be one of"):
        to_source(quick().fit(X, y), "rust")
    with pytest.raises(NotFittedError):
        to_source(quick(), "c")
    with pytest.raises(ValueError, match="reserved"):
        to_source(quick().fit(X, y), "fortran", name="Std", return_std=True)
    with pytest.raises(ValueError, match="return_std must be"):
        to_source(quick().fit(X, y), "c", return_std="no")
