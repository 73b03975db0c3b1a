"""Neural network regression by Levenberg-Marquardt with Bayesian regularization."""

from ._regressor import BayesianRegularizedMLPRegressor
from ._search import HiddenSizeSearch
from ._storage import load, save

__version__ = "0.1.0"
__all__ = ["BayesianRegularizedMLPRegressor", "HiddenSizeSearch", "load", "save"]
