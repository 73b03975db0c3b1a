"""Plane-strain Neo-Hookean bilinear elements, all of one rectangular shape.

W = mu/2 (I1 - 3) - mu ln J + lambda/2 (ln J)^2
"""

import numpy as np

YOUNG = 2.0
POISSON = 0.2
MU = YOUNG / (2 * (1 + POISSON))
LAMBDA = 2 * MU * POISSON / (1 - 2 * POISSON)

CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


class Elements:
    """Rectangles of one size, integrated at 2 x 2 Gauss points."""

    def __init__(self, length: float, height: float) -> None:
        points = CORNERS / np.sqrt(3)
        other_axis = (1 + points[:, None, :] * CORNERS)[..., ::-1]
        # Indexed by Gauss point, node and axis.
        self.gradients = CORNERS * other_axis / (2 * np.array([length, height]))
        self.area = length * height / 4
        laplacian = np.einsum("qaj,qbj->ab", self.gradients, self.gradients)
        self.constant_stiffness = MU * self.area * np.kron(laplacian, np.eye(2))

    def respond(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Forces (elements, 8) and tangents (elements, 8, 8) at positions (elements, 4, 2).

        An inverted element gives NaN.
        """
        F = np.tensordot(positions, self.gradients, (1, 1))
        xx, xy, yx, yy = F[:, 0, :, 0], F[:, 0, :, 1], F[:, 1, :, 0], F[:, 1, :, 1]
        J = xx * yy - xy * yx
        d_dX, d_dY = self.gradients[..., 0], self.gradients[..., 1]
        d_dx = (yy / J)[..., None] * d_dX - (yx / J)[..., None] * d_dY
        d_dy = (xx / J)[..., None] * d_dY - (xy / J)[..., None] * d_dX
        spatial = np.stack([d_dx, d_dy], axis=-1).reshape(-1, 4, 8)
        columns = spatial.transpose(0, 2, 1)

        softening = self.area * (MU - LAMBDA * np.log(J))[..., None]
        forces = positions.reshape(-1, 8) @ self.constant_stiffness
        forces -= (softening * spatial).sum(axis=1)
        crossed = (columns @ (softening * spatial)).reshape(-1, 4, 2, 4, 2)
        tangents = crossed.transpose(0, 1, 4, 3, 2).reshape(-1, 8, 8)
        tangents += self.constant_stiffness + columns @ (LAMBDA * self.area * spatial)
        return forces, tangents
