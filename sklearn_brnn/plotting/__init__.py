"""Plots, as scikit-learn displays. Drawing needs matplotlib, the extra ``plot``."""

from ._band import PredictionBandDisplay
from ._contour import ContourDisplay
from ._hidden_size import HiddenSizeDisplay
from ._leave_one_out import LeaveOneOutDisplay
from ._pareto import ParetoDisplay
from ._profiler import ProfilerDisplay
from ._sobol import SobolDisplay
from ._training import TrainingDisplay

__all__ = [
    "ContourDisplay",
    "HiddenSizeDisplay",
    "LeaveOneOutDisplay",
    "ParetoDisplay",
    "PredictionBandDisplay",
    "ProfilerDisplay",
    "SobolDisplay",
    "TrainingDisplay",
]
