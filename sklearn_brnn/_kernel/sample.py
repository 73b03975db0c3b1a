"""The sites of one output, as a process is fitted to them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.logarithm import Logarithm
from .._data.scale import is_wild, varies
from .._data.slopes import Slopes
from .._data.training import TrainingSet, thinned
from . import tuning
from .process import NO_STEPS, Process, with_auxiliaries
from .warping import Standardized

AUXILIARY = -1  # The input of a feature that is another output's prediction. It enters linearly.


class Sample(NamedTuple):
    """A site's noise variance is s^2 factor once warped, plus kappa within + known before that.

    Replicates measure kappa to be 1, with `within_dof` degrees of freedom. Other sites may differ.
    With `slopes`, the `inputs` also have the points that lie these `steps` to either side.
    """

    inputs: Standardized
    target: Standardized
    factor: np.ndarray
    within: np.ndarray
    known: np.ndarray
    within_dof: float
    input_of: np.ndarray
    categorical: np.ndarray
    group: np.ndarray | None = None
    slopes: Slopes | None = None
    steps: np.ndarray = NO_STEPS
    slope_factor: np.ndarray = NO_STEPS

    def take(self, chosen: np.ndarray) -> "Sample":
        def part(columns: Standardized) -> Standardized:
            typical = columns.typical[chosen] + np.finfo(float).tiny
            return replace(columns, table=columns.table[chosen], typical=typical / typical.sum(0))

        if chosen.all():
            return self
        return Sample(
            part(self.inputs), part(self.target), self.factor[chosen], self.within[chosen],
            self.known[chosen], self.within_dof * chosen.mean(), self.input_of, self.categorical,
            None if self.group is None else self.group[chosen],
        )  # fmt: skip

    @property
    def site(self) -> np.ndarray:
        """Of each observation: the values, and then the slopes."""
        sites = np.arange(len(self.factor))
        return np.append(sites, self.slopes.site) if self.slopes else sites

    @property
    def same_group(self) -> np.ndarray:
        return np.asarray(self.group)[:, None] == self.group

    def blocks(self, *, whole_groups: bool) -> np.ndarray | None:
        """Labels for the observations that are held out together, or None if each is alone."""
        if whole_groups and self.group is not None:
            return self.group[self.site]
        return self.site if self.slopes else None

    @property
    def levels(self) -> np.ndarray:
        """The features that stand for one of several levels."""
        return self.categorical & (np.bincount(self.input_of + 1)[self.input_of + 1] > 1)

    @property
    def n_inputs(self) -> int:
        return self.input_of.max(initial=-1) + 1


def _standardized(
    table: np.ndarray, logged: np.ndarray, typical: np.ndarray, size: np.ndarray, free: np.ndarray
) -> Standardized:
    low, high = table.min(axis=0), table.max(axis=0)
    free = free & ((low < table) & (table < high)).any(axis=0)  # A warp leaves the ends alone.
    width = np.where(varies(table), high - low, 1)
    return Standardized(table, low, width, logged, typical / typical.sum(axis=0), size, free)


def _own_curvatures(training: TrainingSet, sites: np.ndarray, output: int) -> np.ndarray:
    """Those that take or undo a logarithm, where the output prefers that to the shared scale."""
    (inputs, targets), curvatures = training.scales, np.zeros(len(training.input_of))
    if not training.own_inputs:
        return curvatures
    own = training.own_inputs[np.flatnonzero(targets.used)[output]]
    values = inputs.undo(training.Z[sites])
    for place, feature in enumerate(np.flatnonzero(inputs.used)):
        logs = [w for w in (inputs.warps[feature], own[feature]) if isinstance(w, Logarithm)]
        if len(logs) == 1:
            curvatures[place] = logs[0].sign * np.ptp(logs[0].forward(values[:, feature]))
    return curvatures


def sample_of(training: TrainingSet, sites: np.ndarray, Z: np.ndarray, output: int) -> Sample:
    """`Z` has the sites' features, and then the predictions of any auxiliary outputs."""

    def padded(values: np.ndarray, value: float) -> np.ndarray:
        return np.pad(values, (0, Z.shape[1] - len(values)), constant_values=value)

    categorical, variance = padded(training.categorical, False), Z.var(axis=0)
    lost = padded(training.hole_variance * np.ones(len(training.input_of)), 0)
    # A category was scaled as a whole. An input with many holes is expected to matter the less,
    # since its filled rows cannot speak against an effect that the few others show by chance.
    size = np.where(categorical, np.sqrt(variance), variance / (variance + lost + (variance == 0)))
    size[size == 0] = 1
    # Wild values would squeeze the rest together. Beside many holes, real ones would look wild.
    typical = ~np.reshape(list(map(is_wild, Z.T)), Z.T.shape).T.astype(bool) | (lost > 0)
    free = padded(~training.categorical, False) & training.may_warp
    inputs = _standardized(Z, padded(training.scales.inputs.logged, False), typical, size, free)
    inputs = replace(inputs, base=padded(_own_curvatures(training, sites, output), 0))
    t, factor = training.T[sites, output, None], training.factor[sites, output]
    # A logged target stays so. A power of it would come close to the logarithm's pole.
    logged = training.scales.targets.logged[[output]]
    weights = np.minimum(np.median(factor) / factor, 1)[:, None]
    target = _standardized(t, logged, weights, np.ones(1), ~logged & training.may_warp)
    return Sample(
        inputs, target, factor * training.infers_noise[output],
        training.within[output] / training.weight[sites, output], training.known[sites, output],
        training.within_dof[output], padded(training.input_of, AUXILIARY), categorical,
        None if training.group is None else training.group[sites],
    )  # fmt: skip


def with_slopes(
    sample: Sample,
    training: TrainingSet,
    sites: np.ndarray,
    output: int,
    most: int | None,
    auxiliaries: tuple[Process, ...],
) -> Sample:
    """The sample of these sites with the output's slopes there, or with at `most` so many."""
    if not training.slopes:
        return sample
    slopes = training.slopes.at(sites)
    known = np.flatnonzero(~np.isnan(slopes.values[:, output]))
    if not known.size:
        return sample
    slopes, inputs = slopes.take(known[thinned(len(known), most or len(known))]), sample.inputs
    slopes = slopes._replace(
        values=slopes.values[:, output], log_jacobian=slopes.log_jacobian[:, output]
    )
    # A logarithm that the process takes itself must not stretch a step.
    stretch = inputs(None)[1][0, slopes.site, slopes.feature] * slopes.unit
    steps = tuning.SLOPE_STEP / np.maximum(stretch, 1)
    points = np.vstack([slopes.moved(training.Z[sites], side * steps) for side in (1, -1)])
    table = np.vstack([inputs.table, with_auxiliaries(points, auxiliaries)])
    typical = np.pad(inputs.typical, [(0, len(points)), (0, 0)])
    inputs = replace(inputs, table=table, typical=typical)
    factor = training.factor[sites[slopes.site], output]
    return sample._replace(inputs=inputs, slopes=slopes, steps=steps, slope_factor=factor)
