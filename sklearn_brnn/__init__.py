"""Neural network regression by Levenberg-Marquardt with Bayesian regularization."""

from ._regressor import BayesianRegularizedMLPRegressor
from ._search import HiddenSizeSearch
from ._storage.files import load, save

__version__ = "0.3.0.dev0"
__all__ = ["BayesianRegularizedMLPRegressor", "HiddenSizeSearch", "load", "save"]
