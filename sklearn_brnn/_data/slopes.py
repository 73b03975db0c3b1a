"""Measured slopes, which members match by central differences of their own values."""

from typing import NamedTuple

import numpy as np

from .observations import Observations
from .scale import Scales, centre_and_spread, varies


class Slopes(NamedTuple):
    """One entry for each site and feature with a slope. `values` has the outputs, NaN if unknown.

    They are changes of the scaled targets over one `unit`, the feature's standard deviation.
    `log_jacobian` takes their density to that of the slopes as given, in standard deviations of the
    target over those of the input. So it compares between warps, and does not hang on units.
    """

    site: np.ndarray
    feature: np.ndarray
    unit: np.ndarray
    values: np.ndarray
    log_jacobian: np.ndarray

    def take(self, chosen: np.ndarray) -> "Slopes":
        return Slopes(*(each[chosen] for each in self))

    def at(self, sites: np.ndarray) -> "Slopes":
        """Those of some sites, which are given in order and then numbered afresh."""
        own = self.take(np.isin(self.site, sites))
        return own._replace(site=np.searchsorted(sites, own.site))

    def moved(self, Z: np.ndarray, steps: np.ndarray | float) -> np.ndarray:
        """Each entry's site, so many units further along its feature."""
        rows = Z[self.site]
        rows[np.arange(len(rows)), self.feature] += steps * self.unit
        return rows


def scaled_slopes(rows: Observations, scales: Scales, Z: np.ndarray) -> Slopes | None:
    """Averaged by site. One counts only beside its target's value, in a row without holes."""
    if rows.slopes is None:
        return None
    (inputs, targets), columns, unit = scales, rows.columns, Z.std(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):  # A logarithm is level below its floor.
        jacobian = targets.slope(rows.Y)[..., None] * (unit / inputs.slope(rows.X))[:, None]
        given = rows.slopes[:, targets.used][..., columns.column_of_feature[inputs.used]]
        seen = np.isfinite(given * np.log(jacobian)) & ~columns.is_indicator[inputs.used]
        seen &= ~np.isnan(rows.Y[:, targets.used, None])
        seen &= ~np.isnan(rows.X[:, None, inputs.used]).any(axis=2, keepdims=True)
        spreads = [
            _spreads(table[:, scale.used])
            for table, scale in zip((rows.X, rows.Y), scales, strict=True)
        ]
        log_jacobian = np.log(jacobian) + np.log(spreads[1])[:, None] - np.log(spreads[0])
        weights = rows.weights[:, None, None] * seen
        total, values, log_jacobian = (
            np.add.reduceat(np.where(seen, weights * each, 0), rows.site_starts).swapaxes(1, 2)
            for each in (1, given * jacobian, log_jacobian)
        )
        site, feature = cells = np.nonzero(total.any(axis=2))
        means = (each[cells] / total[cells] for each in (values, log_jacobian))
        return Slopes(site, feature, unit[feature], *means) if site.size else None


def _spreads(table: np.ndarray) -> np.ndarray:
    pairs = zip(table.T, varies(table), strict=True)
    return np.array(
        [centre_and_spread(v[~np.isnan(v)], "standard")[1] if moves else 1.0 for v, moves in pairs]
    )
