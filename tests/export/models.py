"""Models that between them have every part that an export must carry."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from sklearn_brnn import HiddenSizeSearch, load

from ..helpers import (
    branin,
    central_differences,
    curves,
    default,
    lab_table,
    mixed,
    power_laws,
    quick,
    wave,
)

X, y = wave(40, n_inputs=3)
NASTY = ["a\"b'c */ /* %{ ??/", "line\nbreak\r\u2028 \\", '""" ! & µm # coding: rot13' + "µ\\" * 90]


POWER_X, POWER_Y = power_laws()
HOLED = np.where(np.arange(X.size).reshape(X.shape) % 7, np.cumsum(X, axis=1), np.nan)
CASES = {
    "odd_names": lambda: (quick(), pd.DataFrame(X, columns=NASTY), pd.Series(y, name=NASTY[1])),
    "odd_units": lambda: (quick(), X * [1e-25, 1, 0] + [0, 1e9, 3], 1e9 * y),
    "deep": lambda: (quick(hidden_layer_sizes=(3, 2, 2), activation="logistic"), X, np.c_[y, -y]),
    "relu": lambda: (quick(activation="relu"), X, y),
    "single": lambda: (
        quick(hidden_layer_sizes=1, activation="identity", combine="best"),
        X[:, :1],
        y,
    ),
    "logs": lambda: (quick(), POWER_X, POWER_Y),
    "kernel": lambda: (mixed(), X, np.c_[y, 0 * y, y**2]),
    "negative_logs": lambda: (mixed(), -POWER_X, -POWER_Y[:, 0]),
    "holes_and_bounds": lambda: (mixed(target_bounds=(-0.5, 2)), HOLED, np.clip(y, -0.5, 2)),
    "scaled_holes": lambda: (make_pipeline(StandardScaler(), quick()), HOLED, y),
    "loans": lambda: (mixed(), X, np.c_[y, np.where(np.arange(40) < 9, 2 * y + X[:, 2], np.nan)]),
    "no_inputs": lambda: (quick(), np.ones((40, 1)), y),
    "search": lambda: (HiddenSizeSearch(quick(), sizes=[1, 3]), X, y),
    "scalers": lambda: (
        make_pipeline(
            StandardScaler(), MinMaxScaler((-1, 3)), RobustScaler(), "passthrough", quick()
        ),
        X + 1e8,
        y,
    ),
    "pca": lambda: (
        make_pipeline(StandardScaler(with_mean=False), PCA(2, whiten=True), quick()),
        X,
        y,
    ),
    "scaled_logs": lambda: (make_pipeline(MaxAbsScaler(), quick()), POWER_X, POWER_Y),
}


LONG_X, LONG_Y = wave(200, noise=0)
NOISE = np.random.default_rng(0).standard_normal(200)
UNIT = (X[:, :2] + 1) / 2
CURVES = curves(noise=0.01, n_points=60)
# These add to the std. A fourth item has further arguments of `fit`.
PARTS = {
    "default": lambda: (default(), X, y),
    "sample_space": lambda: (
        quick(hidden_layer_sizes=(9, 5)),
        X[:20],
        np.c_[y, X[:, 2] ** 2 + NOISE[:40] / 9][:20],
    ),
    "varying_noise": lambda: (quick(), LONG_X, LONG_Y + (1 + LONG_X[:, 1]) ** 2 * NOISE / 9),
    "outlier": lambda: (
        mixed(noise_std=[None, 0.1]),
        X,
        np.c_[y + 5 * (np.arange(40) == 1), X[:, 2]],
    ),
    "weights": lambda: (quick(), X, y, {"sample_weight": 1 + np.arange(40)}),
    "groups": lambda: (mixed(), X, y + np.arange(40) % 5, {"groups": np.arange(40) % 5}),
    "bounded_curves": lambda: (
        default(target_bounds=(-0.3, None)),
        CURVES[0],
        np.maximum(CURVES[1], -0.3),
    ),
    "lab": lambda: (mixed(), *lab_table(50)),
}
EXACT = {
    "exact": lambda: (default(noise_std=0), UNIT, branin(UNIT)),
    "slopes": lambda: (
        mixed(),
        UNIT[:15],
        branin(UNIT[:15]),
        {"gradients": central_differences(branin, UNIT[:15])},
    ),
}
STORED = [path.stem for path in sorted((Path(__file__).parents[1] / "data").glob("version*.npz"))]
EVERY = [*CASES, *PARTS, *EXACT, *STORED]


class Example(NamedTuple):
    """`rows` are as users have them. `expected` is (rows, [prediction, std], targets)."""

    model: object
    rows: np.ndarray
    coded: np.ndarray
    expected: np.ndarray

    def assert_matches(self, found, digits):
        """To this many digits of each target's spread, and the std to six.

        On exact runs, `predict` itself has a rounding error of about 1e-8.
        """
        found = np.reshape(
            np.array(found, dtype=float), (len(self.rows), -1, self.expected.shape[2])
        )
        spread = np.maximum(
            self.expected[:, 0].std(axis=0), 1e-3 * abs(self.expected[0, 0]) + 1e-300
        )
        errors = abs(found - self.expected[:, : found.shape[1]]) / spread
        exact = np.max(getattr(self.model, "noise_std_", np.inf) / spread) < 1e-3
        assert errors[:, 0].max() < 10.0 ** -min(digits, 7 if exact else 99)
        assert errors.max() < 1e-6


@cache
def example(name):
    """A few training rows, and others between them and beyond."""
    if name in STORED:
        model = load(Path(__file__).parents[1] / "data" / f"{name}.npz")
        coded = model._model.runs.X if len(model.y_train_) else np.array(model.bounds_).T
    else:
        model, inputs, targets, *more = (CASES | PARTS | EXACT)[name]()
        model.fit(inputs, targets, **dict(*more))
        coded = model._model.runs.X if name == "lab" else np.array(inputs)
    low, high = np.nanmin(coded, axis=0), np.nanmax(coded, axis=0)
    new = low + (high - low) * np.array([[0.3], [0.6], [1.2]])
    is_category = getattr(model, "is_categorical_", False)
    coded = np.vstack([coded[:5], np.where(is_category, coded[0], new)])
    rows = model._model.predictive.columns.decode(coded) if hasattr(model, "bounds_") else coded
    table = pd.DataFrame(rows, columns=getattr(model, "feature_names_in_", None))
    expected = np.stack(model.predict(table, return_std=True), axis=1)
    return Example(model, rows, coded, expected.reshape(len(rows), 2, -1))


FAR = ["default", "negative_logs", "holes_and_bounds", "varying_noise", "loans"]


def far_from(name):
    """Rows at which exponentials underflow, and their predictions beside their std."""
    own = example(name)
    rows = np.outer([-1e6, -30, 0, 30, 1e3, 1e12], own.coded[-1])
    return own.model, rows, np.column_stack(own.model.predict(rows, return_std=True))
