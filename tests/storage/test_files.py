import json
import os
from inspect import signature
from threading import Thread
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn import HiddenSizeSearch, load, save
from sklearn_brnn._storage.schema import SCHEMA, VERSION, fields_of
from sklearn_brnn.export import to_source

from ..helpers import lab_table, mixed, power_laws, quick, wave

X, y = wave(30)
POSIX = pytest.mark.skipif(os.name != "posix", reason="needs pipes and folder handles")


@pytest.fixture
def path(tmp_path):
    save(quick().fit(X, y), tmp_path / "model.npz")
    return tmp_path / "model.npz"


def public(model):
    learned = [name for name in dir(model) if name.endswith("_") and hasattr(model, name)]
    return {name: getattr(model, name) for name in [*vars(model), *learned] if name[0] != "_"}


@pytest.mark.parametrize(
    ("model", "inputs", "targets"),
    [
        (quick(), pd.DataFrame(X, columns=["µ\n", '"']), pd.Series(y, name="wear")),
        (quick(hidden_layer_sizes=(8, 8), likelihood="student"), X, y[:, None]),
        (quick(log_scale="both", combine="best"), *power_laws()),
        (quick(), np.ones((30, 1)), np.c_[y, 0 * y]),
        (mixed(noise="varying", target_bounds=(-9, None)), *lab_table(40)),
        (
            mixed(noise_std=(None, 0.1)),
            X,
            np.c_[y + 9 * (y == y[3]), np.where(X[:, 0] > 0, y, np.nan)],
        ),
        (mixed(categorical_features=(1,)), np.c_[X[:, 0], np.arange(30) % 3], -np.exp(9 * y)),
    ],
)
def test_a_model_comes_back_whole(model, inputs, targets, path):
    save(model.fit(inputs, targets), path)
    loaded = load(path)
    assert_equal(public(loaded), public(model))
    assert_array_equal(loaded.predict(inputs, True), model.predict(inputs, True))
    assert_array_equal(loaded.predict_interval(inputs), model.predict_interval(inputs))
    assert_array_equal(loaded.predict_gradient(inputs), model.predict_gradient(inputs))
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
        save(make_pipeline(StandardScaler(), quick()).fit(X, y), path)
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
    np.savez(path, **{"sklearn-brnn": json.dumps({"version": VERSION + 1})})
    with pytest.raises(ValueError, match=f"version {VERSION + 1}, which is newer"):
        load(path)


@pytest.mark.parametrize("damage", [b"(((", b"'''", b"\n 1"])
def test_a_damaged_array_header(path, damage):
    with ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    entries["0.npy"] = entries["0.npy"].replace(b"'de", damage, 1)
    with ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    with pytest.raises(ValueError, match="is truncated or damaged"):
        load(path)


def test_an_error_names_the_users_path(path):
    with pytest.raises(FileNotFoundError) as caught:
        save(load(path), target := path.parent / "nowhere/model.npz")
    assert caught.value.filename == str(target)


@POSIX
def test_a_pipe_is_written_to_and_not_replaced(path):
    os.mkfifo(pipe := path.parent / "pipe")
    model, received = load(path), []
    reader = Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    save(model, pipe)
    reader.join(10)
    assert pipe.is_fifo()
    path.write_bytes(received[0])
    assert_array_equal(load(path).predict(X), model.predict(X))


@POSIX
def test_the_file_and_then_its_folder_are_synced(path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append(os.fstat(handle).st_ino))
    save(load(path), path)
    assert synced == [path.stat().st_ino, path.parent.stat().st_ino]


@pytest.mark.parametrize("kind", SCHEMA)
def test_the_schema_has_every_field_and_the_docs_every_entry(kind, pytestconfig):
    assert list(fields_of(kind).values()) == list(signature(SCHEMA[kind][0]).parameters)
    lines = (pytestconfig.rootpath / "docs/storage.md").read_text("utf-8").splitlines()
    (row,) = [line for line in lines if line.startswith(f"| `{kind}` ")]
    assert all(f"`{name}`" in row for name in fields_of(kind))
