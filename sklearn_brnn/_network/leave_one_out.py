"""What the linearized network would predict for each row, had it not seen that row."""

import numpy as np

from .coupled import Coupled
from .curvature import SLACK, Curvature


def leave_one_out(curvature: Curvature, as_trained: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """inv(I - h_i) e_i for the first restart, and its variance without noise, as (outputs, rows).

    h_i is the row's block of the hat matrix, so that all its outputs are left out together.
    The formula holds at an optimum: e is taken at the linearized model's, one step further on.
    A network that is used `as_trained` never takes that step, so it keeps that much more error.
    """
    point = curvature.point
    step = curvature.solver(np.zeros((1, 1)))(point.residuals, point.weights)
    change = point.push_forward(step)[0]
    root = np.sqrt(curvature.B[0])
    if isinstance(curvature, Coupled):
        residuals, variances = curvature.held_out(point.residuals[0] + change)
        missing = np.where(root > 0, 0, np.nan)
        return residuals - as_trained * change + missing, variances + missing
    residuals = root * (point.residuals[0] + change)
    identity, growth = np.eye(len(residuals)), np.empty_like(residuals)
    for rows, trace in point.traces():
        inverses = np.linalg.inv((1 + SLACK) * identity - curvature.leverages(rows, trace))
        residuals[:, rows] = np.einsum("nkl,ln->kn", inverses, residuals[:, rows])
        growth[:, rows] = np.einsum("nkk->kn", inverses)
    root = np.where(root > 0, root, np.nan)  # A missing target has no residual.
    return residuals / root - as_trained * change, np.maximum(growth - 1, 0) / root**2
