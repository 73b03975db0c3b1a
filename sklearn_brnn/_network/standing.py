"""What the average of some unfinished restarts predicts, and how well."""

from typing import NamedTuple

import numpy as np

from . import tuning
from .data import Point
from .layers import Trace
from .levenberg_marquardt import Restart
from .restarts import log_evidences, shares_by_evidence
from .task import Task


class Standing(NamedTuple):
    """Of the restarts' average: its `probed` predictions, and by output its expected errors.

    `noise` is the least mean squared error that new rows can have, and `error` adds the restarts'
    disagreement.
    """

    probed: np.ndarray
    noise: np.ndarray
    error: np.ndarray

    def moved_since(self, earlier: "Standing") -> float:
        """The squared change of the predictions, as a share of their squared error."""
        changes = np.mean((self.probed - earlier.probed) ** 2, axis=1)
        return float(np.mean(changes / self.error))


def probes_of(task: Task) -> np.ndarray:
    """Points between the rows, since predictions at the rows themselves settle first."""
    inputs, rng = task.data.inputs, np.random.default_rng(0)
    start, end = inputs.T[rng.integers(inputs.shape[1], size=(2, tuning.PROBES))]
    return (start + tuning.PROBE_STEP * (end - start)).T


def standing_of(task: Task, restarts: list[Restart], probes: np.ndarray) -> Standing:
    data, network = task.data, task.network
    shares = shares_by_evidence(log_evidences(restarts), data)
    restarts, shares = [restarts[i] for i in np.flatnonzero(shares)], shares[shares > 0]
    weights = np.array([restart.state.weights for restart in restarts])
    each = Trace(network, network.layers(weights), probes).outputs
    probed, residuals = (
        np.tensordot(shares, values, 1)
        for values in (each, Point(network, data, weights).residuals)
    )
    leverage = shares @ [restart.gamma for restart in restarts] / data.n_residuals
    squares = (data.weights * residuals**2).sum(axis=1) / np.maximum(data.seen.sum(axis=1), 1)
    noise = squares / max(1 - leverage, 1 / data.n_rows) + np.finfo(float).tiny
    return Standing(probed, noise, noise + shares @ ((each - probed) ** 2).mean(axis=2))
