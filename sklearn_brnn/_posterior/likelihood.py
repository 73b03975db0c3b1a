"""How likely one measured row of targets is at any inputs, given the model's own error there."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import chi2
from scipy.stats import t as student_t

from . import tuning
from .marginal import Errors, errors_at, loadings_of
from .predictive import Predictive


class Terms(NamedTuple):
    """By row, in units of the targets' spreads.

    Along independent axes, the `squares` of the residuals and the `model`'s squared scale. `rest`
    is the sum of squares along axes where the model has no error. `short` says by how much each
    target falls short of its reading, and `variance` is the model's part in that.
    """

    squares: np.ndarray
    model: np.ndarray
    rest: np.ndarray
    short: np.ndarray
    variance: np.ndarray


class Likelihood:
    """The model's errors are Student's t: Gaussian, times one factor that is summed over.

    They go together as a basis says, or else by their `correlation`, and `inflation` multiplies
    their variance. The measurement's noise is Gaussian, in the targets' own units. Where
    `noise_std` is NaN, it is the model's. A reading at a bound, or a logged target's zero, is
    censored: it says only that the target is beyond it, on that `side`.
    """

    def __init__(
        self,
        predictive: Predictive,
        correlation: np.ndarray | None,
        inflation: float,
        measured: np.ndarray,
        noise_std: np.ndarray,
    ) -> None:
        targets, noise, (low, high) = predictive.scales.targets, predictive.noise, predictive.bounds
        self.predictive, self.measured, self.given = predictive, measured, ~np.isnan(noise_std)
        std = np.where(self.given, noise_std, noise.stated / np.sqrt(noise.typical_weight))
        self.side = 1 * (measured >= high) - (measured <= low)
        self.warped, slope = np.clip(measured, low, high), np.ones(len(measured))
        # A reading that noise may have taken far along its warp is compared in its own units.
        self.is_raw = np.zeros(len(measured), dtype=bool)
        for k, warp in targets.warped:
            value = self.warped[k : k + 1]
            if not std[k]:
                side, value = warp.censored(value)
                self.side[k] = side[0] or self.side[k]
            slope[k], self.warped[k] = warp.slope(value)[0], warp.forward(value)[0]
            self.is_raw[k] = std[k] > 0 and not 0 < std[k] * slope[k] < tuning.CLEAR_READING
        self.seen = ~np.isnan(measured) & (targets.spread > 0)
        self.read = self.seen & (self.side == 0)
        self.correlation, self.inflation = correlation, inflation
        # What a spread is in the units of comparison. A raw reading's is that at the centre.
        raw_spread = targets.undo_slope(np.zeros((1, targets.used.sum())))[0]
        self.unit = np.select([self.is_raw, self.seen], [raw_spread, targets.spread], 1)
        self.loadings = loadings_of(predictive) / self.unit
        std = std * np.where(self.is_raw, 1, slope) / self.unit
        self.noise = self._with_lack_of_fit(std**2) + tuning.LEAST_NOISE**2
        self.least_noise = self.noise[self.read].min(initial=1)
        self.dof = predictive.dof_by_target[self.seen].min(initial=predictive.dof.max())

    def _with_lack_of_fit(self, noise: np.ndarray) -> np.ndarray:
        """What a basis leaves out is in part its own fault, which no instrument mends."""
        predictive, clear = self.predictive, self.read & ~self.is_raw
        targets, basis = predictive.scales.targets, predictive.basis
        if not basis:
            return noise
        left = np.zeros(len(noise))
        left[targets.used] = basis.scatter / predictive.noise.typical_weight
        left[targets.used] += basis.unexplained * basis.leverage.sum()
        left[self.is_raw] = 0
        noise = np.where(self.given, np.maximum(noise, left), noise + left)
        # The measured curve shows its own noise too, in what no sum of components can follow.
        shapes, scaled = self.loadings.T[clear], ((self.warped - targets.centre) / self.unit)[clear]
        scores, _, rank, _ = np.linalg.lstsq(shapes, scaled, rcond=None)
        if len(scaled) > rank:
            shown = np.sum((scaled - shapes @ scores) ** 2) / (len(scaled) - rank)
            noise[clear] += max(shown - noise[clear].mean(), 0)
        return noise

    def _errors(self, moments: np.ndarray) -> Errors:
        """Where the noise is given, those of the function and of a new group's offset."""
        predictive = self.predictive
        usual = errors_at(predictive, moments, predictive.noise.typical_weight)
        if not self.given.any():
            return usual
        exact = errors_at(predictive, moments, np.finfo(float).max)
        function_centre = predictive.distribution(moments, np.inf)[0]
        return usual._replace(
            centre=np.where(self.given, function_centre, usual.centre),
            shared=(exact if self.given[self.seen].all() else usual).shared,
            own=np.where(self.given, exact.own, usual.own),
        )

    def terms(self, moments: np.ndarray) -> Terms:
        errors, read = self._errors(moments), self.read
        short, stretch = self.warped - errors.centre, np.ones_like(errors.centre)
        for k in np.flatnonzero(self.is_raw):
            warp, centre = self.predictive.scales.targets.warps[k], errors.centre[:, k]
            short[:, k] = self.measured[k] - warp.inverse(centre)
            stretch[:, k] = warp.inverse_slope(centre)
        short, stretch = short / self.unit, stretch * np.sqrt(self.inflation)
        variance = (errors.own / self.unit**2 + errors.shared @ self.loadings**2) * stretch**2
        # In these units, the noise is the same at all targets, and so along any axes.
        evened = np.sqrt(self.least_noise / self.noise[read])
        residuals = short[:, read] * evened
        if self.correlation is None:
            axes = _of_components(
                residuals, stretch[:, read] * evened, errors.shared, self.loadings[:, read]
            )
        else:
            scales = np.sqrt(variance[:, read]) * evened
            axes = _of_targets(residuals, scales, self.correlation[np.ix_(read, read)])
        return Terms(*axes, short[:, self.seen], variance[:, self.seen])

    def _standardized(self, terms: Terms, blur: float) -> np.ndarray:
        return terms.short / np.sqrt(terms.variance + self.noise[self.seen] + blur)

    def misfit(self, terms: Terms) -> np.ndarray:
        """By row, the root mean square of the residuals in their own scales."""
        z = self._standardized(terms, 0)
        return np.sqrt(np.mean(np.where(z * self.side[self.seen] < 0, 0, z) ** 2, axis=1))

    def log(self, terms: Terms, blur: float) -> np.ndarray:
        """By row and up to a constant, if the noise had `blur` more variance."""
        factors, noise = np.geomspace(*tuning.TAIL_FACTORS) ** 2, self.least_noise + blur
        above = chi2.cdf(self.dof / np.sqrt(factors[1:] * factors[:-1]), self.dof)
        weights = -np.diff(above, prepend=1, append=0)
        variances = (factor * terms.model + noise for factor in factors)
        given_factor = [
            -(terms.squares / each + np.log(each)).sum(axis=1) / 2 for each in variances
        ]
        total = logsumexp(given_factor, axis=0, b=weights[:, None]) - terms.rest / noise / 2
        if (side := self.side[self.seen]).any():
            # Censored readings go together, so the least likely one stands for all.
            margins = (-side * self._standardized(terms, blur))[:, side != 0]
            total += student_t.logcdf(margins.min(axis=1), self.dof)
        return np.asarray(total)


def _of_targets(
    residuals: np.ndarray, scales: np.ndarray, correlation: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first three `Terms`, along the eigenvectors of each row's covariance."""
    values, vectors = np.linalg.eigh(scales[:, None] * correlation * scales[:, :, None])
    squares = np.einsum("nk,nkj->nj", residuals, vectors) ** 2
    return squares, np.abs(values), np.zeros(len(residuals))


def _of_components(
    residuals: np.ndarray, stretch: np.ndarray, variances: np.ndarray, loadings: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same for B'B, where B = sqrt(variances) * loadings * stretch, from the small B B'."""
    roots, size = np.sqrt(variances), len(loadings)
    pairs = (loadings[:, None] * loadings).reshape(size**2, loadings.shape[1])
    gram = (stretch**2 @ pairs.T).reshape(-1, size, size) * roots[:, None] * roots[:, :, None]
    values, vectors = np.linalg.eigh(gram)
    along = np.einsum("nk,nkj->nj", (residuals * stretch) @ loadings.T * roots, vectors)
    values = np.maximum(values, np.finfo(float).eps * values[:, -1:] + np.finfo(float).tiny)
    squares = along**2 / values
    return squares, values, (residuals**2).sum(axis=1) - squares.sum(axis=1)
