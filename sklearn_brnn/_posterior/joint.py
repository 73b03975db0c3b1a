"""How the uncertainty at one row goes with that at another: covariances, and whole functions.

An output's error at x is written as a(x) . u + r(x) w(x) . v, where u and v are standard normal.
The first term is the committee's own posterior, given its values at some fixed anchors. The second
has what those leave open, and the discrepancy: w is a unit vector of smooth waves, and r makes the
variance that of `Predictive`. Nothing depends on which other rows are asked for, so the cost is
linear in the rows, and draws, covariances and intervals agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import chi2

from .._blocks import BLOCK_ROWS, dense, row_blocks
from .._data.training import Covariance
from . import tuning
from .basis import Source
from .predictive import Predictive

TAILS, FUNCTION, NOISE, STATED = range(4)  # Each has its own random numbers.


@dataclass(frozen=True)
class Joint:
    """`sites` are scaled rows that stand for the data. `metric` weighs their features."""

    predictive: Predictive
    sites: np.ndarray
    metric: np.ndarray

    @cached_property
    def _anchors(self) -> np.ndarray:
        """On lines between sites, which follow correlated inputs, and all over their box."""
        rng, sites, half = np.random.default_rng(0), self.sites, tuning.ANCHORS // 2
        start, end = sites[rng.integers(len(sites), size=(2, 2 * half))]
        start[half:], end[half:] = sites.min(axis=0), sites.max(axis=0)
        steps = rng.uniform(-tuning.OVERSHOOT, 1 + tuning.OVERSHOOT, start.shape)
        steps[:half] = steps[:half, :1]
        anchors, levels = start + steps * (end - start), self.predictive.categorical
        anchors[:, levels] = np.tile(start[:half, levels], (2, 1))
        return anchors

    def _with_anchors(self, output: int) -> tuple[Covariance, np.ndarray]:
        """The covariance with them, and what whitens their own. Both are kept."""
        if output not in (kept := vars(self).setdefault("_kept", {})):
            covariance = self.predictive.committee.covariance_with(self._anchors, output)
            kept[output] = covariance, _inverse_root(covariance(self._anchors)[1])
        return kept[output]

    def __getstate__(self) -> dict[str, Any]:
        """What is kept can be far larger than the model."""
        return {name: value for name, value in vars(self).items() if name != "_kept"}

    def _waves(self, Z: np.ndarray) -> np.ndarray:
        """Random Fourier features of a Matern 5/2 kernel, whose spectrum is Student's t."""
        rng, count = np.random.default_rng(0), tuning.WAVES
        frequencies = rng.standard_normal((Z.shape[1], count)) / np.sqrt(
            rng.chisquare(5, count) / 5
        )
        phases = Z * (self.metric / tuning.WAVE_LENGTH) @ frequencies
        return np.hstack([np.cos(phases), np.sin(phases)]) / np.sqrt(count)

    def _sources(
        self, X: np.ndarray, moments: np.ndarray, wanted: np.ndarray, *, with_offset: bool
    ) -> Iterator[Source]:
        """The independent errors that reach the wanted outputs, from the committee's moments.

        All rows are of one new group, and share its offset.
        """
        predictive, (mean, variance, noise) = self.predictive, moments.swapaxes(0, 1)
        Z = predictive.completion.fill(predictive.scaled(X))
        waves, loadings = self._waves(predictive.located(X)), predictive.loadings[:, wanted]
        for k in np.flatnonzero(loadings.any(axis=1)).tolist():
            with_anchors, whitener = self._with_anchors(k)
            known = with_anchors(Z)[1] @ whitener
            known *= np.sqrt(predictive.inflation[k])
            explained = np.einsum("nm,nm->n", known, known) + np.finfo(float).tiny
            # Rounding can take the explained part past the whole.
            known *= np.sqrt(np.minimum(variance[:, k], explained) / explained)[:, None]
            rest = np.sqrt(np.maximum(variance[:, k] - explained, 0))[:, None]
            factors = np.hstack([rest * waves, known])
            if offset := np.sqrt(predictive.noise.group_variance[k]):
                factors = np.column_stack([factors, np.full(len(X), with_offset * offset)])
            yield Source(k, factors, noise[:, k], slice(None), loadings[k])
        if predictive.basis:
            yield from predictive.basis.sources(mean, waves, wanted)

    def covariance(self, table: Any) -> np.ndarray:
        """Of new observations, as (rows, rows, targets).

        Under a warp or a bound it has the correlations from before them, and the std from after.
        """
        predictive, X, noise = self.predictive, dense(table), self.predictive.noise
        targets = predictive.scales.targets
        moments, outputs = predictive.moments(X), np.arange(targets.used.sum())
        shared = np.zeros((len(X), len(X), len(outputs)))
        for source in self._sources(X, moments, outputs, with_offset=True):
            product = source.factors @ source.factors.T
            shared[..., source.outputs] += product[..., None] * source.loadings**2
        centre, scale, stated = predictive.distribution(moments, noise.typical_weight)
        own = predictive.unbounded_std(centre, scale)
        std = predictive.std_of(centre, scale, stated)
        with np.errstate(invalid="ignore"):  # A constant target has no scale.
            factor = np.nan_to_num(targets.spread * own / scale * std / np.hypot(own, stated))
        covariance = np.zeros((len(X), len(X), len(targets.used)))
        covariance[..., targets.used] = shared
        covariance *= factor[:, None] * factor
        covariance[np.diag_indices(len(X))] = std**2
        return covariance

    def draws(
        self, table: Any, n_draws: int, seed: int, chosen: np.ndarray, *, with_noise: bool
    ) -> np.ndarray:
        """For the chosen targets, as (rows, targets, draws)."""
        predictive, weight = self.predictive, self.predictive.noise.typical_weight
        targets, normals = predictive.scales.targets, {}
        used, dof = targets.used[chosen], predictive.dof_by_target[chosen, None]
        wanted = (np.cumsum(targets.used) - 1)[chosen[used]]

        def stream(*keys: int) -> np.random.Generator:
            return np.random.default_rng([seed, *keys])

        # One factor on a whole draw turns its Gaussian errors into Student's t.
        spread = targets.spread[chosen, None] * np.sqrt(
            dof / chi2.ppf(stream(TAILS).random(n_draws), dof)
        )
        draws = np.zeros((table.shape[0], len(chosen), n_draws))
        for rows in row_blocks(len(draws), BLOCK_ROWS):
            X, block = dense(table[rows]), draws[rows]
            moments, errors = predictive.moments(X), np.zeros((len(X), len(wanted), n_draws))
            sources = self._sources(X, moments, wanted, with_offset=with_noise)
            shared = []
            for key, factors, noise, outputs, loadings in sources:
                if key not in normals:
                    normals[key] = stream(FUNCTION, key).standard_normal(
                        (n_draws, factors.shape[1])
                    )
                error = factors @ normals[key].T
                if with_noise:
                    scatter = stream(NOISE, key, rows.start).standard_normal((n_draws, len(X))).T
                    error += np.sqrt(noise / weight)[:, None] * scatter
                if outputs == slice(None):
                    shared.append((loadings, error))
                else:
                    errors[:, outputs] += loadings[:, None] * error[:, None]
            if shared:  # As one product, since a field has many targets.
                errors += np.matmul(*(np.stack(each, axis=1) for each in zip(*shared, strict=True)))
            centre, _, stated = predictive.distribution(moments, weight if with_noise else np.inf)
            block[:, used] = errors
            block[:] = centre[:, chosen, None] + spread * block
            predictive.unwarp(block, chosen)
            for own, k in zip(block.swapaxes(0, 1), chosen.tolist(), strict=True):
                if with_noise and stated[0, k]:
                    own += stream(STATED, k, rows.start).normal(0, stated[0, k], own.shape[::-1]).T
        return np.clip(draws, *predictive.bounds[:, chosen, None], out=draws)


def joint_of(predictive: Predictive, sites: np.ndarray, importances: np.ndarray) -> Joint:
    columns = predictive.columns.column_of_feature[predictive.scales.inputs.used]
    variance = np.bincount(columns, sites.var(axis=0))[columns]
    # An input that shows no effect may still have one where it was not tried.
    shares = (importances + 1 / len(importances)) ** 2
    metric = np.sqrt(shares[columns] / shares.sum() / np.where(variance > 0, variance, 1))
    return Joint(predictive, sites, metric)


def _inverse_root(covariance: np.ndarray) -> np.ndarray:
    """W with W' C W = I, once C has a ridge that drowns its rounding error.

    That error shows as a negative eigenvalue. The root is symmetric, so it does not depend on which
    eigenvectors LAPACK happens to give.
    """
    rounding = max(-np.linalg.eigvalsh(covariance)[0], np.finfo(float).tiny)
    ridge = tuning.ANCHOR_RIDGE * np.abs(covariance.diagonal()) + tuning.ROUNDING_MARGIN * rounding
    std = np.sqrt(covariance.diagonal() + ridge)
    values, vectors = np.linalg.eigh((covariance + np.diag(ridge)) / std / std[:, None])
    return vectors / np.sqrt(values) @ vectors.T / std[:, None]
