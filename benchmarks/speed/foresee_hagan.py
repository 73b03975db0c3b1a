"""The textbook trainer (Foresee and Hagan, 1997), vectorized in numpy, with one tanh layer.

It scales to [-1, 1], starts by Nguyen and Widrow's rule, and has trainbr's documented defaults:
damping from 0.005 by factors of ten up to 1e10, and a least gradient of 1e-7.
"""

from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack


class Run(NamedTuple):
    """Weights and elapsed seconds by epoch, and the epoch at which training first settled."""

    weights: list[np.ndarray]
    seconds: list[float]
    settled: int


class ForeseeHagan:
    def __init__(self, X: np.ndarray, Y: np.ndarray, units: int) -> None:
        self.units, self.n_outputs = units, Y.shape[1]
        self.x_low, self.x_half = X.min(axis=0), np.ptp(X, axis=0) / 2
        self.y_low, self.y_half = Y.min(axis=0), np.ptp(Y, axis=0) / 2
        self.X, self.Y = self.scaled(X), (Y - self.y_low) / self.y_half - 1
        self.split = units * self.X.shape[1]

    def scaled(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([(X - self.x_low) / self.x_half - 1, np.ones(len(X))])

    def forward(self, w: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.tanh(X @ w[: self.split].reshape(self.units, -1).T)
        last = w[self.split :].reshape(self.n_outputs, -1)
        return hidden, hidden @ last[:, :-1].T + last[:, -1]

    def predict(self, w: np.ndarray, X: np.ndarray) -> np.ndarray:
        return (self.forward(w, self.scaled(X))[1] + 1) * self.y_half + self.y_low

    def jacobian(self, w: np.ndarray, hidden: np.ndarray) -> np.ndarray:
        J = np.zeros((*self.Y.shape, len(w)))
        delta = (1 - hidden**2)[:, None] * w[self.split :].reshape(self.n_outputs, -1)[:, :-1]
        J[..., : self.split] = (delta[..., None] * self.X[:, None, None]).reshape(*self.Y.shape, -1)
        for output in range(self.n_outputs):
            start = self.split + output * (self.units + 1)
            J[:, output, start : start + self.units] = hidden
            J[:, output, start + self.units] = 1
        return J.reshape(-1, len(w))

    def start(self, seed: int) -> np.ndarray:
        rng, n_inputs = np.random.default_rng(seed), self.X.shape[1] - 1
        first = rng.uniform(-1, 1, (self.units, n_inputs + 1))
        first[:, :-1] /= np.linalg.norm(first[:, :-1], axis=1, keepdims=True)
        first *= 0.7 * self.units ** (1 / n_inputs)
        return np.append(first, rng.uniform(-0.5, 0.5, self.n_outputs * (self.units + 1)))

    def train(self, seed: int, epochs: int) -> Run:
        began, w = perf_counter(), self.start(seed)
        alpha, beta, damping, identity = 1e-3, 1.0, 0.005, np.eye(len(w))
        weights, seconds, records = [], [], []
        hidden, outputs = self.forward(w, self.X)
        for epoch in range(epochs):
            e, J = (outputs - self.Y).ravel(), self.jacobian(w, hidden)
            gram, gamma = J.T @ J, 0.0
            if epoch:
                root = lapack.dtrtri(lapack.dpotrf(beta * gram + alpha * identity)[0])[0]
                gamma = np.clip(len(w) - alpha * (root**2).sum(), 1e-3, len(e) - 1e-3)
                alpha, beta = gamma / (w @ w), (len(e) - gamma) / (e @ e)
            gradient, objective = beta * J.T @ e + alpha * w, beta * e @ e + alpha * w @ w
            while damping <= 1e10:
                trial = w - lapack.dposv(beta * gram + (alpha + damping) * identity, gradient)[1]
                hidden, outputs = self.forward(trial, self.X)
                if beta * ((outputs - self.Y) ** 2).sum() + alpha * trial @ trial < objective:
                    w, damping = trial, max(damping / 10, 1e-20)
                    break
                damping *= 10
            weights.append(w)
            seconds.append(perf_counter() - began)
            records.append((e @ e, w @ w, gamma))
            if damping > 1e10 or np.linalg.norm(gradient) < 1e-7:
                break
        return Run(weights, seconds, first_settled(np.array(records)))


def first_settled(records: np.ndarray) -> int:
    """Where squared errors, squared weights and gamma all moved under 0.1% in ten epochs."""
    calm = (np.abs(records[10:] - records[:-10]) < 1e-3 * records[10:]).all(axis=1)
    return int(calm.argmax()) + 10 if calm.any() else len(records) - 1
