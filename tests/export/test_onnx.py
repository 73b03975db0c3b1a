"""ONNX passes the checker, and matches `predict` in onnxruntime."""

import numpy as np
import onnx
import onnxruntime
import pytest
import skl2onnx
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from sklearn_brnn import HiddenSizeSearch
from sklearn_brnn.export import to_onnx, tuning

from ..helpers import lab_table, mixed, quick
from .models import EVERY, FAR, X, example, far_from, y


def run(proto, **inputs):
    onnx.checker.check_model(proto, full_check=True)
    return onnxruntime.InferenceSession(proto.SerializeToString()).run(None, inputs)


@pytest.mark.parametrize("return_std", [False, True])
@pytest.mark.parametrize("name", EVERY)
def test_it_matches_predict(name, return_std):
    own = example(name)
    outputs = run(to_onnx(own.model, return_std), x=own.coded)
    assert [each.shape for each in outputs] == [own.expected[:, 0].shape] * (1 + return_std)
    own.assert_matches(np.stack(outputs, axis=1), 9)


@pytest.mark.parametrize("name", FAR)
def test_far_beyond_the_data(name):
    model, rows, expected = far_from(name)
    assert_allclose(np.hstack(run(to_onnx(model, True), x=rows)), expected, rtol=1e-8, atol=1e-9)


@pytest.mark.parametrize("holed", [[], [1], [0, 1, 2]])
def test_any_rows_of_a_batch_may_have_holes(holed):
    model, rows = example("holes_and_bounds").model, X[:3].copy()
    rows[holed, 1] = np.nan
    found = run(to_onnx(model, return_std=True), x=rows)
    assert_allclose(np.squeeze(found), model.predict(rows, return_std=True), atol=1e-9)


def test_a_model_that_saw_no_holes_passes_nan_on():
    (found,) = run(to_onnx(example("relu").model), x=np.array([[np.nan, 0, 0], [0, 0, 0]]))
    assert np.isnan(found).tolist() == [[True], [False]]


def test_it_says_what_it_takes_and_holds():
    text = to_onnx(example("lab").model).doc_string
    assert 'x[:, 1]  "alloy", a category: 0 = "brass"' in text
    assert "holds the training inputs" in text


def test_too_many_numbers_are_refused(monkeypatch):
    monkeypatch.setattr(tuning, "ONNX_NUMBERS", 10)
    with pytest.raises(ValueError, match="limit for ONNX is 10"):
        to_onnx(example("default").model)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-5)])
@pytest.mark.parametrize(
    "last",
    [
        mixed(),
        HiddenSizeSearch(quick(), sizes=[1, 3]),
        GridSearchCV(quick(), {"hidden_layer_sizes": [2]}, cv=2),
    ],
)
def test_skl2onnx_converts_a_pipeline(last, dtype, tolerance):
    model, rows = make_pipeline(StandardScaler(), last).fit(X, np.c_[y, -y]), X.astype(dtype)
    (found,) = run(skl2onnx.to_onnx(model, rows[:1]), X=rows)
    assert found.dtype == dtype
    assert_allclose(found, model.predict(X), atol=tolerance)


def frame_of_levels():
    frame, target = lab_table(50)
    return frame.drop(columns="day").assign(coated=frame["coated"] * 0.1 + 0.2), target


@pytest.mark.parametrize("encoded", [False, True])
def test_skl2onnx_takes_a_frame_with_the_levels_themselves(encoded):
    frame, target = frame_of_levels()
    model = last = mixed(categorical_features="from_dtype" if encoded else ["alloy", "coated"])
    if encoded:
        encoder = OneHotEncoder(handle_unknown="ignore"), ["alloy"]
        model = make_pipeline(make_column_transformer(encoder, remainder="passthrough"), last)
    model.fit(frame, target)
    proto = skl2onnx.to_onnx(model, frame[:1], options={id(last): {"return_std": True}})
    frame.loc[0, "alloy"], frame.loc[1, "coated"], frame.loc[2, "coated"] = "tin", 0.25, np.nan
    found = run(proto, **{name: frame[[name]].to_numpy() for name in frame})
    assert_allclose(np.squeeze(found), model.predict(frame, return_std=True), atol=1e-9)


def test_skl2onnx_refuses_numbers_for_levels_that_are_text():
    with pytest.raises(ValueError, match="'alloy' has text for levels"):
        skl2onnx.to_onnx(quick().fit(*frame_of_levels()), np.zeros((1, 3)))
