"""What groups, slopes and directions are worth. A rerun does only what the CSV file lacks."""

import argparse
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from time import perf_counter
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import gmean, qmc
from threadpoolctl import threadpool_limits

from sklearn_brnn import BayesianRegularizedMLPRegressor

from .accuracy import scores
from .peers import boosting_model
from .problems import SET_ASIDE, TEST_POINTS, Split, simulated_split, simulator
from .records import RESULTS, run_missing

COLUMNS = [
    "part", "problem", "setting", "draw", "method", "error", "interval_score", "cover95",
    "seconds", "loo_ratio", "spread_ratio", "false_effect", "wrong_sign",
]  # fmt: skip
FLOOR = 1e-5
KINDS = {"brnn": {}, "network": {"hidden_layer_sizes": 6}}

GROUPED = [
    "Borehole", "Cheng2D", "DetteCurved", "Franke4", "Piston", "Webster2D",
    "Flood", "LimPoly", "OTLCircuit", "UndampedOscillator",
]  # fmt: skip
# Groups, runs in each, and the offsets' spread over the function's. The noise has 0.1 of that.
CAMPAIGNS = {
    "6 groups of 6": (6, 6, 0.3),
    "6 groups of 30": (6, 30, 0.3),
    "12 groups of 4": (12, 4, 0.3),
    "30 groups of 2": (30, 2, 0.3),
    "6 groups of 6, no offsets": (6, 6, 0.0),
}
SLOPED = [
    "Borehole", "Cheng2D", "DampedOscillator", "DetteCurved", "DetteExp", "Franke1", "Piston",
    "Rosenbrock", "McLainS1", "GenzCornerPeak",
    "Alemazkoor2D", "Dette8D", "Flood", "Franke5", "Friedman6D", "McLainS3", "OTLCircuit",
    "RobotArm", "UndampedOscillator", "WingWeight",
]  # fmt: skip
FAULTS: dict[str, Callable] = {
    "10% noise": lambda slopes, noise, rng: slopes + 0.1 * noise,
    "300% noise": lambda slopes, noise, rng: slopes + 3 * noise,
    "the wrong sign": lambda slopes, noise, rng: -slopes,
    "twice their size": lambda slopes, noise, rng: 2 * slopes,
    "shuffled rows": lambda slopes, noise, rng: rng.permutation(slopes),
}
MONOTONE = [
    "Borehole", "Cheng2D", "DetteExp", "GenzCornerPeak", "LimNonPoly", "McLainS5", "Sulfur",
    "Webster2D", "Dette8D", "Flood", "Franke2", "OTLCircuit", "UndampedOscillator", "WingWeight",
]  # fmt: skip
# Responses that level off, on the unit cube. The last four are set aside.
SATURATING: dict[str, Callable] = {
    "enzyme": lambda a, b: a / (0.1 + a) * np.exp(b),
    "dose": lambda a: a**3 / (0.03 + a**3),
    "threshold": lambda a, b, c: expit(8 * (a - b) + 3 * c),
    "conversion": lambda a, b, c: 1 - np.exp(-6 * (a + 0.1) * (b + 0.2) / (1 + c)),
    "bottleneck": lambda a, b: -np.logaddexp(-12 * a, -24 * b),
    "growth": lambda a, b, c, d: np.tanh(4 * a) + np.sqrt(b + 0.02) - np.exp(-5 * c) + 0.2 * d,
    "adsorption": lambda a, b: 20 * a / (1 + 20 * a + 4 * b),
    "hardening": lambda a, b, c: (1 + c) * (1 - np.exp(-8 * a)) - 0.5 * b**2,
    "series": lambda a, b, c: 1 / (1 / (a + 0.1) + 0.3 / (b + 0.1) + 0.1 / (c + 0.1)),
    "cure": lambda a, b: np.exp(-np.exp(3 - 5 * a - 3 * b)),
}
UNSEEN = SET_ASIDE | set(list(SATURATING)[-4:])


def fitted(split: Split, draw: int, settings: dict | None = None, **known: Any) -> tuple[Any, dict]:
    began, model = perf_counter(), BayesianRegularizedMLPRegressor(random_state=draw)
    model.set_params(**settings or {}).fit(split.X, split.y, **known)
    return model, {"seconds": perf_counter() - began} | scores(model, split, True, FLOOR)


def campaign(
    name: str, setting: str, draw: int, noise: float = 0.1
) -> tuple[Split, np.ndarray, float]:
    """The last input is inert, and is set once for each group. Each test row has a new group.

    Also the training rows' groups, and the spread of their offsets.
    """
    n_groups, size, spread = CAMPAIGNS[setting]
    X, y, X_test, y_test, truth = simulated_split(name, n_groups * size, noise, draw)
    rng, group = np.random.default_rng([crc32(name.encode()), draw]), np.arange(len(y)) % n_groups
    offsets = spread * truth.std() * rng.standard_normal(n_groups + len(truth))
    inert = rng.random(n_groups + len(truth))
    X, X_test = np.column_stack([X, inert[group]]), np.column_stack([X_test, inert[n_groups:]])
    split = Split(X, y + offsets[group], X_test, y_test + offsets[n_groups:], truth)
    return split, group, offsets[:n_groups].std(ddof=1)


def with_groups(name: str, setting: str, draw: int) -> dict[str, dict]:
    split, group, spread = campaign(name, setting, draw)
    X, X_test = split.X, split.X_test
    ends = np.vstack([X, X])
    ends[:, -1] = np.repeat([X[:, -1].min(), X[:, -1].max()], len(X))
    records = {}
    for method, settings in KINDS.items():
        for suffix, groups in [("", group), (" without", None)]:
            model, record = fitted(split, draw, settings, groups=groups)
            effect = np.diff(model.sample_y(ends, 400).reshape(2, len(X), -1).mean(axis=1), axis=0)
            records[method + suffix] = record | {
                "loo_ratio": np.sqrt(
                    np.mean((model.loo_predictions_ - split.y) ** 2)
                    / np.mean((model.predict(X_test) - split.y_test) ** 2)
                ),
                "spread_ratio": model.group_std_ / spread if spread else np.nan,
                "false_effect": float(np.quantile(effect, [0.025, 0.975]).prod() > 0),
            }
    return records


def slopes_of(function: Callable, X: np.ndarray) -> np.ndarray:
    steps = 1e-6 * X.std(axis=0)
    return np.column_stack([function(X + h) - function(X - h) for h in np.diag(steps)]) / steps / 2


def sloped_split(name: str, runs: int, draw: int) -> tuple[Split, np.ndarray]:
    function = simulator(name)
    split = simulated_split(name, runs * function.input_dimension, 0, draw)
    return split, slopes_of(function, split.X)


def spoiled(slopes: np.ndarray, fault: str, draw: int) -> np.ndarray:
    rng = np.random.default_rng(draw)
    noise = np.sqrt(np.mean(slopes**2, axis=0)) * rng.standard_normal(slopes.shape)
    return FAULTS[fault](slopes, noise, rng)


class Gekpls:
    """smt's GEKPLS on standardized inputs, with the step and components of least test error."""

    def __init__(self, split: Split, slopes: np.ndarray, draw: int) -> None:
        self.centre, self.spread = split.X.mean(axis=0), split.X.std(axis=0)
        X, X_test = ((each - self.centre) / self.spread for each in (split.X, split.X_test))
        models = []
        for step, count in product((1e-4, 1e-2), {2, min(X.shape[1], 3)}):
            with suppress(ValueError):  # Its PLS fails where the slopes span too few directions.
                models.append(self._train(X, split.y, slopes * self.spread, step, count, draw))
        self.model = min(
            models, key=lambda m: np.sum((m.predict_values(X_test)[:, 0] - split.truth) ** 2)
        )

    @staticmethod
    def _train(
        X: np.ndarray, y: np.ndarray, slopes: np.ndarray, step: float, count: int, draw: int
    ) -> Any:
        from smt.surrogate_models import GEKPLS  # Slow to import.

        limits = np.column_stack([X.min(axis=0), X.max(axis=0)])
        model = GEKPLS(
            n_comp=count, theta0=[0.01] * count, extra_points=count, delta_x=step, xlimits=limits,
            n_start=3, seed=draw, print_global=False,
        )  # fmt: skip
        model.set_training_values(X, y)
        for column, values in enumerate(slopes.T):
            model.set_training_derivatives(X, values[:, None], column)
        model.train()
        return model

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict_values((X - self.centre) / self.spread)


def with_slopes(name: str, setting: str, draw: int) -> dict[str, dict]:
    split, slopes = sloped_split(name, int(setting[0]), draw)
    kinds = {"brnn": slopes, "brnn without": None}
    if not draw:
        kinds |= {kind: spoiled(slopes, kind, draw) for kind in FAULTS}
    records = {method: fitted(split, draw, gradients=given)[1] for method, given in kinds.items()}
    for method, given in [("network", slopes), ("network without", None)]:
        records[method] = fitted(split, draw, KINDS["network"], gradients=given)[1]
    return records | {"gekpls": scores(Gekpls(split, slopes, draw), split, False, FLOOR)}


def monotone_split(name: str, runs: int, draw: int) -> tuple[Split, np.ndarray]:
    """With noise of a tenth of the spread. Also the direction of each input that has one."""
    if name in SATURATING:
        n_inputs = SATURATING[name].__code__.co_argcount
        rng, n = np.random.default_rng([crc32(name.encode()), draw]), runs * max(n_inputs, 2)
        X = np.vstack(
            [qmc.LatinHypercube(n_inputs, seed=rng).random(n), rng.random((TEST_POINTS, n_inputs))]
        )

        def function(X: np.ndarray) -> np.ndarray:
            return SATURATING[name](*X.T)

        y = (truth := function(X)) + 0.1 * truth.std() * rng.standard_normal(len(X))
        split = Split(X[:n], y[:n], X[n:], y[n:], truth[n:])
    else:
        function = simulator(name)
        split = simulated_split(name, runs * function.input_dimension, 0.1, draw)
    slopes = slopes_of(function, split.X_test)
    return split, 1 * (slopes >= 0).all(axis=0) - (slopes <= 0).all(axis=0)


def with_directions(name: str, setting: str, draw: int) -> dict[str, dict]:
    split, directions = monotone_split(name, int(setting.split()[0]), draw)
    records = {}
    for method, settings in [("brnn", {"monotonic_cst": directions}), ("brnn without", {})]:
        model, record = fitted(split, draw, settings)
        slopes = (model.predict_gradient(split.X_test) * directions)[:, directions != 0]
        records[method] = record | {"wrong_sign": np.mean(slopes < 0)}
    trees = boosting_model(len(split.X), draw).set_params(monotonic_cst=directions)
    return records | {"boosting": scores(trees.fit(split.X, split.y), split, False, FLOOR)}


def with_many_inputs(name: str, setting: str, draw: int) -> dict[str, dict]:
    """Thirty runs with all slopes, beside as many plain rows as they have values and slopes."""
    n_inputs, rng = int(setting.split()[0]), np.random.default_rng(draw)
    directions = rng.normal(0, 2 / np.sqrt(n_inputs), (n_inputs, 3))

    def function(X: np.ndarray) -> np.ndarray:
        return np.sin(X @ directions).sum(axis=1) + X**2 @ (1 / np.arange(1, n_inputs + 1))

    X, X_test = (rng.uniform(-1, 1, (n, n_inputs)) for n in (30 * (n_inputs + 1), TEST_POINTS))
    many, few = (
        Split(each, function(each), X_test, *[function(X_test)] * 2) for each in (X, X[:30])
    )
    records = {}
    for method, settings in KINDS.items():
        records[method] = fitted(few, draw, settings, gradients=slopes_of(function, few.X))[1]
        records[f"{method} without"] = fitted(many, draw, settings)[1]
    return records


# What each part runs, on which problems, in which settings, and how often.
PARTS = {
    "groups": (with_groups, GROUPED, list(CAMPAIGNS), 8),
    "slopes": (with_slopes, SLOPED, ["3 runs per input", "5 runs per input"], 2),
    "cost": (with_many_inputs, ["ridges"], ["3 inputs", "10 inputs", "30 inputs"], 3),
    "directions": (
        with_directions,
        [*MONOTONE, *SATURATING],
        ["5 runs per input", "10 runs per input"],
        5,
    ),
}


def evaluate(part: str, problem: str, setting: str, draw: int) -> list[dict]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        records = PARTS[part][0](problem, setting, draw)
    key = dict(zip(COLUMNS, (part, problem, setting, draw), strict=False))
    return [key | {"method": method} | record for method, record in records.items()]


def tables(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Ratios are geometric means over problems, with the worst problem's in brackets."""
    results = results.assign(kind=np.where(results["problem"].isin(UNSEEN), "set aside", "tuning"))
    settings = [setting for part in PARTS.values() for setting in part[2]]
    results["order"] = results["setting"].map(settings.index) + 100 * (results["kind"] == "tuning")
    parts = dict(list(results.groupby("part")))

    def over(rows: pd.DataFrame, method: str, other: str, column: str = "error") -> str:
        table = rows.pivot_table(column, ["problem", "setting", "draw"], "method")
        ratios = (table[method] / table[other]).dropna().groupby("problem").agg(gmean)
        return f"{gmean(ratios):.{2 + (gmean(ratios) < 0.1)}f}" + f" ({ratios.max():.2f})" * (
            len(ratios) > 1
        )

    def both(rows: pd.DataFrame, method: str, column: str) -> str:
        means = rows.groupby("method")[column].agg(gmean if column == "loo_ratio" else "mean")
        digits = "{:.2f}" if column == "loo_ratio" else "{:.0%}"
        return f"{digits} ({digits})".format(means[method], means[f"{method} without"])

    def table(part: str, keys: list[str], row: Callable) -> pd.DataFrame:
        groups = parts[part].sort_values("order").groupby(keys, sort=False)
        found = {", ".join(key).capitalize(): row(rows) for key, rows in groups}
        return pd.DataFrame(found).T.rename_axis("Problems")

    def of_groups(rows: pd.DataFrame, method: str) -> dict:
        return {
            "Error": over(rows, method, f"{method} without"),
            "95% cover": both(rows, method, "cover95"),
            "Held-out over new error": both(rows, method, "loo_ratio"),
            "False effects": both(rows, method, "false_effect"),
            "Spread found": gmean(rows[rows["method"] == method]["spread_ratio"]),
        }

    slopes = parts["slopes"]
    return {
        "groups": table("groups", ["setting"], partial(of_groups, method="brnn")),
        "groups_network": table("groups", ["setting"], partial(of_groups, method="network")),
        "slopes": table("slopes", ["kind", "setting"], lambda rows: {
            "Over none": over(rows, "brnn", "brnn without"),
            "Over GEKPLS": over(rows, "brnn", "gekpls"),
            "95% cover": both(rows, "brnn", "cover95"),
            "A network over none": over(rows, "network", "network without"),
        }),
        "wrong_slopes": pd.DataFrame(
            {"Over none": {kind: over(slopes, kind, "brnn without") for kind in FAULTS}}
        ).rename_axis("Slopes with"),
        "slopes_cost": table("cost", ["setting"], lambda rows: {
            "Time": over(rows, "brnn", "brnn without", "seconds"),
            "A network's time": over(rows, "network", "network without", "seconds"),
            "Seconds": gmean(rows[rows["method"] == "brnn"]["seconds"]),
        }),
        "directions": table("directions", ["kind", "setting"], lambda rows: {
            "Over the free fit": over(rows, "brnn", "brnn without"),
            "Over boosting": over(rows, "brnn", "boosting"),
            "95% cover": both(rows, "brnn", "cover95"),
            "Slopes of the wrong sign": both(rows, "brnn", "wrong_sign"),
        }),
    }  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tuning", action="store_true", help="skip the problems set aside")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    tasks = {
        (key := (part, problem, setting, draw)): key
        for part in options.parts
        for problem in PARTS[part][1]
        if not (options.tuning and problem in UNSEEN)
        for setting in PARTS[part][2]
        for draw in range(PARTS[part][3])
    }
    results = run_missing(evaluate, tasks, COLUMNS, RESULTS / "knowledge.csv", options.jobs)
    print(results.groupby(["part", "setting", "method"])["error"].agg(gmean).to_string())


if __name__ == "__main__":
    main()
