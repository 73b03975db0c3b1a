"""One adapter per method. Each fits the training rows and returns a predictor."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import norm
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler

import sklearn_brnn

GP_MAX_ROWS = 2000
TUNING_ROWS = 2000
TRAINBR = {
    "hidden_layer_sizes": 10,
    "prior": "shared",
    "noise": "shared",
    "scaling": "minmax",
    "log_scale": None,
    "likelihood": "gaussian",
    "n_restarts": 1,
}


class Scaled(NamedTuple):
    """Peers fitted to standardized data: one for all outputs, or one each."""

    inputs: StandardScaler
    targets: StandardScaler
    models: list

    def predict(self, X: np.ndarray, return_std: bool = False) -> Any:
        X = self.inputs.transform(X)
        if not return_std:
            return self.targets.inverse_transform(
                np.column_stack([model.predict(X) for model in self.models])
            )
        mean, std = np.stack([model.predict(X, return_std=True) for model in self.models], axis=2)
        return self.targets.inverse_transform(mean), std * self.targets.scale_

    def predict_interval(self, X: np.ndarray, confidence: float) -> tuple[np.ndarray, np.ndarray]:
        mean, std = self.predict(X, return_std=True)
        return norm.interval(confidence, mean, std)


def fit_scaled(fit: Callable, X: np.ndarray, y: np.ndarray, *, apart: bool) -> Scaled:
    Y = y.reshape(len(y), -1)
    inputs, targets = StandardScaler().fit(X), StandardScaler().fit(Y)
    X, Y = inputs.transform(X), targets.transform(Y)
    columns = Y.T if apart or Y.shape[1] == 1 else [Y]
    return Scaled(inputs, targets, [fit(X, column) for column in columns])


def gaussian_process(X: np.ndarray, y: np.ndarray, seed: int, starts: int = 3) -> Scaled:
    lengths = np.full(X.shape[1], np.sqrt(X.shape[1]))
    kernel = ConstantKernel(1, (1e-3, 1e4)) * Matern(lengths, (1e-2, 1e3), nu=2.5)
    kernel += WhiteKernel(0.1, (1e-9, 10))

    def fit(X: np.ndarray, y: np.ndarray) -> GaussianProcessRegressor:
        model = GaussianProcessRegressor(kernel, n_restarts_optimizer=starts - 1, random_state=seed)
        return model.fit(X, y)

    return fit_scaled(fit, X, y, apart=True)


def default_mlp(X: np.ndarray, y: np.ndarray, seed: int) -> Scaled:
    return fit_scaled(MLPRegressor(random_state=seed).fit, X, y, apart=False)


def tuned_mlp(X: np.ndarray, y: np.ndarray, seed: int) -> Scaled:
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

    return fit_scaled(fit, X, y, apart=False)


def boosting(X: np.ndarray, y: np.ndarray, seed: int) -> Scaled:
    def fit(X: np.ndarray, y: np.ndarray) -> HistGradientBoostingRegressor:
        # The default of 20 rows a leaf could not split the smallest problems at all.
        leaf = int(np.clip(len(X) // 20, 2, 20))
        return HistGradientBoostingRegressor(min_samples_leaf=leaf, random_state=seed).fit(X, y)

    return fit_scaled(fit, X, y, apart=True)


def brnn(X: np.ndarray, y: np.ndarray, seed: int, **settings: Any) -> Any:
    return sklearn_brnn.BayesianRegularizedMLPRegressor(random_state=seed, **settings).fit(X, y)


def trainbr_model(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    return brnn(X, y, seed, **TRAINBR)


METHODS: dict[str, Callable[..., Any]] = {
    "brnn": brnn,
    "gp": gaussian_process,
    "mlp": default_mlp,
    "mlp_tuned": tuned_mlp,
    "boosting": boosting,
    "trainbr_model": trainbr_model,
}
WITH_INTERVALS = {"brnn", "gp", "trainbr_model"}
