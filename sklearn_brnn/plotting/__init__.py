"""Plots, as scikit-learn displays. Drawing needs matplotlib, the extra ``plot``."""

from ._band import PredictionBandDisplay
from ._hidden_size import HiddenSizeDisplay
from ._leave_one_out import LeaveOneOutDisplay
from ._sobol import SobolDisplay
from ._training import TrainingDisplay

__all__ = [
    "HiddenSizeDisplay",
    "LeaveOneOutDisplay",
    "PredictionBandDisplay",
    "SobolDisplay",
    "TrainingDisplay",
]
