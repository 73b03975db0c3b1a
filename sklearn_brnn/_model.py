"""A fitted model: the one interface for prediction, reports, plots, storage and export."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple, cast

import numpy as np

from ._data.logarithm import Logarithm
from ._data.scale import Scale
from ._data.training import thinned
from ._network import tuning
from ._network.average import NetworkAverage
from ._network.levenberg_marquardt import Restart
from ._network.stopping import drift
from ._options import NetworkOptions
from ._posterior.joint import Joint, joint_of
from ._posterior.predictive import Predictive
from ._posterior.tuning import REFERENCE_SITES
from ._report.correlation import Correlation, find_correlation
from ._report.diagnostics import Diagnostics
from ._report.runs import Runs, Support, find_support


class TrainingRecord(NamedTuple):
    """How the networks were trained, and what a warm start needs to go on."""

    options: NetworkOptions
    restarts: list[Restart]
    shares: np.ndarray
    n_residuals: float
    rows_digest: str

    @property
    def best(self) -> Restart:
        return self.restarts[self.shares.argmax()]

    @property
    def effective_params(self) -> float:
        pairs = zip(self.shares.tolist(), self.restarts, strict=True)
        return sum(share * restart.gamma for share, restart in pairs if share)

    def by_restart(self) -> list[dict[str, Any]]:
        return [
            {
                "share": float(share),
                "mse": restart.mse,
                "log_evidence": restart.log_evidence,
                "effective_params": restart.gamma,
                "n_iter": len(restart.history),
                "stop_reason": restart.stop_reason,
            }
            for share, restart in zip(self.shares, self.restarts, strict=True)
        ]

    def is_unfinished(self) -> bool:
        """Whether `max_iter` cut the best restart short while its error was still moving."""
        best = self.best
        moving = drift(best.history, self.n_residuals) > tuning.UNFINISHED_DRIFT
        return bool(best.stop_reason == "max_iter" and (moving or best.state.hold >= 0))


@dataclass(frozen=True)
class TrainedModel:
    """What a prediction without error bars needs. `flat` says that y was one-dimensional."""

    predictive: Predictive
    training: TrainingRecord
    target_names: tuple[str, ...]
    flat: bool

    @property
    def networks(self) -> NetworkAverage:
        return cast(NetworkAverage, self.predictive.committee.members[0])

    @property
    def kernel_shares(self) -> np.ndarray:
        """By scaled target. A basis's components count by their size there."""
        committee = self.predictive.committee
        # A correction has no share, but 0 would say that the networks are the whole model.
        least = np.finfo(float).eps * bool(committee.corrections)
        shares = np.clip(committee.shares[1:].sum(axis=0), least, 1)
        if basis := self.predictive.basis:
            sizes = basis.loadings**2 + np.finfo(float).tiny
            return np.minimum(shares @ sizes / sizes.sum(axis=0), 1)
        return shares

    def _by_column(self, by_feature: np.ndarray) -> np.ndarray:
        return np.bincount(self.predictive.columns.column_of_feature, by_feature) > 0

    @property
    def used_inputs(self) -> np.ndarray:
        return self._by_column(self.predictive.scales.inputs.used)

    @property
    def logged_inputs(self) -> np.ndarray:
        return self._by_column(_logged(self.predictive.scales.inputs))

    @property
    def logged_targets(self) -> np.ndarray:
        return _logged(self.predictive.scales.targets)

    def own_layers(self) -> tuple[tuple[np.ndarray, ...], ...]:
        """The networks' average as weights and biases, with the shifts and scales folded in."""
        (inputs, targets), layers = self.predictive.scales, self.networks.layers
        coefs = [layer[:, :-1].T.copy() for layer in layers]
        intercepts = [layer[:, -1].copy() for layer in layers]
        coefs[0] = np.zeros((len(inputs.used), len(layers[0])))
        coefs[0][inputs.used] = layers[0][:, :-1].T / inputs.divisor[:, None]
        intercepts[0] -= inputs.centre @ coefs[0]
        for indicator, fill in self.predictive.columns.blank_indicators:  # So a blank reads as 0.
            value = inputs.warps[indicator - 1].forward(np.array(fill))
            coefs[0][indicator] += value * coefs[0][indicator - 1]
        coefs[-1] = targets.stretch(self.predictive.expanded(coefs[-1]))
        biases = self.predictive.expanded(intercepts[-1][None]) + self.predictive.shift
        intercepts[-1] = targets.stretch(biases)[0]
        intercepts[-1] += targets.centre
        for array in coefs + intercepts:
            array.flags.writeable = False  # A change would not reach `predict`.
        return tuple(coefs), tuple(intercepts)


@dataclass(frozen=True)
class FittedModel(TrainedModel):
    """With calibrated error bars, and the reports."""

    diagnostics: Diagnostics
    runs: Runs

    @cached_property
    def joint(self) -> Joint:
        X = self.runs.X[self.runs.fitted]
        sites = self.predictive.located(X[np.lexsort(X.T)][thinned(len(X), REFERENCE_SITES)])
        return joint_of(self.predictive, sites, self.diagnostics.importances)

    @cached_property
    def correlation(self) -> Correlation:
        return find_correlation(self.predictive, self.runs, self.diagnostics.loo_predictions)

    @cached_property
    def support(self) -> Support:
        return find_support(self.predictive, self.runs, self.diagnostics.input_range)


class Deferred:
    """A model that is finished on first use, since a search over parameters reads only means."""

    def __init__(
        self, model: TrainedModel, finish: Callable[[], FittedModel] | None = None
    ) -> None:
        self.trained, self._finish, self._lock = model, finish, Lock()

    def finished(self) -> FittedModel:
        with self._lock:
            if self._finish:
                self.trained, self._finish = self._finish(), None
        return cast(FittedModel, self.trained)

    def __reduce__(self) -> tuple:
        return Deferred, (self.finished(),)


def _logged(scale: Scale) -> np.ndarray:
    return np.array([isinstance(warp, Logarithm) for warp in scale.warps])
