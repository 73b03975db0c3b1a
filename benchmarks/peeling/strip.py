"""The meshed strip: assembly and Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded

from . import contact
from .material import Elements

LENGTH = 200.0
THICKNESS = 10.0
WIDTH = 330.16
ADHESIVE_SHARE = 0.75
FORCE_TOLERANCE = 1e-9


class State(NamedTuple):
    """Node positions, friction anchors and the pull (tangential, normal) on the end face."""

    positions: np.ndarray
    anchors: np.ndarray
    pull: np.ndarray


class Strip:
    """Nodes are numbered up each column in turn, which keeps the tangent banded."""

    def __init__(self, columns: int, rows: int) -> None:
        x, y = np.meshgrid(
            np.linspace(0, LENGTH, columns + 1),
            np.linspace(0, THICKNESS, rows + 1) + contact.REST_GAP,
            indexing="ij",
        )
        node = np.arange(x.size).reshape(x.shape)
        corners = [node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]]
        self.connectivity = np.stack(corners, axis=-1).reshape(-1, 4)
        self.elements = Elements(LENGTH / columns, THICKNESS / rows)
        self.pad = node[: round(ADHESIVE_SHARE * columns) + 1, 0]
        self.pad_areas = np.full(len(self.pad), LENGTH / columns)
        self.pad_areas[[0, -1]] /= 2
        self.n_free = node[-1, 0]
        self.bandwidth = 2 * (rows + 2) + 1
        positions = np.column_stack([x.ravel(), y.ravel()])
        self.at_rest = State(positions, positions[self.pad, 0], np.zeros(2))

        element_dofs = (2 * self.connectivity[..., None] + [0, 1]).reshape(-1, 8)
        pad_dofs = 2 * self.pad[:, None] + [0, 1]
        self._dofs = np.concatenate([element_dofs.ravel(), pad_dofs.ravel()])
        self._slots = np.concatenate([self._band_slots(element_dofs), self._band_slots(pad_dofs)])

    def _band_slots(self, dofs: np.ndarray) -> np.ndarray:
        row, column = dofs[:, :, None], dofs[:, None, :]
        return ((self.bandwidth + row - column) * self.at_rest.positions.size + column).ravel()

    def assemble(self, positions: np.ndarray, anchors: np.ndarray) -> tuple[np.ndarray, ...]:
        """Nodal forces per unit width, the tangent in LAPACK's band storage, new anchors."""
        bulk_forces, bulk_tangents = self.elements.respond(positions[self.connectivity])
        tractions, pad_tangents, anchors = contact.respond(positions[self.pad], anchors)
        areas = self.pad_areas[:, None]
        forces = np.append(bulk_forces, areas * tractions)
        tangents = np.append(bulk_tangents, areas[..., None] * pad_tangents)
        band = np.bincount(self._slots, tangents, (2 * self.bandwidth + 1) * positions.size)
        nodal = np.bincount(self._dofs, forces).reshape(-1, 2)
        return nodal, band.reshape(-1, positions.size), anchors

    def equilibrate(self, guess: np.ndarray, anchors: np.ndarray, drag: float = 0) -> State | None:
        """Newton's method with the end face held; None if it fails.

        `drag` ties every node to `guess`, which makes this one step of a viscous motion.
        """
        positions, free = guess.copy(), slice(self.n_free)
        for _ in range(25):
            with np.errstate(invalid="ignore"):
                forces, band, new_anchors = self.assemble(positions, anchors)
            residual = (forces + drag * (positions - guess))[free].ravel()
            if not np.isfinite(residual).all() or positions[self.pad, 1].min() <= 0:
                return None
            if np.abs(residual).max() < FORCE_TOLERANCE:
                return State(positions, new_anchors, WIDTH * forces[self.n_free :].sum(axis=0))
            band[self.bandwidth] += drag
            widths = (self.bandwidth, self.bandwidth)
            change = solve_banded(widths, band[:, : residual.size], residual, check_finite=False)
            positions[free] -= change.reshape(-1, 2)
        return None
