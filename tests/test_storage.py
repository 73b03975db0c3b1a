import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from sklearn_brnn import HiddenSizeSearch, load, save
from sklearn_brnn.export import to_source

from .helpers import power_laws, quick, wave

X, y = wave(30)


@pytest.fixture
def path(tmp_path):
    save(quick().fit(X, y), tmp_path / "model.npz")
    return tmp_path / "model.npz"


def public(model):
    return {name: value for name, value in vars(model).items() if not name.startswith("_")}


@pytest.mark.parametrize(
    ("model", "inputs", "targets"),
    [
        (quick(), pd.DataFrame(X, columns=["µ\n", '"']), pd.Series(y, name="wear")),
        (quick(hidden_layer_sizes=(8, 8), likelihood="student"), X, y[:, None]),
        (quick(log_scale="both", combine="best"), *power_laws()),
        (quick(), np.ones((30, 1)), np.c_[y, 0 * y]),
    ],
)
def test_a_model_comes_back_whole(model, inputs, targets, path):
    save(model.fit(inputs, targets), path)
    loaded = load(path)
    assert_equal(public(loaded), public(model))
    assert_array_equal(loaded.predict(inputs, True), model.predict(inputs, True))
    assert_array_equal(loaded.predict_interval(inputs), model.predict_interval(inputs))
    assert loaded.summary() == model.summary()
    assert to_source(loaded, "c") == to_source(model, "c")
    for each in (model, loaded):
        each.set_params(warm_start=True).fit(inputs, targets)
    assert_array_equal(loaded.predict(inputs), model.predict(inputs))


def test_numpy_parameters_come_back(path):
    model = quick(hidden_layer_sizes=np.array([3]), random_state=np.random.RandomState(0))
    save(model.fit(X, y), path)
    assert_array_equal(load(path).fit(X, y).predict(X), model.fit(X, y).predict(X))


def test_a_search_is_saved_as_its_best_estimator(path):
    search = HiddenSizeSearch(quick(), sizes=[1, 3]).fit(X, y)
    save(search, path)
    assert_equal(public(load(path)), public(search.best_estimator_))


def test_refusals(path):
    with pytest.raises(ValueError, match=r"Pipeline.*joblib"):
        save(make_pipeline(quick()).fit(X, y), path)
    with pytest.raises(NotFittedError):
        save(quick(), path)


def test_a_failed_write_leaves_the_old_file(path, monkeypatch):
    def fill_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("No space left")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill_disk)
    with pytest.raises(OSError, match="No space"):
        save(load(path), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("kept", [0, 2, 100, 5000, -1])
def test_truncated_file(path, kept):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="is truncated"):
        load(path)


@pytest.mark.parametrize(
    "write", [lambda path: np.savez(path, a=np.array([{}])), lambda path: path.write_text("a,b")]
)
def test_foreign_file(path, write):
    write(path)
    with pytest.raises(ValueError, match="is a foreign file"):
        load(path)


def test_newer_file(path):
    np.savez(path, **{"sklearn-brnn": json.dumps({"version": 2})})
    with pytest.raises(ValueError, match="version 2, which is newer"):
        load(path)


@pytest.mark.parametrize("name", ["version1", "version1_sample_space"])
def test_version_1_still_opens(name, pytestconfig):
    """Never rewrite these files: they stand for the models that users have stored."""
    folder = pytestconfig.rootpath / "tests/data"
    model = load(folder / f"{name}.npz")
    then = json.loads((folder / f"{name}.json").read_text("utf-8"))
    rows = pd.DataFrame(then["rows"])
    assert_allclose(model.predict(rows, return_std=True), then["mean_and_std"], rtol=1e-7)
    assert_allclose(model.predict_interval(rows), then["interval"], rtol=1e-7)
    assert_allclose(model.noise_std_, then["noise_std"])
    assert model.restarts_ == then["restarts"]
    assert then["parameters"].items() <= model.get_params().items()
    assert "deflection" in model.summary()
