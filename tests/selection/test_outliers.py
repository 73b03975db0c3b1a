"""Slips are set aside, and real rows are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_brnn._selection import outliers

from ..helpers import (
    BOTH_KINDS,
    coverage,
    curves,
    default,
    error_on_wave,
    power_laws,
    quick,
    rmse,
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


@BOTH_KINDS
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
    X, pilots, judge = wave(4000)[0], [], outliers.judge
    y = truth(X) + 0.05 * np.random.default_rng(1).standard_t(5, 4000)
    monkeypatch.setattr(outliers, "judge", lambda *given: pilots.append(1) or judge(*given))
    assert not quick(tol=0.5).fit(X, y).outliers_.any()
    assert len(pilots) == 1
    y[[3, 900]] += 9
    assert np.flatnonzero(quick(tol=0.5).fit(X, y).outliers_).tolist() == [3, 900]


def test_a_slip_in_an_input_that_a_logarithm_would_hide():
    X = wave(60)[0] + 2
    y = X[:, 0] ** 2.5 / X[:, 1]
    X[4, 0] = 25
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == [4]


SLIPS = {
    "a hundred times": lambda y: 100 * y,
    "a tenth": lambda y: y / 10,
    "a penalty": lambda y: 1e9,
    "a code": lambda y: -99,
    "an offset": lambda y: y + 3 * (-1) ** np.arange(len(y)),
}


@pytest.mark.parametrize("count", [4, 10])
@pytest.mark.parametrize("slip", SLIPS)
def test_there_is_no_cap_on_the_outliers(slip, count):
    X, y = wave(60, seed=count)
    y += 4
    y[:count] = SLIPS[slip](y[:count])
    model = default().fit(X, y)
    assert np.flatnonzero(model.outliers_).tolist() == list(range(count))
    assert_allclose(model.predict(X), default().fit(X[count:], y[count:]).predict(X), atol=1e-6)


def test_a_penalty_for_a_whole_region_of_failures_is_a_code():
    X, y = wave(50)
    failed = X[:, 0] > 0.5
    assert_array_equal(default().fit(X, np.where(failed, 1e6, y)).outliers_, failed)


def test_an_outlier_costs_its_cell_and_not_its_row():
    X, y = wave(40, 0.02)
    Y = np.column_stack([y, X[:, 0] * X[:, 1] + 0.02 * wave(40, seed=1)[0][:, 0]])
    wrong, holed = Y.copy(), Y.copy()
    wrong[[3, 8], [0, 1]], holed[[3, 8], [0, 1]] = [50, -70], np.nan
    model, expected = default().fit(X, wrong), default().fit(X, holed)
    assert np.flatnonzero(model.outliers_).tolist() == [3, 8]
    assert_allclose(model.predict(X), expected.predict(X), atol=1e-9)
    assert_allclose(model.noise_std_, expected.noise_std_)
    assert_array_equal(model.y_train_, wrong)
    lower, upper = model.predict_interval(X[[3]])
    assert (upper - lower < [0.3, 0.2]).all()


def test_dropouts_in_curves_cost_their_cells():
    (X, Y), (new, exact) = curves(30, 0.01), curves(100, seed=1)
    clean = rmse(default(n_restarts=2).fit(X, Y).predict(new), exact).mean()
    Y[[0, 0, 1, 2, 3, 4], [5, 6, 0, 23, 11, 17]] = [-999, -999, -999, 9999, 80, -999]
    model = default(n_restarts=2).fit(X, Y)
    assert np.flatnonzero(model.outliers_).tolist() == list(range(5))
    assert rmse(model.predict(new), exact).mean() < 1.2 * clean


@pytest.mark.parametrize("n_rows", [1, 3])
def test_a_row_of_codes_is_no_distant_run(n_rows):
    X, y = wave(50)
    X[:n_rows], y[:n_rows] = 9999, 9999
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == list(range(n_rows))


@pytest.mark.parametrize("runs", [1, 2])
@pytest.mark.parametrize("encode", [lambda frame: frame, pd.get_dummies])
def test_the_only_runs_of_a_level_are_kept(encode, runs):
    X, y = wave(40)
    resin = np.where(np.arange(40) < runs, "new", np.tile(["old", "usual"], 20))
    frame = encode(pd.DataFrame(X, columns=["heat", "time"]).assign(resin=resin))
    model = default().fit(frame, y - 6 * (resin == "new"))
    assert not model.outliers_.any()
    assert model.predict(frame[:1])[0] == pytest.approx(y[0] - 6, abs=0.3)


def test_the_only_run_of_a_level_is_kept_in_a_long_table():
    (X, y), new = wave(400), np.arange(400) == 0
    assert not quick(tol=0.5).fit(np.column_stack([X, new]), y + 6 * new).outliers_.any()


@pytest.mark.parametrize("late", [[36], [36, 120], [72, 72]])
def test_late_samples_are_kept(late):
    hours = np.r_[np.linspace(0, 8, 18), late]
    y = 5 * (1 - np.exp(-hours / 3)) + 0.1 * np.random.default_rng(0).standard_normal(len(hours))
    model = default().fit(hours[:, None], y)
    assert not model.outliers_.any()
    assert model.predict([[late[0]]])[0] == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_the_few_noisy_runs_that_show_a_lone_peak_are_kept(seed):
    rng = np.random.default_rng(seed)
    X = np.vstack([rng.normal(0, 0.2, (3, 2)), rng.uniform(-1, 1, (19, 2))])
    y = np.exp(-14 * (X**2).sum(axis=1)) + 0.01 * rng.standard_normal(22)
    assert not default().fit(X, y).outliers_.any()


def test_a_code_in_a_third_of_the_rows_is_no_skew():
    X, y = wave(40)
    y = np.r_[np.full(12, 1e6), y[12:] + 3]
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == list(range(12))


def test_the_top_of_a_steep_corner_is_kept():
    X = np.vstack([np.full(3, 0.12), np.random.default_rng(0).random((19, 3))])
    y = (0.3 + X.sum(axis=1)) ** -3 + 0.01 * np.random.default_rng(1).standard_normal(20)
    assert not default().fit(X, y).outliers_.any()


def test_a_small_regime_in_a_long_table_is_kept_and_a_slip_beside_it_is_not():
    X, y = wave(3000)
    y += 3 * (X.sum(axis=1) > 1.82)
    y[11] = -400
    assert np.flatnonzero(quick(tol=0.5).fit(X, y).outliers_).tolist() == [11]


@pytest.mark.parametrize("seed", range(3))
def test_a_slip_where_the_noise_is_largest_is_no_cluster(seed):
    X, rng = wave(100, seed=seed)[0], np.random.default_rng(seed)
    y = truth(X) + 0.03 * np.exp(X[:, 0]) * rng.standard_normal(100)
    y[worst := X[:, 0].argmax()] += 8
    assert np.flatnonzero(default().fit(X, y).outliers_).tolist() == [worst]
