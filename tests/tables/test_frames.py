"""Frames of every library, cells of every type, and rows that go back as they came."""

import subprocess
import sys
from datetime import time, timedelta, timezone
from enum import Enum

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_brnn import load, save
from sklearn_brnn.design import suggest
from sklearn_brnn.plotting import PredictionBandDisplay

from ..helpers import default, lab_table, wave

FRAME, y = lab_table(30)
LIBRARIES = pytest.mark.parametrize("hold", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
Alloy = Enum("Alloy", ["brass", "steel", "zinc"])


@pytest.fixture(scope="module")
def expected():
    return default().fit(FRAME, y).predict(FRAME)


@LIBRARIES
@pytest.mark.parametrize("dtypes", [{}, {"alloy": "category"}])
def test_names_types_and_holes_are_read(hold, dtypes, expected):
    table, targets = hold(FRAME.astype(dtypes)), hold(pd.DataFrame({"wear": y}))
    model = default().fit(table, targets)
    assert (list(model.feature_names_in_), model.target_names_) == (list(FRAME), ["wear"])
    assert_array_equal(model.predict(table)[:, 0], expected)
    assert_array_equal(default().fit(table, targets["wear"]).predict(FRAME), expected)
    holed = FRAME.assign(alloy=FRAME["alloy"].where(FRAME.index != 3)).astype(dtypes)
    assert_array_equal(model.predict(hold(holed)), model.predict(holed))


@LIBRARIES
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_swapped_columns_are_refused(hold):
    frame = pd.DataFrame(wave(30)[0], columns=["a", "b"])
    with pytest.raises(ValueError, match="feature names should match"):
        default().fit(hold(frame), y).predict(hold(frame[["b", "a"]]))


@LIBRARIES
def test_suggestions_join_the_users_own_table(hold, tmp_path):
    days = FRAME["day"].dt.as_unit("us").dt.tz_localize("Asia/Tokyo")
    table = hold(FRAME.assign(day=days))
    save(default().fit(table, y), tmp_path / "model.npz")
    model = load(tmp_path / "model.npz")
    runs = suggest(model, model.bounds_, 2, random_state=0)
    assert type(runs) is type(table)
    assert str(nw.from_native(runs).schema["day"].time_zone) == "Asia/Tokyo"
    assert list(map(type, nw.from_native(runs).schema.values())) == [
        nw.Float64, nw.String, nw.Boolean, nw.Datetime,
    ]  # fmt: skip
    assert model.bounds_[3] == (days.min(), days.max())
    assert PredictionBandDisplay.from_estimator(model, table, y, feature="day").train[0].size == 30


WITHOUT_PANDAS = """
import sys

class NoPandas:
    def find_spec(self, name, *_):
        if name in ("pandas", "pyarrow"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoPandas())
import numpy as np, polars as pl
from sklearn_brnn import BayesianRegularizedMLPRegressor, design, inspection

runs = pl.DataFrame({"heat": np.linspace(0, 1, 12), "metal": ["Pd", "Ni"] * 6})
model = BayesianRegularizedMLPRegressor().fit(runs, runs["heat"] ** 2)
inspection.sobol_indices(model)
assert pl.concat([runs, design.suggest(model, model.bounds_)]).height == 13
"""


def test_polars_needs_no_pandas():
    done = subprocess.run([sys.executable, "-c", WITHOUT_PANDAS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_pipeline_that_hides_its_library_answers_in_that_of_the_candidates():
    frame = pl.DataFrame(wave(40)[0], schema=["a", "b"])
    model = make_pipeline(StandardScaler(), default()).fit(frame[:30], y)
    if not hasattr(model, "feature_names_in_"):
        pytest.skip("this scikit-learn does not see the names of this polars")
    assert isinstance(suggest(model, None, candidates=frame), pl.DataFrame)


@pytest.mark.parametrize("zone", ["America/Chicago", timezone(timedelta(hours=-9, minutes=-30))])
def test_a_pipeline_gets_dates_in_the_zone_of_the_bounds(zone):
    def hours(frame):
        return (frame["start"].dt.hour + frame["start"].dt.minute / 60).to_numpy()[:, None]

    starts = pd.DataFrame({"start": pd.date_range("2024-05-01", periods=12, freq="2h", tz=zone)})
    model = make_pipeline(FunctionTransformer(hours), default())
    model.fit(starts, (hours(starts)[:, 0] - 9) ** 2)
    runs = suggest(model, [starts["start"].iloc[[0, -1]].tolist()], goal="minimize", random_state=0)
    assert_allclose(hours(runs), 9, atol=0.1)


def test_a_table_of_floats_gets_floats():
    model = default().fit(*wave(20))
    assert suggest(model, [(-1, 1), [-1, 0, 1]], random_state=0).dtype == float


def test_enum_members_are_levels_by_their_names(expected):
    frame = FRAME.assign(alloy=[Alloy[name] for name in FRAME["alloy"]])
    assert_array_equal(default().fit(frame, y).predict(frame), expected)


def test_periods_are_the_dates_of_their_starts(expected):
    frame = FRAME.assign(day=FRAME["day"].dt.to_period("D"))
    assert_array_equal(default().fit(frame, y).predict(frame), expected)


def test_times_of_day_are_durations_since_midnight():
    hours = np.arange(30) % 24
    clock, since = [[time(h, 30)] for h in hours], (60 * hours[:, None] + 30).astype("m8[m]")
    assert_array_equal(
        default().fit(clock, y).predict(clock), default().fit(since, y).predict(since)
    )


@pytest.mark.parametrize(
    "levels", [pd.period_range("2024-01", periods=3, freq="M"), [time(6), time(14), time(22)]]
)
def test_periods_and_times_may_also_be_levels(levels):
    frame = pd.DataFrame({"shift": list(levels) * 10})
    for model in (
        default().fit(frame.astype("category"), y),
        default(categorical_features=["shift"]).fit(frame, y),
    ):
        assert model.categories_[0].tolist() == list(map(str, levels))
        assert model.in_domain(frame).all()


@pytest.mark.filterwarnings("error::DeprecationWarning")
@pytest.mark.parametrize("dtype", ["M8[D]", "m8[s]"])
def test_masked_times_are_missing(dtype):
    times = np.ma.masked_equal(np.arange(30)[:, None], 4).astype(dtype)
    found = default().fit(times, y).X_train_[:, 0]
    assert [row for row, cell in enumerate(found) if cell is None] == [4]


def test_a_lazy_frame_is_refused():
    with pytest.raises(ValueError, match="Collect it"):
        default().fit(pl.from_pandas(FRAME).lazy(), y)
