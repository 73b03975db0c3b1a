"""A quick Gaussian process for each output, on which the choices before training rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .._blocks import by_blocks
from .._data.completion import Completion, total_moments
from .._data.observations import Observations
from .._data.scale import Scales, Warps, fit_scales
from .._data.training import HeldOut, TrainingSet, pool, scaled_sites
from .._kernel.families import PILOT
from .._kernel.fitting import FittedProcess, fit_process, moments_in_group
from .._kernel.mode import Mode
from .._options import Options
from .._parallel import Workers
from . import tuning

T = TypeVar("T")


class _Once(Generic[T]):
    """A cached property without Python 3.11's lock, which all instances share.

    A pilot that waited for its workers under that lock would block the pilots on those workers.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, pilot: Any, owner: type) -> T:
        return vars(pilot).setdefault(self.compute.__name__, self.compute(pilot))


class _Settled(NamedTuple):
    training: TrainingSet
    fits: list[FittedProcess]
    blur: np.ndarray | float


@dataclass(frozen=True)
class Pilot:
    """Some rows under some warps. Nothing is fitted until it is asked for.

    `modes` are hyperparameters that another pilot found for the same sites. `variances` are factors
    on the noise variance, by row and output. A pilot judges single rows, so its predictions have
    the offset that the other rows of their group show.
    """

    rows: Observations
    warps: Warps
    options: Options
    workers: Workers
    modes: tuple[Mode | None, ...] | None = None
    variances: np.ndarray | float = 1.0

    @_Once
    def _readings(self) -> Observations:
        """The rows, without the targets that their warp cannot take."""
        pairs = zip(self.warps.targets, self.rows.Y.T, strict=True)
        undefined = np.column_stack([warp.undefined(values) for warp, values in pairs])
        return self.rows._replace(Y=np.where(undefined, np.nan, self.rows.Y))

    @_Once
    def scales(self) -> Scales:
        network = self.options.network
        student = network.likelihood == "student"
        return fit_scales(self._readings, network.scaling, self.warps, student=student)

    @_Once
    def _sites(self) -> tuple[np.ndarray, Completion, np.ndarray]:
        return scaled_sites(self.rows, self.scales.inputs)

    @property
    def completion(self) -> Completion:
        return self._sites[1]

    @property
    def directions(self) -> np.ndarray:
        """By scaled feature. That which marks a blank has none."""
        columns = self.rows.columns
        by_column = np.zeros(len(columns.kinds)) + (self.options.network.directions or 0)
        by_feature = by_column[columns.column_of_feature] * ~columns.is_indicator
        return by_feature[self.scales.inputs.used]

    @_Once
    def _pooled(self) -> TrainingSet:
        inputs, _, lost = self._sites
        pooled = pool(self._readings, self.scales, inputs, self.options.noise_std, self.variances)
        may_warp, own = self.options.network.log_scale == "auto", self.warps.own_inputs
        return pooled._replace(hole_variance=lost, may_warp=may_warp, own_inputs=own)

    @_Once
    def incomplete(self) -> np.ndarray:
        """The rows that lack an input."""
        return np.isnan(self.rows.X).any(axis=1, where=self.scales.inputs.used)

    def _fit(self, training: TrainingSet, modes: tuple | None) -> list[FittedProcess]:
        modes = modes or (None,) * training.T.shape[1]
        tasks = [(training, output, mode) for output, mode in enumerate(modes)]
        return list(self.workers.map(_fit_output, tasks))

    @_Once
    def _settled(self) -> _Settled:
        """A hole is fitted at its mean, with the error that this makes as further noise."""
        training = pooled = self._pooled
        if not self.incomplete.any():
            return _Settled(training, self._fit(training, self.modes), 0.0)
        sites = self.rows.site[self.incomplete]
        holes = np.isnan(self.scales.inputs.apply(self.rows.X[self.incomplete]))
        blur = np.zeros_like(training.T)
        # At first, all inputs are taken to matter alike.
        share = 1 / np.bincount(training.input_of)[training.input_of] / (training.input_of[-1] + 1)
        blur[sites] = np.outer(holes @ share, np.nanvar(training.T, axis=0))
        fits = self._fit(pooled._replace(known=pooled.known + blur), None)

        # Between the filled rows a pilot may imagine effects. Its own errors there bound them.
        most = np.array([_mean_square_error(training, fit, sites) for fit in fits])
        for _ in range(tuning.HOLE_ROUNDS):
            offset, spread = self.over_holes(fits)
            error = spread + offset**2
            blur[sites] = error * most / np.maximum(error.mean(axis=0), most + np.finfo(float).tiny)
            training = pooled._replace(known=pooled.known + blur)
            fits = self._fit(training, None)
        return _Settled(training, fits, blur)

    def over_holes(self, fits: list[FittedProcess]) -> tuple[np.ndarray, np.ndarray]:
        """For incomplete rows, the mean and variance of what completing adds to the filled row."""

        def means(Z: np.ndarray) -> np.ndarray:
            mean = np.hstack([by_blocks(fit.process.mean, Z) for fit in fits])
            return np.stack([mean, 0 * mean], axis=1)

        Z = self.scales.inputs.apply(self.rows.X[self.incomplete])
        average, spread = self.completion.apply(means, Z, total_moments).swapaxes(0, 1)
        return average - means(self._pooled.Z[self.rows.site[self.incomplete]])[:, 0], spread

    @property
    def training(self) -> TrainingSet:
        return self._settled.training if self.incomplete.any() else self._pooled

    @property
    def fits(self) -> list[FittedProcess]:
        return self._settled.fits

    @property
    def log_evidence(self) -> np.ndarray:
        """By output, in its own units, at the mode of the hyperparameters."""
        return self.training.log_density + np.array([fit.mode.log_posterior for fit in self.fits])

    @property
    def spread(self) -> np.ndarray:
        """By output, the size against which a residual is large or small."""
        targets = self.scales.targets
        least = (self.options.least_spread * np.ones(len(targets.used)))[targets.used]
        return np.maximum(np.nanstd(self.training.T, axis=0), least / targets.divisor)

    def with_rows(self, rows: Observations) -> "Pilot":
        return replace(self, rows=rows, modes=None)

    def with_variances(self, variances: np.ndarray) -> "Pilot":
        """The two share their scaled inputs, which on a long table are most of the memory."""
        other = replace(self, modes=None, variances=variances)
        vars(other).update(scales=self.scales, _sites=self._sites)
        return other

    def _moments(self, Z: np.ndarray, group: np.ndarray | None) -> np.ndarray:
        """Mean and variance, stacked. The groups that no fit has seen are all alike."""
        if group is None or self.training.group is None:
            return self._in_group(Z, [np.empty(0)] * len(self.fits)).swapaxes(0, 1)
        fitted = [self.training.group[fit.sites] for fit in self.fits]
        group = np.where(np.isin(group, np.concatenate(fitted)), group, -1)
        moments = np.empty((len(Z), 2, len(self.fits)))
        for label in np.unique(group):
            members = [each == label for each in fitted]
            moments[group == label] = self._in_group(Z[group == label], members)
        return moments.swapaxes(0, 1)

    def _in_group(self, Z: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
        def moments(Z: np.ndarray) -> np.ndarray:
            each = map(partial(moments_in_group, Z=Z), self.fits, members)
            return np.concatenate(list(each), axis=2)

        return by_blocks(lambda block: self.completion.apply(moments, block, total_moments), Z)

    def predict(self, rows: Observations) -> np.ndarray:
        """The scaled mean, and the variance without noise, stacked."""
        return self._moments(self.scales.inputs.apply(rows.X), rows.group)

    def with_stand_ins(self, rows: Observations) -> Observations:
        """The rows, with a likely value for each target that its warp cannot take."""
        targets, Y = self.scales.targets, rows.Y.copy()
        for target, warp in targets.warped:
            if (undefined := warp.undefined(Y[:, target])).any():
                warped = targets.stretch(self.predict(rows.take(undefined))[0]) + targets.centre
                Y[undefined, target] = warp.stand_in(warped[:, target])
        return rows if np.array_equal(Y, rows.Y, equal_nan=True) else rows._replace(Y=Y)

    def residuals_at(self, others: Observations) -> tuple[np.ndarray, np.ndarray]:
        """The scaled residuals of rows that the pilot has not seen, and their variances."""
        others, targets = others.on_scale_of(self.rows), self.scales.targets
        mean, variance = self.predict(others)
        warped = targets.apply(self.with_stand_ins(others).Y)
        for target, warp in targets.warped:  # A value well across zero has no stand-in.
            output = targets.output_of(target)
            warped[:, output] += warp.shortfall(others.Y[:, target]) / targets.spread[target]
        return warped - mean, variance + self.noise_variance(others)

    @_Once
    def held_out(self) -> HeldOut:
        """For every site, including those that were not fitted."""
        mean, variance = self._moments(self.training.Z, self.training.group)
        for output, fit in enumerate(self.fits):
            mean[fit.sites, output] = fit.held_out.mean[:, 0]
            variance[fit.sites, output] = fit.held_out.variance[:, 0]
        return HeldOut(mean, variance, *np.hstack([fit.held_out[2:] for fit in self.fits]))

    @_Once
    def residuals(self) -> np.ndarray:
        """Each row's scaled targets, minus the held-out predictions for its site."""
        return self.residuals_of(self.held_out)

    @property
    def held_out_mse(self) -> np.ndarray:
        return np.nanmean(self.residuals**2, axis=0)

    def residuals_of(self, held_out: HeldOut) -> np.ndarray:
        return self.training.scatter + (self.training.T - held_out.mean)[self.rows.site]

    @property
    def model_variance(self) -> np.ndarray:
        """The part of each residual's variance that is not noise."""
        return self.held_out.variance[self.rows.site] + self.blur

    @property
    def blur(self) -> np.ndarray:
        """The variance that each row's holes add to its targets."""
        blur = self._settled.blur if self.incomplete.any() else 0.0
        return np.broadcast_to(blur, self.training.T.shape)[self.rows.site]

    def stated_variance(self, rows: Observations) -> np.ndarray:
        """The scaled noise that the user gave, for one reading in each of these rows."""
        targets = self.scales.targets
        std = np.nan_to_num(self.options.noise_std[targets.used] * targets.slope(rows.Y))
        return std**2 / (rows.weight_unit * rows.reading_weights)

    def noise_variance(self, rows: Observations) -> np.ndarray:
        inferred = self.held_out.noise + self.training.within
        return self.stated_variance(rows) + inferred / rows.reading_weights


def _mean_square_error(training: TrainingSet, fit: FittedProcess, sites: np.ndarray) -> float:
    residuals = fit.held_out.mean[:, 0] - training.T[fit.sites, fit.process.output]
    among = np.isin(fit.sites, sites)
    return float(np.mean(residuals[among if among.any() else ~among] ** 2))


def _fit_output(training: TrainingSet, output: int, mode: Mode | None) -> FittedProcess:
    return fit_process(
        training, output, PILOT, most_sites=tuning.PILOT_SITES, mode=mode, whole_groups=False
    )
