"""Restarts averaged by their evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from .curvature import Curvature, Posterior
from .evidence import STUDENT_DOF, Model
from .leave_one_out import leave_one_out_residuals
from .levenberg_marquardt import Restart, resume
from .network import Network, Trace
from .restarts import run_tasks
from .stopping import FAILED

SHARPNESS = 8.0
NEGLIGIBLE_SHARE = 0.01
MIN_DOF = 3.0
ROWS_FOR_PRECISIONS = 8


def log_evidences(restarts: Sequence[Restart]) -> np.ndarray:
    return np.array([-np.inf if r.stop_reason == FAILED else r.log_evidence for r in restarts])


def shares_by_evidence(evidences: np.ndarray, n_residuals: float) -> np.ndarray:
    """Laplace's error grows with the data, so the evidence counts per residual.

    That makes a share go about as the error to the power -SHARPNESS.
    """
    shares = softmax(min(SHARPNESS / n_residuals, 1) * evidences)
    shares[shares < NEGLIGIBLE_SHARE * shares.max()] = 0
    return shares / shares.sum()


class Assessment(NamedTuple):
    """By output: scaled noise variance, its degrees of freedom, own noise, scaled residuals."""

    noise_variance: np.ndarray
    noise_dof: np.ndarray
    noise_std: np.ndarray
    leave_one_out: np.ndarray


def noise_std(model: Model, curvature: Curvature, output_gamma: np.ndarray) -> np.ndarray:
    """In the targets' own units. Noise in a logarithm has no one size there, so it is averaged."""
    problem, precisions = model.problem, curvature.precisions
    std = problem.units / np.sqrt(precisions.beta[0])
    if problem.logged.any():
        dof = model.noise_dof(output_gamma)[0]
        trust = np.sqrt(precisions.row_weights / problem.weights)[:, None]
        mse = problem.mse_in_own_units(trust * curvature.point.residuals)[0]
        floor = std[problem.logged] * problem.magnitudes.min(axis=1)
        measured = np.sqrt(mse * problem.n_observations / dof)[problem.logged]
        std[problem.logged] = np.maximum(measured, floor)
    return std


def assess(model: Model, restart: Restart) -> tuple[Posterior, Assessment]:
    curvature = resume(model, [restart.state])
    output_gamma = curvature.complexity().output_gamma
    return curvature.posterior(), Assessment(
        1 / restart.state.beta,
        model.noise_dof(output_gamma)[0],
        noise_std(model, curvature, output_gamma),
        leave_one_out_residuals(curvature),
    )


class Committee(NamedTuple):
    """The restarts that have a share. Predictions follow Student's t with `dof` degrees."""

    network: Network
    weights: np.ndarray
    shares: np.ndarray
    posteriors: tuple[Posterior, ...]
    noise_variance: np.ndarray
    dof: np.ndarray
    inflation: float

    def merged_layers(self) -> list[np.ndarray]:
        """The members side by side: one wider network that computes their average."""
        first, *middle, last = self.network.layers(self.weights)
        layers = [np.concatenate(first)]
        for layer in middle:
            layers.append(np.column_stack([block_diag(*layer[..., :-1]), layer[..., -1].ravel()]))
        last = last * self.shares[:, None, None]
        return [*layers, np.column_stack([*last[..., :-1], last[..., -1].sum(axis=0)])]

    def model_variance(self, inputs: np.ndarray) -> np.ndarray:
        """The members' own variances plus their disagreement, as (outputs, rows)."""
        means, variances = [], []
        for weights, posterior in zip(self.weights, self.posteriors, strict=True):
            trace = Trace(self.network, self.network.layers(weights[None]), inputs)
            means.append(trace.outputs[0])
            variances.append(posterior.variance(self.network, trace))
        spread = (means - np.average(means, axis=0, weights=self.shares)) ** 2
        return self.inflation * np.average(variances + spread, axis=0, weights=self.shares)


def form_committee(
    model: Model, restarts: Sequence[Restart], shares: np.ndarray, n_jobs: int | None
) -> tuple[Committee, Assessment]:
    """The committee, and its members' assessments averaged by share."""
    members = [restart for restart, share in zip(restarts, shares, strict=True) if share]
    shares = shares[shares > 0]
    results = run_tasks(assess, [(model, member) for member in members], n_jobs)
    posteriors, assessments = zip(*results, strict=True)
    mean = Assessment(*(np.tensordot(shares, field, 1) for field in zip(*assessments, strict=True)))
    # Halving them thickens the tails, as doubt about the network's own form does.
    dof = np.clip(mean.noise_dof / 2, MIN_DOF, STUDENT_DOF if model.student else np.inf)
    weights = np.array([member.state.weights for member in members])
    # The posteriors take the precisions as known, which few rows cannot justify.
    scarcity = ROWS_FOR_PRECISIONS / model.problem.n_observations
    # A fit that interpolates cannot tell noise from signal up to its leave-one-out error.
    unmeasured = np.exp(-mean.noise_dof) * np.median(mean.leave_one_out**2, axis=1)
    inflation, noise = 1 + scarcity, (1 + scarcity**2) * (mean.noise_variance + unmeasured)
    return Committee(model.network, weights, shares, posteriors, noise, dof, inflation), mean
