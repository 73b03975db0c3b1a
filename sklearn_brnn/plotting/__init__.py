"""Plots, as scikit-learn displays. Drawing needs matplotlib, the extra ``plot``."""

from ._band import PredictionBandDisplay
from ._hidden_size import HiddenSizeDisplay
from ._training import TrainingDisplay

__all__ = ["HiddenSizeDisplay", "PredictionBandDisplay", "TrainingDisplay"]
