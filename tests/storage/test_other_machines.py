"""Another BLAS rounds differently. A change in the last bits of a stored model stands for that."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_brnn import load, save

from ..helpers import branin, curves, default, wave
from .test_formats_2_and_3 import NAMES, rows_of
from .test_stored_models import FOLDER

X = np.random.default_rng(0).random((150, 2))
FITS = {
    "noisy": lambda: default().fit(*wave(30)),
    "exact process": lambda: default().fit(X, branin(X)),
    "exact networks": lambda: default(kernel=False).fit(X, np.tanh(X @ [3, -2])),
    "exact curves": lambda: default(noise_std=0).fit(*curves(20, n_points=16)),
}


def disturbed(path, folder):
    arrays = dict(np.load(path))
    for name, array in arrays.items():
        if array.dtype == float:  # Whole numbers stand for levels, and equal values stay equal.
            moved = array * (1 + 2.0**-52 * (array.view(np.int64) % 3 - 1))
            arrays[name] = np.where(array == np.round(array), array, moved)
    np.savez(folder / "disturbed.npz", **arrays)
    return load(folder / "disturbed.npz")


@pytest.mark.parametrize("name", [*NAMES, *FITS])
def test_answers_and_seeded_draws_do_not_hang_on_the_last_bits(name, tmp_path):
    path = FOLDER / f"{name}.npz"
    if name in FITS:
        save(FITS[name](), path := tmp_path / "new.npz")
    model, other = load(path), disturbed(path, tmp_path)
    rows, spread = rows_of(model), np.nanstd(model.y_train_, axis=0)
    (mean, std), (other_mean, other_std) = (each.predict(rows, True) for each in (model, other))
    assert_allclose(other_mean / spread, mean / spread, rtol=0, atol=1e-6)
    assert_allclose(other_std / spread, std / spread, rtol=1e-6, atol=1e-5)
    moves = np.abs(other.sample_y(rows, 20) - model.sample_y(rows, 20)).max(axis=-1)
    if (
        name == "version2_borrowing"
    ):  # It is exact and has no nugget, so rounding decides its error bars.
        assert np.all(moves < 0.1 * std + 2e-5 * spread)
    else:
        assert_allclose(other_std, std, rtol=0.02)
        assert np.all(moves < 0.1 * std)


@pytest.mark.parametrize("name", NAMES)
def test_seeded_draws_do_not_hang_on_the_signs_of_eigenvectors(name, monkeypatch):
    def draws():
        model = load(FOLDER / f"{name}.npz")
        return model.sample_y(rows_of(model), 5)

    def flipped(matrix):
        values, vectors = eigh(matrix)
        return values, vectors * (-1) ** np.arange(len(values))

    expected, eigh = draws(), np.linalg.eigh
    monkeypatch.setattr(np.linalg, "eigh", flipped)
    assert_allclose(draws(), expected, rtol=1e-9)
