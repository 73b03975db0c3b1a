"""What a column's transform must be able to do, and the one that changes nothing."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Warp:
    """A rising map from a column's own values to those that members work with: here, itself."""

    def forward(self, values: np.ndarray) -> np.ndarray:
        return values

    def inverse(self, warped: np.ndarray) -> np.ndarray:
        return warped

    def slope(self, values: np.ndarray) -> np.ndarray:
        """Of `forward`."""
        return np.ones_like(values)

    def inverse_slope(self, warped: np.ndarray) -> np.ndarray:
        return np.ones_like(warped)

    def undefined(self, values: np.ndarray) -> np.ndarray:
        """Values that have no warped value of their own, though `forward` gives them one."""
        return np.zeros(values.shape, dtype=bool)

    def stand_in(self, predicted: np.ndarray) -> np.ndarray:
        """Values to fit in place of undefined targets, given their warped predictions."""
        return self.inverse(predicted)

    def censored(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For undefined values, their side as 1 or -1, and the value that they lie beyond."""
        return np.zeros(values.shape), values

    def shortfall(self, values: np.ndarray) -> np.ndarray:
        """How much further out an input lies than `forward` shows, with its sign."""
        return np.zeros_like(values)

    def interval(self, lower: np.ndarray, upper: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.inverse(lower), self.inverse(upper)

    def std(self, centre: np.ndarray, warped_std: np.ndarray) -> np.ndarray:
        """Half the width of the one-sigma band."""
        return warped_std

    def mean_shift(self, values: np.ndarray, predicted: np.ndarray, variance: float) -> float:
        """What to add to warped predictions so that their inverse is the mean, not the median."""
        return 0.0
