"""Against the textbook trainer: time to reach its test error, and the paper's whole sweep."""

from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import root_mean_squared_error
from sklearn.neural_network import MLPRegressor

from sklearn_brnn import BayesianRegularizedMLPRegressor, HiddenSizeSearch

from ..peeling_study import PAPER, networks
from ..peers import fit_scaled
from ..problems import uci_split
from ..records import IMAGES
from .common import NO_PILOTS, Figures, seconds
from .foresee_hagan import ForeseeHagan

UNITS = 16
DRAWS = 1
ITERATIONS = np.unique(np.geomspace(3, 1000, 10).astype(int))


def curves(folder: Path, draw: int) -> dict[str, np.ndarray]:
    """Rows of (seconds, test RMSE) by method."""
    X, y, X_test, y_test, _ = uci_split(folder, draw)
    error = partial(root_mean_squared_error, y_test)
    baseline = ForeseeHagan(X, y[:, None], UNITS)
    run = baseline.train(draw, epochs=1000)
    errors = [error(baseline.predict(w, X_test)) for w in run.weights]
    ours, mlp = [], []
    for max_iter in ITERATIONS:
        model = BayesianRegularizedMLPRegressor(
            UNITS, n_restarts=1, max_iter=max_iter, random_state=draw, **NO_PILOTS
        )
        ours.append((seconds(partial(model.fit, X, y)), error(model.predict(X_test))))
        if model.stop_reason_ != "max_iter":
            break
    for max_iter in 3 * ITERATIONS[::2]:
        model = MLPRegressor(
            hidden_layer_sizes=UNITS,
            activation="tanh",
            solver="lbfgs",
            max_iter=max_iter,
            random_state=draw,
        )
        fit = partial(fit_scaled, model.fit, X, y)
        mlp.append((seconds(fit), error(fit().predict(X_test))))
    return {
        "sklearn-brnn, one restart": np.array(ours),
        "Foresee-Hagan": np.column_stack([run.seconds, errors]),
        "MLPRegressor, L-BFGS": np.array(mlp),
    }


def time_to_error(data: Path) -> Figures:
    """Medians over the splits, each relative to the baseline's final time or error."""
    figure, grid = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
    for name, ax in zip(["yacht", "energy", "concrete", "kin8nm"], grid.flat, strict=True):
        figures: dict[str, list[float]] = {}
        for draw in range(DRAWS):
            lines = curves(data / "uci" / name / "data", draw)
            ours, baseline, _ = lines.values()
            time, error = baseline[-1]
            found = {
                "time to its error": ours[ours[:, 1] <= error, 0].min(initial=np.inf) / time,
                "time to within 5%": ours[ours[:, 1] <= 1.05 * error, 0].min(initial=np.inf) / time,
                "time to our stop": ours[-1, 0] / time,
                "error at our stop": ours[-1, 1] / error,
            }
            for what, value in found.items():
                figures.setdefault(what, []).append(value)
            for index, (label, line) in enumerate(lines.items()):
                ax.loglog(
                    *line.T, color=f"C{index}", lw=1, alpha=0.7, label=None if draw else label
                )
        ax.set(title=name, xlabel="Seconds", ylabel="Test RMSE")
        yield from ((name, what, np.median(values)) for what, values in figures.items())
    grid[0, 0].legend()
    figure.savefig(IMAGES / "error_against_time.png", dpi=100)


def paper_sweep(data: Path) -> Figures:
    ours, whole, settled = 0.0, 0.0, 0.0
    for X, Y, _, _ in networks():
        search = HiddenSizeSearch(BayesianRegularizedMLPRegressor(**PAPER, random_state=0))
        ours += seconds(partial(search.fit, X, Y))
        for units, seed in product(range(1, 17), range(PAPER["n_restarts"])):
            run = ForeseeHagan(X, Y, units).train(seed, PAPER["max_iter"])
            whole, settled = whole + run.seconds[-1], settled + run.seconds[run.settled]
    yield "the paper's sweep", "speed-up over the baseline, at its stop", whole / ours
    yield "the paper's sweep", "speed-up over the baseline, settled", settled / ours
