"""Gradients, importances, leave-one-out and the summary."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from ..helpers import (
    BOTH_KINDS,
    central_differences,
    curves,
    default,
    friedman,
    lab_table,
    plain,
    quick,
    rmse,
    wave,
)


@pytest.mark.parametrize("log_scale", [None, "inputs", "both"])
@pytest.mark.parametrize(("hidden", "activation"), [(4, "tanh"), ((3, 3), "logistic")])
def test_gradient_equals_central_differences(hidden, activation, log_scale):
    X, y = wave()
    units = np.array([1e-6, 1e9])
    X, Y = (X + 2) * units, np.column_stack([y + 3, 1e5 * y])
    model = quick(hidden_layer_sizes=hidden, activation=activation, log_scale=log_scale).fit(X, Y)
    steps = np.diag(1e-5 * units)
    central = np.stack([model.predict(X + h) - model.predict(X - h) for h in steps], axis=2) / 2e-5
    sizes = np.array([[1], [1e5]])
    assert_allclose(model.predict_gradient(X) * units / sizes, central / sizes, atol=1e-6)


def test_the_committees_gradient_holds_through_holes_bounds_and_auxiliary_outputs():
    X, y = wave(60, n_inputs=3)
    X[:, 2] += X[:, 0]
    Y = np.column_stack([np.minimum(y, 0.8), 2 * np.minimum(y, 0.8) + X[:, 1] / 2])
    Y[15:, 1] = X[::7, 0] = np.nan
    model = default(target_bounds=[(None, 0.8), None]).fit(X, Y)
    assert any(
        getattr(each, "auxiliaries", ()) for each in model._model.predictive.committee.members
    )
    assert (model.predict(X) == 0.8).any()
    assert_allclose(model.predict_gradient(X), central_differences(model.predict, X), atol=1e-4)


def test_a_category_is_one_input_among_the_importances():
    frame, y = lab_table(150)
    model = default().fit(frame.assign(rig=list("pqrst") * 30), y)
    effects = np.array([1.39 * 0.577, 1.03, 0.25, 0.29, 0])
    assert_allclose(model.feature_importances_, effects / effects.sum(), atol=0.04)
    assert summary_lines(model)["Categorical inputs"] == "alloy, coated, rig"
    assert summary_lines(model)["Kernel share"].startswith(f"{model.kernel_share_:.0%} Gaussian")


@BOTH_KINDS
def test_leave_one_out_finds_no_signal_in_wide_noise(build):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((30, 100)), rng.standard_normal(30)
    assert rmse(build().fit(X, y).loo_predictions_, y) > 0.85 * y.std()


def test_leave_one_out_is_not_fooled_by_networks_that_interpolate():
    X, y = wave(330, 0.1, n_inputs=12)
    model = plain(hidden_layer_sizes=8).fit(X[:30], y[:30])
    assert rmse(model.loo_predictions_, y[:30]) > 0.6 * rmse(model.predict(X[30:]), y[30:])


@BOTH_KINDS
def test_gradient_and_importances_of_a_plane(build):
    X = wave(n_inputs=3)[0] * [1, 100, 1]
    model = build().fit(X, X @ [3, -0.01, 0])
    assert_allclose(model.predict_gradient(X[:2]), [[3, -0.01, 0]] * 2, rtol=0.01, atol=1e-4)
    effects = X.std(axis=0) * [3, 0.01, 0]
    assert_allclose(model.feature_importances_, effects / effects.sum(), atol=1e-3)


@BOTH_KINDS
@pytest.mark.parametrize("seed", range(4))
def test_friedmans_dummy_inputs_rank_last(build, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((100, 10))
    y = friedman(X)
    model = build(hidden_layer_sizes=8, random_state=seed).fit(X, y + rng.standard_normal(100))
    assert model.feature_importances_[5:].max() < model.feature_importances_[:5].min()


@BOTH_KINDS
def test_leave_one_out_is_close_to_real_refits(build):
    X, y = wave(30)
    model = build(log_scale=None, likelihood="gaussian").fit(X, y)
    refits = cross_val_predict(model, X, y, cv=LeaveOneOut())
    assert rmse(model.loo_predictions_, y) == pytest.approx(rmse(refits, y), rel=0.25)
    assert rmse(model.loo_predictions_, refits) < rmse(model.predict(X), refits)


def test_leave_one_out_keeps_copies_and_unweighted_rows_in_place():
    X, y = wave(30)
    order, weights = np.r_[29:-1:-1, 4], np.r_[0, np.ones(30)]
    model = default().fit(X[order], np.column_stack([y, -y])[order], weights)
    assert_allclose(model.loo_predictions_[0], model.predict(X[29:])[0])
    assert_allclose(model.loo_predictions_[25], model.loo_predictions_[30])
    assert rmse(model.loo_predictions_[:, 1], -y[order]) < 0.1


def summary_lines(model):
    return {
        line.split("  ")[0]: line.split("  ")[-1].strip() for line in model.summary().split("\n")
    }


def test_summary_reports_in_the_users_names():
    X, y = wave(100)
    y[12] += 5
    frame = pd.DataFrame({"load": X[:, 1], "speed": X[:, 0] + 2, "rig": 1.0})
    model = quick(log_scale="inputs").fit(frame, pd.Series(y, name="wear"))
    lines = summary_lines(model)
    assert (
        f"{model.effective_params_:.1f} of 17 weights on average"
        in lines["Effective parameters (gamma)"]
    )
    assert (lines["Logged inputs"], lines["Ignored constant inputs"]) == ("speed", "rig")
    assert lines["Outliers set aside (rows from 0)"] == "12"
    assert lines["Other leave-one-out outliers"] == "none"
    assert float(lines["wear"]) == pytest.approx(0.05, rel=0.25)
    ranking = list(lines).index("Input")
    assert list(lines)[ranking + 1 : ranking + 4] == ["speed", "load", "rig"]


def test_summary_leads_with_what_a_user_must_know_of_each_target():
    X, y = wave(60, n_inputs=3)
    Y = pd.DataFrame({"wear": y, "heat": X[:, 2] + wave(60, seed=0, noise=0.1)[1] * 0.02})
    Y.iloc[3, 1], Y.iloc[[7, 9]] = 9, np.nan
    model = default().fit(pd.DataFrame(X, columns=["load", "speed", "gap"]), Y)
    text, kept = model.summary(), ~np.isin(np.arange(60), [3, 7, 9])
    name, r2, error, held, *_ = text.split("\n")[1].split()
    assert name == "wear"
    assert float(r2) == pytest.approx(r2_score(y[kept], model.loo_predictions_[kept, 0]), abs=1e-4)
    assert float(error) == pytest.approx(rmse(y[kept], model.loo_predictions_[kept, 0]), rel=0.05)
    assert 88 <= int(held.removesuffix("%")) <= 100
    lines = summary_lines(model)
    assert (lines["wear"].split()[0], lines["heat"].split()[0]) == ("load", "gap")
    assert lines["Outliers set aside (rows from 0)"] == "3 (heat)"
    assert lines["Failed runs, without any target"] == "2 (rows 7, 9)"
    assert text.index("Failed runs") < text.index("gamma")


def test_a_long_curve_gets_a_few_lines():
    X, Y = curves(noise=0.01, n_points=5000)
    model = default().fit(X, Y)
    _, together, *others = model.summary().split("\n\n")[0].split("\n")
    expected = r2_score(Y, model.loo_predictions_, multioutput="variance_weighted")
    assert float(together.split()[3]) == pytest.approx(expected, abs=1e-4)
    assert len(others) == 2
    assert len(model.summary()) < 2000


def test_leave_one_out_marks_an_outlier_that_was_fitted():
    X, y = wave(100)
    y[12] += 1
    model = default(likelihood="gaussian").fit(X, y)
    assert summary_lines(model)["Other leave-one-out outliers"] == "12"


def test_column_names_stay_text_in_html():
    X, y = wave()
    html = default().fit(pd.DataFrame(X, columns=["<script>", "a&b"]), y).summary()._repr_html_()
    assert "<script>" not in html
    assert "&lt;script&gt;" in html
    assert "a&amp;b" in html
