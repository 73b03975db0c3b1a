"""One adapter per method. Each fits the training rows and returns a predictor."""

import os
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from .releases import package

GP_MAX_ROWS = 2000
TUNING_ROWS = 2000
WIDE = 20  # Inputs. Past this, further starts of a GP take minutes, and so does plain kriging.
PENALTIES = np.logspace(-8, 4, 25)
TRAINBR = {
    "hidden_layer_sizes": 10,
    "prior": "shared",
    "noise": "shared",
    "scaling": "minmax",
    "log_scale": None,
    "likelihood": "gaussian",
    "n_restarts": 1,
}


class Scaled:
    """A peer for one target, fitted to standardized columns, some of which may be logarithms."""

    def __init__(
        self,
        fit: Callable,
        X: np.ndarray,
        y: np.ndarray,
        log_inputs: bool = False,
        log_target: bool = False,
    ) -> None:
        self.logged, self.floor = (X.min(axis=0) > 0) & log_inputs, X.min(axis=0) / 100
        self.log_target, self.inputs = log_target, StandardScaler().fit(self._logs(X))
        z = np.log(y) if log_target else y
        self.centre, self.spread = z.mean(), z.std() or 1.0
        self.model = fit(self._scale(X), (z - self.centre) / self.spread)
        self.log_jacobian = -len(y) * np.log(self.spread) - z.sum() * log_target

    def _logs(self, X: np.ndarray) -> np.ndarray:
        X = X.copy()
        X[:, self.logged] = np.log(np.maximum(X, self.floor)[:, self.logged])
        return X

    def _scale(self, X: np.ndarray) -> np.ndarray:
        return self.inputs.transform(self._logs(X))

    def _unscale(self, values: Any) -> np.ndarray:
        z = self.centre + self.spread * np.asarray(values)
        return np.exp(z) if self.log_target else z

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._unscale(self.model.predict(self._scale(X)))

    def predict_interval(self, X: np.ndarray, confidence: float) -> np.ndarray:
        mean, std = self.model.predict(self._scale(X), return_std=True)
        reach = std * norm.isf((1 - confidence) / 2)
        return self._unscale([mean - reach, mean + reach])


class EachTarget(NamedTuple):
    models: list[Scaled]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([model.predict(X) for model in self.models])

    def predict_interval(self, X: np.ndarray, confidence: float) -> np.ndarray:
        return np.stack([model.predict_interval(X, confidence) for model in self.models], axis=2)


def fit_scaled(fit: Callable, X: np.ndarray, y: np.ndarray) -> EachTarget:
    return EachTarget([Scaled(fit, X, column) for column in y.reshape(len(y), -1).T])


def _gp(n_inputs: int, smoothness: float, starts: int, seed: int) -> GaussianProcessRegressor:
    lengths = np.full(n_inputs, np.sqrt(n_inputs))
    kernel = ConstantKernel(1, (1e-3, 1e4)) * Matern(lengths, (1e-2, 1e3), nu=smoothness)
    kernel += WhiteKernel(0.1, (1e-9, 10))
    restarts = starts - 1 if n_inputs <= WIDE else 0
    return GaussianProcessRegressor(kernel, n_restarts_optimizer=restarts, random_state=seed)


def matern_gp(X: np.ndarray, y: np.ndarray, seed: int, starts: int = 3) -> EachTarget:
    return fit_scaled(lambda X, y: _gp(X.shape[1], 2.5, starts, seed).fit(X, y), X, y)


def evidence_gp(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    """Each kernel and choice of logarithms gets one start, and the best of them three."""

    def best(column: np.ndarray) -> Scaled:
        def fit(starts: int, smoothness: float, *logs: bool) -> Scaled:
            return Scaled(_gp(X.shape[1], smoothness, starts, seed).fit, X, column, *logs)

        def evidence(option: tuple) -> float:
            peer = fit(1, *option)
            return peer.model.log_marginal_likelihood_value_ + peer.log_jacobian

        inputs, target = {False, bool((X.min(axis=0) > 0).any())}, {False, bool(column.min() > 0)}
        return fit(3, *max(product([2.5, np.inf], inputs, target), key=evidence))

    return EachTarget([best(column) for column in y.reshape(len(y), -1).T])


class Kriging:
    """smt's kriging, behind scikit-learn's `predict`."""

    def __init__(self, X: np.ndarray, y: np.ndarray, seed: int, exact: bool) -> None:
        from smt.surrogate_models import KPLS, KRG  # Slow to import, and few runs need it.

        self.used = np.ptp(X, axis=0) > 0
        options = {"print_global": False, "eval_noise": not exact, "n_start": 3, "seed": seed}
        wide = self.used.sum() > WIDE
        self.model = KPLS(n_comp=3, **options) if wide else KRG(**options)
        self.model.set_training_values(X[:, self.used], y)
        self.model.train()

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict_values(X[:, self.used])[:, 0]


def kriging(X: np.ndarray, y: np.ndarray, seed: int, exact: bool = False) -> EachTarget:
    return fit_scaled(lambda X, y: Kriging(X, y, seed, exact), X, y)


class Egobox:
    """egobox's kriging with its defaults, behind scikit-learn's `predict`. It interpolates."""

    def __init__(self, X: np.ndarray, y: np.ndarray, seed: int) -> None:
        os.environ["RAYON_NUM_THREADS"] = "1"  # Like every other method.
        from egobox import Gpx

        self.model = Gpx.builder(seed=seed).fit(X, y)

    def predict(self, X: np.ndarray, return_std: bool = False) -> Any:
        mean = self.model.predict(X)
        return (mean, np.sqrt(self.model.predict_var(X))) if return_std else mean


def egobox(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    return fit_scaled(partial(Egobox, seed=seed), X, y)


def ridge(X: np.ndarray, y: np.ndarray, seed: int, degree: int = 1) -> EachTarget:
    def fit(X: np.ndarray, y: np.ndarray) -> Any:
        terms = PolynomialFeatures(degree, include_bias=False)
        return make_pipeline(terms, RidgeCV(PENALTIES)).fit(X, y)

    return fit_scaled(fit, X, y)


def quadratic(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    return ridge(X, y, seed, degree=2)


def extra_trees(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    return fit_scaled(lambda X, y: ExtraTreesRegressor(200, random_state=seed).fit(X, y), X, y)


def tuned_mlp(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    def fit(X: np.ndarray, y: np.ndarray) -> MLPRegressor:
        model = MLPRegressor(activation="tanh", solver="lbfgs", max_iter=400, random_state=seed)
        grid = [
            {"hidden_layer_sizes": [(10,)], "alpha": [1e-4, 0.1]},
            {"hidden_layer_sizes": [(50,)], "alpha": [0.01, 0.3, 5]},
        ]
        folds = KFold(3, shuffle=True, random_state=seed)
        search = GridSearchCV(model, grid, cv=folds, scoring="neg_mean_squared_error", refit=False)
        rows = np.random.default_rng(seed).permutation(len(X))[:TUNING_ROWS]
        best = search.fit(X[rows], y[rows]).best_params_
        return model.set_params(**best, max_iter=1500).fit(X, y)

    return fit_scaled(fit, X, y)


def boosting_model(n_rows: int, seed: int) -> HistGradientBoostingRegressor:
    # The default of 20 rows a leaf could not split the smallest problems at all.
    leaf = int(np.clip(n_rows // 20, 2, 20))
    return HistGradientBoostingRegressor(min_samples_leaf=leaf, random_state=seed)


def boosting(X: np.ndarray, y: np.ndarray, seed: int) -> EachTarget:
    return fit_scaled(lambda X, y: boosting_model(len(X), seed).fit(X, y), X, y)


def brnn(X: np.ndarray, y: np.ndarray, seed: int, version: str | None = None, **settings) -> Any:
    return package(version).BayesianRegularizedMLPRegressor(random_state=seed, **settings).fit(X, y)


def trainbr_model(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    return brnn(X, y, seed, **TRAINBR)


# The present code, and the release that it is measured against.
VERSIONS = {"brnn": None, "brnn_0.2.0": "0.2.0"}
OURS = {method: partial(brnn, version=version) for method, version in VERSIONS.items()}
METHODS: dict[str, Callable[..., Any]] = {
    **OURS,
    "gp": matern_gp,
    "evidence_gp": evidence_gp,
    "kriging": kriging,
    "egobox": egobox,
    "ridge": ridge,
    "quadratic": quadratic,
    "extra_trees": extra_trees,
    "trainbr_model": trainbr_model,
    "mlp_tuned": tuned_mlp,
    "boosting": boosting,
}
_USUAL = ["gp", "evidence_gp", "kriging", "ridge", "quadratic", "extra_trees", "trainbr_model"]
PEERS = {
    "exact": [*_USUAL, "egobox"],
    "dense": ["gp", "egobox"],
    "noisy": _USUAL,
    "tables": _USUAL,
    "uci": ["gp", "trainbr_model", "mlp_tuned", "boosting"],
}
WITH_INTERVALS = {*OURS, "gp", "evidence_gp", "egobox", "trainbr_model"}
