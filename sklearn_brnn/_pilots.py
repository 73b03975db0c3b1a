"""Short fits of a small network to a few hundred rows, which settle the "auto" options."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ._core.committee import log_evidences, noise_std
from ._core.evidence import Model
from ._core.levenberg_marquardt import Restart, resume
from ._core.network import Network
from ._core.restarts import Runner
from ._core.starts import draw_start
from ._core.stopping import Limits
from ._rows import Rows
from ._scaling import Logs, Scales, fit_scales

PILOT_UNITS = 8
PILOT_ROWS = 400
PILOT_ORDER = 200
PILOT_RESTARTS = 3
PILOT_LIMITS = Limits(max_iter=60, tol=3e-3, gradient_tol=0, damping_max=1e10, mse_goal=0)


class Pilot(NamedTuple):
    """The best restart of a pilot fit. Its evidence and noise are in the targets' own units."""

    scales: Scales
    model: Model
    restart: Restart
    log_evidence: float
    noise_std: np.ndarray
    noise_dof: np.ndarray

    @property
    def signal_to_noise(self) -> float:
        return float(self.model.problem.signal_to_noise(self.restart.state.beta[None])[0])


@dataclass(frozen=True)
class Pilots:
    """Runs pilot fits, always standardized and under the default prior."""

    units: int
    n_restarts: int
    activation: str
    seed: int
    n_jobs: int | None

    def sample(self, rows: Rows) -> np.ndarray:
        """A mask of as many rows as keep a pilot fit cheap."""
        (n_rows, n_inputs), n_outputs = rows.X.shape, rows.Y.shape[1]
        wide = Network((n_inputs, self.units, n_outputs), self.activation).n_weights > PILOT_ORDER
        size = max(PILOT_ORDER // n_outputs, 60) if wide else PILOT_ROWS
        return np.random.default_rng(self.seed).permutation(n_rows) < size

    def run(self, rows: Rows, candidates: Sequence[Logs], *, student: bool) -> list[Pilot]:
        all_scales = [fit_scales(rows, "standard", logs, student=student) for logs in candidates]
        jobs = []
        for scales in all_scales:
            network = scales.network((self.units,), self.activation)
            model = Model(network, scales.problem(rows), True, False, student)
            jobs.append(
                (model, [draw_start(model, i, self.seed, 1.0) for i in range(self.n_restarts)])
            )
        results, pilots = Runner(self.n_jobs).train(jobs, PILOT_LIMITS), []
        for scales, (model, _), restarts in zip(all_scales, jobs, results, strict=True):
            evidences = log_evidences(restarts) + scales.log_jacobian(rows).sum()
            best = restarts[evidences.argmax()]
            curvature = resume(model, [best.state])
            output_gamma = curvature.complexity().output_gamma
            noise = noise_std(model, curvature, output_gamma)
            dof = model.problem.n_observations - output_gamma[0]
            pilots.append(Pilot(scales, model, best, evidences.max(), noise, dof))
        return pilots
