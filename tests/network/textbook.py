"""The method with dense matrices and explicit inverses. It shares no code with the package."""

from itertools import pairwise

import numpy as np

FUNCTIONS = {
    "tanh": np.tanh,
    "logistic": lambda z: 1 / (1 + np.exp(-z)),
    "relu": lambda z: z * (z.real > 0),
    "identity": lambda z: z,
}


def forward(sizes, activation, w, X):
    """All outputs in one vector, output by output."""
    signal = X
    for depth, (fan_in, units) in enumerate(pairwise(sizes)):
        layer, w = np.split(w, [units * (fan_in + 1)])
        layer = layer.reshape(units, -1)
        signal = FUNCTIONS[activation](signal) if depth else signal
        signal = signal @ layer[:, :-1].T + layer[:, -1]
    return signal.T.ravel()


def jacobian(sizes, activation, w, X):
    """Finite differences with an imaginary step, which lose no digits."""
    steps = 1e-30j * np.eye(len(w))
    return np.array([forward(sizes, activation, w + h, X).imag * 1e30 for h in steps]).T


class Textbook:
    def __init__(self, sizes, activation, w, X, Y, alpha, B):
        """`alpha` has an entry per weight, and B is (outputs, rows)."""
        self.net, self.w, self.shape = (sizes, activation, w), w, B.shape
        self.A, self.B = np.diag(alpha), np.diag(B.ravel())
        self.J = jacobian(*self.net, X)
        self.e = forward(*self.net, X) - Y.T.ravel()
        self.H = self.J.T @ self.B @ self.J + self.A
        self.covariance = np.linalg.inv(self.H)

    def step(self, damping):
        gradient = self.J.T @ self.B @ self.e + self.A @ self.w
        return -np.linalg.solve(self.H + damping * self.A, gradient)

    def weight_gamma(self):
        return 1 - np.diag(self.A @ self.covariance)

    def output_gamma(self):
        hat = self.B @ self.J @ self.covariance @ self.J.T
        return np.diag(hat).reshape(self.shape).sum(axis=1)

    def log_evidence(self):
        F = (self.e @ self.B @ self.e + self.w @ self.A @ self.w) / 2
        H, A, B = (np.linalg.slogdet(matrix)[1] for matrix in (self.H, self.A, self.B))
        return -F + (A + B - H - len(self.e) * np.log(2 * np.pi)) / 2

    def variance(self, X):
        G = jacobian(*self.net, X)
        return np.diag(G @ self.covariance @ G.T).reshape(-1, len(X))

    def leave_one_out(self):
        """Refit the linearized model without each row in turn: its residuals and variances."""
        results, rows = np.empty((2, len(self.e))), np.indices(self.shape)[1].ravel()
        for row in range(self.shape[1]):
            JB = self.J.T @ self.B * (rows != row)
            step = -np.linalg.solve(JB @ self.J + self.A, JB @ self.e + self.A @ self.w)
            variance = np.diag(self.J @ np.linalg.solve(JB @ self.J + self.A, self.J.T))
            results[:, rows == row] = np.array([self.e + self.J @ step, variance])[:, rows == row]
        return results.reshape(2, *self.shape)
