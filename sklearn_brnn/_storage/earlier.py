"""What only the models of earlier formats do."""

from functools import cached_property

import numpy as np

from .._model import FittedModel
from .._posterior.joint import Joint, joint_of
from .._posterior.predictive import Predictive
from .._report.runs import Support
from .._report.tuning import SAME_VALUE


class MedianPredictive(Predictive):
    """Up to format 2, the function of a logged target was its median, and `predict` its mean."""

    @property
    def function_shift(self) -> np.ndarray:
        return np.zeros_like(self.shift)


class RowlessModel(FittedModel):
    """Format 1 kept each input's range, and not the rows."""

    @cached_property
    def joint(self) -> Joint:
        donors = self.predictive.completion.donors
        return joint_of(self.predictive, donors, self.diagnostics.importances)

    @cached_property
    def support(self) -> Support:
        low, high = self.diagnostics.input_range
        margin = SAME_VALUE * np.maximum(np.abs(low), np.abs(high))
        return Support(low - margin, high + margin, np.zeros(len(low), dtype=bool), None)
