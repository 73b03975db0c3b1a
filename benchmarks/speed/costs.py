"""The cost of an iteration, a default fit, a prediction, and of work spread over two cores."""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPRegressor

from sklearn_brnn import BayesianRegularizedMLPRegressor

from ..peers import brnn, matern_gp
from ..problems import uci_split
from .common import NO_PILOTS, Figures, seconds, teacher

SHAPES = {"tall": (9000, 9, 20, 1), "wide": (250, 400, 6, 1), "many outputs": (2000, 12, 20, 16)}


def iteration(data: Path) -> Figures:
    for case, (n_rows, n_inputs, units, n_outputs) in SHAPES.items():
        X, y = teacher(n_rows, n_inputs, n_outputs)
        for figure, settings in [("defaults", {}), ("no pilots", NO_PILOTS)]:
            model = BayesianRegularizedMLPRegressor(units, n_restarts=1, random_state=0, **settings)
            each = seconds(partial(model.fit, X, y), repeats=2) / model.n_iter_
            J = np.random.default_rng(0).random((y.size, model.n_weights_))
            yield case, figure, each / seconds(partial(np.matmul, J.T, J), repeats=5)


def default_fit(data: Path) -> Figures:
    for name in ("energy", "concrete"):
        ours = theirs = 0.0
        for draw in range(2):
            X, y, *_ = uci_split(data / "uci" / name / "data", draw)
            ours += seconds(partial(brnn, X, y, draw))
            theirs += seconds(partial(matern_gp, X, y, draw, starts=1))
        yield name, "fit time over the one-start Gaussian process's", ours / theirs
    large = partial(brnn, *teacher(300, 8), 0, hidden_layer_sizes=(100, 100))
    yield "(100, 100) on 300 rows", "seconds", seconds(large)


def prediction(data: Path) -> Figures:
    X, y = teacher(100_000, 8)
    model = brnn(X[:150], y[:150], 0, kernel=False)
    widths = [len(intercepts) for intercepts in model.intercepts_[:-1]]
    mlp = MLPRegressor(hidden_layer_sizes=widths, activation="tanh", max_iter=1).fit(
        X[:150], y[:150]
    )
    mlp.coefs_, mlp.intercepts_ = model.coefs_, model.intercepts_
    for n_rows, number in [(1, 500), (100_000, 1)]:
        ours, theirs = (seconds(partial(m.predict, X[:n_rows]), 7, number) for m in (model, mlp))
        yield f"predict, n = {n_rows:,}", "time over MLPRegressor's", ours / theirs


def against_a_process(data: Path) -> Figures:
    """Its hyperparameters do not affect its speed, so they are not fitted."""
    X, noisy = teacher(10_000, 8)
    exact = np.sin(X[:, :4].sum(axis=1)) + X[:, 4] * X[:, 5]
    for n_rows, (kind, y) in product((30, 300, 1500), {"noisy": noisy, "exact": exact}.items()):
        peer = GaussianProcessRegressor(Matern(np.ones(8), nu=2.5), alpha=0.01, optimizer=None)
        models = brnn(X[:n_rows], y[:n_rows], 0), peer.fit(X[:n_rows], y[:n_rows])
        calls = {"One row": (X[-1:], False, 200), "10,000 rows with std": (X, True, 1)}
        for figure, (rows, std, number) in calls.items():
            ours, theirs = (seconds(partial(m.predict, rows, std), 3, number) for m in models)
            yield f"{n_rows:,} {kind} rows", figure, ours / theirs


def two_cores(data: Path) -> Figures:
    brnn(*teacher(500, 8), 0, n_jobs=2)  # Start the workers.
    tables = {
        "power": uci_split(data / "uci/power-plant/data", 0)[:2],
        "1,500 rows": teacher(1500, 8),
    }
    for name, table in tables.items():
        one, two = (seconds(partial(brnn, *table, 0, n_jobs=n_jobs)) for n_jobs in (1, 2))
        yield f"n_jobs=2 on {name}, a fit of {one:.0f} seconds", "speed-up", one / two
    X, y = teacher(2000, 8)

    def search(inner_jobs: int | None) -> None:
        model = BayesianRegularizedMLPRegressor(n_jobs=inner_jobs, random_state=0)
        GridSearchCV(model, {"hidden_layer_sizes": [10, 12]}, cv=2, n_jobs=2, refit=False).fit(X, y)

    nested, outer = (seconds(partial(search, n_jobs)) for n_jobs in (2, None))
    yield (
        "n_jobs=2 inside GridSearchCV(n_jobs=2)",
        "time over the search's jobs alone",
        nested / outer,
    )
