"""What the linearized network would predict for each row, had it not seen that row."""

import numpy as np

from .curvature import Curvature

# Leverages carry rounding errors, so 1 - h is kept off zero.
SLACK = 1e-9


def leave_one_out_residuals(curvature: Curvature) -> np.ndarray:
    """inv(I - h_i) e_i for the first restart, as (outputs, rows).

    h_i is the row's block of the hat matrix, so that all its outputs are left out together.
    The formula holds at an optimum: e is taken at the linearized model's, one step further on.
    """
    point = curvature.point
    step = curvature.solver(np.zeros((1, 1)))(point.residuals, point.weights)
    root = np.sqrt(curvature.B[0])
    residuals = root * (point.residuals + point.push_forward(step))[0]
    identity = np.eye(len(residuals))
    for rows, trace in point.traces():
        # Of several replicates, only one is left out.
        leverages = curvature.leverages(rows, trace) / point.problem.counts[rows, None, None]
        rest = (1 + SLACK) * identity - leverages
        residuals[:, rows] = np.linalg.solve(rest, residuals[:, rows].T[..., None])[..., 0].T
    return residuals / root
