"""Slips are set aside, and real rows are not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_brnn._selection.pilot import Pilot

from ..helpers import (
    coverage,
    default,
    error_on_wave,
    not_yet,
    power_laws,
    quick,
    truth,
    wave,
)


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize(("where", "size"), [("y", 3), ("y", 1e6), ("X", 1e6)])
def test_one_gross_outlier_is_set_aside(where, size, noise):
    X, y = wave(100, noise)
    expected = default().fit(np.delete(X, 17, axis=0), np.delete(y, 17))
    (y if where == "y" else X[:, 0])[17] += size
    model = default().fit(X, y)
    assert np.flatnonzero(model.outliers_).tolist() == [17]
    assert_allclose(model.predict(wave()[0]), expected.predict(wave()[0]), atol=1e-9)


def test_a_moderately_wild_input_does_little_harm():
    X, y = wave(100)
    clean = error_on_wave(default().fit(X, y))
    X[17, 0] += 30
    assert error_on_wave(default().fit(X, y)) < 1.5 * clean


@pytest.mark.parametrize("noise", [0, 0.05])
def test_clean_data_is_fitted_as_gaussian(noise):
    X, y = wave(100, noise)
    gaussian = default(likelihood="gaussian").fit(X, y)
    assert_array_equal(default().fit(X, y).predict(X), gaussian.predict(X))


def test_a_narrow_peak_is_no_outlier():
    x = np.linspace(-1, 1, 100)
    model = default().fit(x[:, None], np.exp(-((x / 0.06) ** 2)) + 0.01 * wave(100)[0][:, 0])
    assert not model.outliers_.any()
    assert model.predict([[0]])[0] == pytest.approx(1, abs=0.05)


def test_the_only_rows_where_a_target_varies_are_kept():
    assert not default().fit(wave(30)[0], np.r_[5, 3, np.zeros(28)]).outliers_.any()


def test_a_distant_row_that_fits_is_kept():
    X = np.vstack([wave(40)[0], [0, 50]])
    model = default().fit(X, truth(X))
    assert not model.outliers_.any()
    assert model.predict(X[-1:])[0] == pytest.approx(25, rel=0.01)


@pytest.mark.parametrize("build", [quick, not_yet(default, reason="processes stay Gaussian")])
def test_student_resists_heavy_tails(build):
    X = wave(200)[0]
    y = truth(X) + 0.03 * np.random.default_rng(1).standard_t(1.5, 200)
    student, gaussian = (build(likelihood=kind).fit(X, y) for kind in ("student", "gaussian"))
    assert error_on_wave(student) < 0.5 * error_on_wave(gaussian)


def test_several_slips_of_different_sizes_are_all_found():
    X, y = wave(100)
    y[[5, 40, 77]] += [1e5, -4, 3]
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == [5, 40, 77]


def test_a_slip_among_replicates_costs_only_that_reading():
    X = np.repeat(wave(25)[0], 3, axis=0)
    y = truth(X) + 0.05 * np.random.default_rng(1).standard_normal(75)
    y[31] += 5
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == [31]


def test_a_slip_that_changes_a_sign_does_not_cost_the_logarithm():
    X, Y = power_laws(60)
    y = Y[:, 0] ** 0.25
    y[7] = -30 * y.max()
    model = default().fit(X, y)
    assert np.flatnonzero(model.outliers_).tolist() == [7]
    assert model.log_targets_.all()


@pytest.mark.parametrize("code", [-999, 9999])
def test_codes_for_no_value_in_an_input_are_set_aside(code):
    X, y = wave(60)
    X[:7, 0] = code
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == list(range(7))


def test_distant_runs_that_agree_with_each_other_are_kept():
    X, y = wave(60, 0.02)
    X[:10, 0] = 500
    y[:10] = 0.5 * X[:10, 1]
    assert not default().fit(X, y).outliers_.any()


def test_a_skewed_input_is_not_wild():
    x = np.r_[np.logspace(0, 1.5, 20), 400]
    assert not default().fit(x[:, None], np.sin(1.3 * np.log(x))).outliers_.any()


@pytest.mark.parametrize("shift", [0, 0.01, 0.025])
def test_a_peak_that_two_or_three_exact_runs_show_is_kept(shift):
    x = np.linspace(0, 2, 41) + shift
    y = 0.3 * x + np.exp(-(((x - 1) / 0.035) ** 2))
    assert not default().fit(x[:, None], y).outliers_.any()


@pytest.mark.parametrize("seed", range(3))
def test_a_second_regime_in_a_corner_is_kept(seed):
    X, y = wave(100, 0.02, seed)
    corner = X.sum(axis=1) >= np.sort(X.sum(axis=1))[-4]
    assert not default().fit(X, y + 4 * corner).outliers_.any()


@pytest.mark.parametrize("background", [0, 0.01])
def test_rare_events_are_kept(background):
    X, rng = wave(150)[0], np.random.default_rng(1)
    events = (rng.random(150) < 0.08) * rng.uniform(1, 3, 150)
    assert not default().fit(X, events + background * rng.standard_normal(150)).outliers_.any()


def test_a_miss_where_the_model_knows_little_is_no_slip():
    x = np.r_[np.linspace(0, 1, 20), 2.5]
    assert not default().fit(x[:, None], np.sin(6 * x) * (1 + x)).outliers_.any()


def test_intervals_widen_near_a_row_that_was_set_aside():
    X, y = wave(100)
    y[17] += 4
    model = default().fit(X, y)
    assert model.outliers_[17]
    assert coverage(model, X[[17]] + 0.01, y[17]) == 1
    assert np.delete(model.predict(X, return_std=True)[1], 17).max() < 0.1


def test_a_real_peak_among_a_dozen_runs_is_kept():
    x = np.linspace(0, 1, 12)
    y = 0.05 * np.random.default_rng(1).standard_normal(12) + 0.5 * (x == x[4])
    assert not default().fit(x[:, None], y).outliers_.any()


def test_a_small_miss_of_an_exact_fit_is_kept():
    X = wave(40)[0]
    assert not default().fit(X, X @ [2, -1] + 0.02 * (np.arange(40) == 5)).outliers_.any()


def test_a_long_table_is_piloted_again_only_for_a_miss_that_stands_apart(monkeypatch):
    X, refits, with_rows = wave(4000)[0], [], Pilot.with_rows
    y = truth(X) + 0.05 * np.random.default_rng(1).standard_t(5, 4000)

    def counted(pilot, rows):
        refits.append(len(rows.X))
        return with_rows(pilot, rows)

    monkeypatch.setattr(Pilot, "with_rows", counted)
    assert not quick(tol=0.5).fit(X, y).outliers_.any()
    assert max(refits) < 1000
    y[[3, 900]] += 9
    assert np.flatnonzero(quick(tol=0.5).fit(X, y).outliers_).tolist() == [3, 900]


def test_a_slip_in_an_input_that_a_logarithm_would_hide():
    X = wave(60)[0] + 2
    y = X[:, 0] ** 2.5 / X[:, 1]
    X[4, 0] = 25
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == [4]
