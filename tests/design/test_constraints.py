"""Constraints on the inputs, the first design, and what was never varied."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta, kstest, norm, qmc
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_brnn._space.axes import read_axis, table_at
from sklearn_brnn._space.constraints import constant_sums, read_constraints
from sklearn_brnn._space.region import Region
from sklearn_brnn.design import initial_design, suggest
from sklearn_brnn.inspection import sobol_indices
from sklearn_brnn.plotting import PredictionBandDisplay, SobolDisplay

from ..helpers import default, quick

BOUNDS = {
    "A": (10, 60), "B": (0, 50), "C": set(range(5, 45, 5)),
    "solvent": ["water", "ethanol", "acetone"], "celsius": {50, 100},
}  # fmt: skip
MIXTURE = ({"A": 1, "B": 1, "C": 1}, 100, 100)


def cool_acetone(rows):
    return (rows["solvent"] != "acetone") | (rows["celsius"] == 50)


CONSTRAINTS = [MIXTURE, ({"A": 1, "B": -2}, None, 0), cool_acetone]


def strength(runs):
    return (
        runs["A"] / 10
        + np.sin(runs["C"] / 10)
        + (runs["solvent"] == "acetone")
        + runs["celsius"] / 100
    )


def assert_allowed(runs):
    assert_allclose(runs[["A", "B", "C"]].sum(axis=1), 100, rtol=1e-12)
    assert (runs["A"] <= 2 * runs["B"]).all()
    assert cool_acetone(runs).all()
    assert runs["A"].between(10, 60).all()
    assert runs["B"].between(0, 50).all()
    assert all(set(runs[name]) <= set(BOUNDS[name]) for name in ("C", "solvent", "celsius"))
    assert not runs.duplicated().any()


def drawn(bounds, constraints, count=1024):
    names = [f"x{j}" for j in range(len(bounds))]
    axes = [read_axis(entry, "x", None) for entry in bounds]
    region = Region(axes, names, read_constraints(constraints, names, lambda rows: rows))
    return table_at(axes, region.draw(count, np.random.default_rng(0))).astype(float)


@pytest.mark.parametrize("d", [3, 10])
def test_draws_on_a_simplex_have_its_beta_marginals(d):
    for low, others in [(1, d - 1), (None, d)]:
        rows = drawn([(0, 1)] * d, [([1] * d, low, 1)])
        assert kstest(rows[:, 0], beta(1, others).cdf).statistic < 0.06


def test_a_slab_of_a_millionth_is_filled_along_its_length():
    rows = drawn([(0, 1)] * 3, [({0: 1, 1: -1}, 0, 1e-6)])
    for values in (rows[:, 0], 1e6 * (rows[:, 0] - rows[:, 1]), rows[:, 2]):
        assert kstest(values, "uniform").statistic < 0.06


def test_a_rule_that_passes_a_millionth_is_filled():
    rows = drawn([(0, 1)] * 3, [lambda X: (np.abs(X - 0.3) < 0.005).all(axis=1)])
    for values in rows.T:
        assert kstest(values, "uniform", (0.295, 0.01)).statistic < 0.08


def test_steps_that_seldom_add_up_are_found():
    rows = drawn([set(range(30))] * 3, [([1009, 313, 17], 13_001, 13_001)], 16)
    assert_array_equal(rows @ [1009, 313, 17], 13_001)


def test_inequalities_that_leave_one_point():
    rows = drawn([(0, 1), (0, 1), 5], [({0: 1, 1: 1, 2: 1}, 7, None)], 4)
    assert_allclose(rows, [[1, 1, 5]] * 4)


@settings(max_examples=20)
@given(st.integers(0, 999))
def test_a_design_meets_any_constraints_that_a_known_row_meets(seed):
    rng = np.random.default_rng(seed)
    units, row = 10.0 ** rng.integers(-4, 5, 5), rng.integers(1, 9, 5)
    stepped = rng.random(5) < 0.4
    bounds = [
        set(u * np.arange(10)) if s else (0, 9 * u) for u, s in zip(units, stepped, strict=True)
    ]
    matrix = rng.integers(-2, 3, (3, 5)) + np.eye(3, 5) * 5
    low, high = matrix @ row - [0, 2, np.inf], matrix @ row + [0, 1, 0]
    constraints = list(zip(matrix / units, low, high, strict=True))
    runs = initial_design(bounds, 6, constraints=constraints, random_state=seed) / units
    assert ((low - 1e-9 <= runs @ matrix.T) & (runs @ matrix.T <= high + 1e-9)).all()
    assert_allclose(runs[:, stepped], runs[:, stepped].round())
    assert ((runs >= 0) & (runs <= 9 + 1e-12)).all()


def test_a_design_on_a_box_is_a_hypercube_of_low_discrepancy():
    runs = initial_design([(0, 2), (10, 20), norm(5, 1), 7], 20, random_state=0)
    unit = np.column_stack([runs[:, 0] / 2, runs[:, 1] / 10 - 1, norm.cdf(runs[:, 2], 5)])
    assert_array_equal(np.sort(np.floor(20 * unit), axis=0).T, [np.arange(20)] * 3)
    plain = [qmc.discrepancy(qmc.LatinHypercube(3, seed=seed).random(20)) for seed in range(9)]
    assert qmc.discrepancy(unit) < min(plain)
    assert_array_equal(runs[:, 3], 7)


@pytest.mark.parametrize("n", [6, 13, 24])
@pytest.mark.parametrize("constraints", [None, [MIXTURE]])
def test_levels_are_balanced(n, constraints):
    runs = initial_design(BOUNDS, n, constraints=constraints, random_state=n)
    assert list(runs) == list(BOUNDS)
    for name in ("solvent", "celsius"):
        counts = runs[name].value_counts()
        assert len(counts) == len(BOUNDS[name])
        assert counts.max() - counts.min() <= 1


def test_a_run_repeats_only_once_all_are_used():
    for n, counts in [(8, [1] * 8), (16, [2] * 8)]:
        runs = initial_design([{0, 1}] * 3, n, random_state=0)
        assert np.unique(runs, axis=0, return_counts=True)[1].tolist() == counts


@pytest.fixture(scope="module")
def formulation():
    runs = initial_design(BOUNDS, 20, constraints=CONSTRAINTS, random_state=0)
    return runs, default().fit(runs, strength(runs))


@pytest.mark.parametrize("goal", ["explore", "maximize", 6.0])
def test_every_row_that_is_returned_is_allowed(formulation, goal):
    runs, model = formulation
    assert_allowed(runs)
    assert_allowed(suggest(model, BOUNDS, 6, goal=goal, constraints=CONSTRAINTS, random_state=0))


def test_the_optimum_in_a_corner_of_the_constraints_is_found(formulation):
    best = suggest(
        formulation[1], BOUNDS, 2, goal="maximize", constraints=CONSTRAINTS, random_state=0
    )
    assert strength(best).max() > 8.32  # A = 60, B = 30 to 35, C = 10, in cool acetone: 8.34.


def test_candidates_and_pending_runs_need_not_be_allowed(formulation):
    model, others = formulation[1], initial_design(BOUNDS, 30, random_state=0)
    allowed = initial_design(BOUNDS, 5, constraints=CONSTRAINTS, random_state=1)
    options = {"goal": "maximize", "constraints": CONSTRAINTS, "random_state": 0}
    assert_allowed(suggest(model, None, 3, candidates=pd.concat([others, allowed]), **options))
    assert_allowed(suggest(model, BOUNDS, 3, pending=others, **options))
    with pytest.raises(ValueError, match="None of the candidates within bounds meets A"):
        suggest(model, None, candidates=others, **options)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (
            [MIXTURE, ({"A": 1}, 20, None), ({"A": 1, "B": 1}, None, 50)],
            r"meets A \+ B \+ C = 100 and A \+ B <= 50\.$",
        ),
        ([({"C": 1}, 11, 14)], "meets 11 <= C <= 14"),
        ([MIXTURE, cool_acetone, lambda rows: rows["A"] < 0], "cool_acetone and <lambda>"),
        ([({"solvent": 1}, 0, 1)], "'solvent', whose bounds must then be"),
        ([({"D": 1}, 0, 1)], "A key of a constraint"),
        ([({"A": 1}, 2, 1)], "low <= high"),
        ([({"A": np.nan}, 0, 1)], "finite"),
        (MIXTURE, "Each of constraints must be"),
        (cool_acetone, "must be a list"),
        ([lambda rows: rows["A"] - 30], "one boolean for each"),
    ],
)
def test_a_refusal_names_the_constraints(constraints, message):
    with pytest.raises(ValueError, match=message):
        initial_design(BOUNDS, 5, constraints=constraints)


def test_an_unfitted_model_points_to_the_first_design():
    with pytest.raises(NotFittedError, match="initial_design"):
        suggest(default(), BOUNDS)


@pytest.mark.parametrize(("n", "digits"), [(5, 12), (30, 12), (30, 1)])
def test_constant_sums_are_found_among_other_columns(n, digits):
    rng = np.random.default_rng(0)
    parts = [
        100 * rng.dirichlet([1] * 3, n),
        rng.normal(300, 40, (n, 1)),
        50 * rng.dirichlet([1] * 2, n),
    ]
    sums = constant_sums(np.hstack(parts).round(digits), False, list("abcdef"), list)
    assert sums.labels == ["a + b + c = 100", "e + f = 50"]
    assert not constant_sums(rng.random((n, 6)), False, list("abcdef"), list).labels


def test_a_date_is_no_part_of_a_sum():
    left = np.arange(8.0)
    frame = pd.DataFrame({"day": np.datetime64("2024-03-01") - left.astype("m8[D]"), "left": left})
    model = quick().fit(frame, np.sin(left))
    assert len(suggest(model, model.bounds_, 2, random_state=0)) == 2


def mixtures():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.dirichlet([1] * 3, 25), rng.random(25)])
    return X, 6 * X[:, 0] + 3 * X[:, 1] + 3 * X[:, 3] * 2**0.5


@pytest.mark.parametrize(
    "wrap", [lambda model: model, lambda model: make_pipeline(StandardScaler(), model)]
)
def test_a_constant_sum_is_kept_unless_constraints_are_given(wrap):
    model, box = wrap(quick()).fit(*mixtures()), [(0, 1)] * 4
    runs = suggest(model, box, 4, goal="maximize", random_state=0)
    assert_allclose(runs[:, :3].sum(axis=1), 1)
    assert runs[:, 0].max() > 0.99
    assert np.ptp(suggest(model, box, 4, constraints=[], random_state=0)[:, :3].sum(axis=1)) > 0.1
    with pytest.raises(ValueError, match=r"x0 \+ x1 \+ x2 = 1\. .*constraints=\[\]"):
        suggest(model, [(0.5, 1)] * 4)


def test_a_plot_keeps_a_constant_sum():
    X, y = mixtures()
    model, means = default().fit(X, y), X.mean(axis=0)
    display = PredictionBandDisplay.from_estimator(model, X, y)
    second = (1 - display.grid) * means[1] / (1 - means[0])
    expected = 6 * display.grid + 3 * second + 3 * np.median(X[:, 3]) * 2**0.5
    assert_allclose(display.prediction, expected, atol=0.01)


def test_tied_inputs_are_one_factor():
    """On the simplex, 6 a + 3 b has a variance of 1.5, as has the free input's term."""
    X, y = mixtures()
    result = sobol_indices(model := default().fit(X, y), [(0, 1)] * 4, random_state=0)
    assert result.tied == [["x0", "x1", "x2"]]
    assert_allclose(result.total_order, 0.5, atol=0.03)
    labels = SobolDisplay(result).plot().ax_.get_yticklabels()
    assert {label.get_text() for label in labels} == {"x0 + x1 + x2", "x3"}
    model = default().fit(X[:, [0, 1, 3]], y)
    rule = [lambda rows: rows[:, 0] + rows[:, 1] <= 1]
    result = sobol_indices(model, [(0, 1)] * 3, constraints=rule, random_state=0)
    assert result.tied == [["x0", "x1"]]
    assert_allclose(result.total_order, 0.5, atol=0.03)


def test_inputs_that_are_all_tied_have_no_indices():
    X, y = mixtures()
    with pytest.raises(ValueError, match=r"all are tied by x0 \+ x1 \+ x2 = 1"):
        sobol_indices(quick().fit(X[:, :3], y))


@pytest.mark.parametrize("goal", ["explore", "maximize"])
def test_a_batch_is_spread_over_an_input_that_never_varied(goal):
    X = np.column_stack([np.linspace(0, 1, 12), np.full(12, 0.5)])
    model = default().fit(X, np.sin(3 * X[:, 0]))
    for seed in range(5):
        runs = suggest(model, [(0, 1)] * 2, 4, goal=goal, random_state=seed)
        assert np.diff(np.sort([0.5, *runs[:, 1]])).min() > 0.2
    within = [({0: 1, 1: 1}, None, 1.2)]
    runs = suggest(model, [(0, 1), {0, 0.5, 1}], 5, goal=goal, constraints=within, random_state=0)
    assert len(np.unique(np.vstack([X, runs]), axis=0)) == 17
    assert runs.sum(axis=1).max() <= 1.2 + 1e-9
    tied = [({0: 1, 1: 1}, 1, 1)]
    assert_allclose(suggest(model, [(0, 1)] * 2, 3, goal=goal, constraints=tied).sum(axis=1), 1)


def test_an_input_that_never_varied_has_an_unknown_effect():
    X = np.column_stack([np.linspace(0, 1, 12), np.full(12, 0.5)])
    model = default().fit(X, np.sin(3 * X[:, 0]))
    assert_allclose(sobol_indices(model, [(0, 1)] * 2).total_order_interval, [[0, 0], [1, 1]])
    lower, upper = sobol_indices(model).total_order_interval
    assert lower[0] > 0.9 > 0.1 > upper[1]
    for goal in ("explore", "maximize"):
        assert np.ptp(suggest(model, [(0, 1)] * 2, 6, goal=goal, random_state=0)[:, 1]) > 0.4


def test_an_untried_level_may_be_suggested(formulation):
    bounds = BOUNDS | {"solvent": ["water", "ethanol", "toluene"]}
    assert "toluene" in set(suggest(formulation[1], bounds, 3, random_state=0)["solvent"])
