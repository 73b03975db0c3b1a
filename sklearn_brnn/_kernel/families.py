"""The families of processes, and the priors on their hyperparameters."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from .._data.tuning import GROUP_POWER
from . import tuning
from .prior import Hyperparameters, Normal, Prior
from .sample import AUXILIARY, Sample
from .terms import Anova, Derivatives, Kernel, Stationary, Trend

TRENDS = ("linear", "square", "product")


class Family(NamedTuple):
    """Processes of one form. Without a stationary term, what is left is ridge regression.

    `stationary` names that term's profile. `noise_power` keeps the noise from collapsing.
    `curvatures` are the spreads of the priors on the inputs' warps and on the target's.
    One that `starts_afresh` ignores the pilot's kernel, so it may find another mode.
    """

    stationary: str | None
    trends: tuple[str, ...] = TRENDS
    noise_power: float = 0.5
    curvatures: tuple[float, float] = (0, 0)
    starts_afresh: bool = False

    def prior(self, sample: Sample) -> Prior:
        """Hyperparameters are logarithms, but for the curvatures and the shares' logits."""
        n_inputs = sample.n_inputs
        priors = dict.fromkeys(self.trends, Normal(*tuning.TREND_PRIOR))
        priors |= {
            "noise": Normal(0, np.inf, 0, (np.log(tuning.MIN_NOISE), tuning.VARIANCE_BOUNDS[1]))
        }
        if sample.within.any():
            priors["kappa"] = priors["noise"]
        if sample.group is not None:
            priors["groups"] = priors["noise"]
        if sample.slopes:
            mean, std, shared = tuning.SLOPE_NOISE_PRIOR
            priors["slopes"] = Normal(np.full(n_inputs, mean), std, shared, priors["noise"].bounds)
        if self.stationary and n_inputs:
            anova = self.stationary == "gaussian" and 1 < n_inputs <= tuning.MAX_ANOVA_INPUTS
            # Two typical rows are then still correlated.
            usual = np.full(n_inputs, np.log(n_inputs) / (4 if anova else 2))
            priors["lengths"] = Normal(usual, *tuning.LENGTH_PRIOR)
            priors["variance"] = Normal(0.5 * anova, 2)
            if 0 < sample.levels.sum() <= tuning.MAX_ANOVA_INPUTS:
                priors["levels"] = Normal(np.zeros(sample.levels.sum()), tuning.LEVEL_SPREAD)
            if anova:
                priors["shares"] = Normal(np.zeros(n_inputs), *tuning.SHARE_PRIOR)
        limits = -tuning.MAX_CURVATURE, tuning.MAX_CURVATURE
        of_inputs, of_target = self.curvatures
        if of_inputs and sample.inputs.free.any() and n_inputs <= tuning.MAX_ANOVA_INPUTS:
            priors["inputs"] = Normal(np.zeros(sample.inputs.free.sum()), of_inputs, 0, limits)
        if of_target and sample.target.free[0]:
            priors["target"] = Normal(0, of_target, 0, limits)
        # Noise that replicates have measured cannot collapse, and stated noise is not inferred.
        power = self.noise_power * (sample.factor.any() and "kappa" not in priors)
        return Prior(priors, {"noise": power, "groups": GROUP_POWER}, sample.within_dof)

    def kernel(self, given: Hyperparameters, sample: Sample) -> Kernel:
        value = {
            name: np.exp(given[name][0]) if name in given else 0.0 for name in (*TRENDS, "variance")
        }
        # The trend weighs the inputs as the stationary term does, so an idle one is idle in both.
        by_input = np.append(np.exp(-given.get("lengths", np.zeros(sample.n_inputs))), 0)
        inverse = by_input[sample.input_of]
        if "levels" in given:
            inverse[sample.levels] *= np.exp(-given["levels"])
        weights = inverse**2 / (by_input @ by_input or 1)
        terms: list[Stationary | Trend] = [
            Trend(
                np.where(sample.input_of == AUXILIARY, 1.0, value["linear"] * weights),
                value["square"] * weights * ~sample.categorical / 2,
                value["product"] ** 0.5 * weights,
                tuning.TREND_LIMIT,
            )
        ]
        profile, variance = str(self.stationary), value["variance"]
        if "shares" in given:
            terms.append(Anova(profile, variance, inverse, sample.input_of, expit(given["shares"])))
        elif "variance" in given:
            terms.append(Stationary(profile, variance, inverse))
        return Kernel(tuple(terms))


def kernel_gradient(
    given: Hyperparameters, sample: Sample, derivatives: list[Derivatives]
) -> Hyperparameters:
    """By the hyperparameters, from the derivatives by the parameters of `Family.kernel`'s terms."""
    trend, *stationary = (each.parameters for each in derivatives)
    own = np.count_nonzero(sample.input_of != AUXILIARY)
    gradient = {name: trend[name][..., :own] @ np.ones((own, 1)) for name in TRENDS}
    gradient["product"] /= 2
    if not stationary:
        return gradient

    (main,) = stationary
    by_weight, weights = (
        reduce(np.add, [trend[name] for name in TRENDS]),
        np.exp(-2 * given["lengths"]),
    )
    by_length = -(2 * by_weight + main["inverse_lengths"])
    starts = np.searchsorted(sample.input_of[:own], np.arange(len(weights)))
    gradient["lengths"] = by_weight[..., :own] @ np.ones((own, 1)) * (2 * weights / weights.sum())
    gradient["lengths"] += np.add.reduceat(by_length[..., :own], starts, axis=-1)
    if "levels" in given:
        gradient["levels"] = by_length[..., sample.levels]
    gradient["variance"] = main["variance"]
    if "shares" in given:
        gradient["shares"] = main["shares"] * expit(-given["shares"])
    return gradient


PILOT = Family("matern")
MATERN = PILOT._replace(curvatures=(0.7, 0.7))
SKEWED = PILOT._replace(curvatures=(0.7, 3))
ANOVA = Family("gaussian", noise_power=0.3, curvatures=(0.6, 0.6), starts_afresh=True)
UNWARPED = Family("gaussian", noise_power=0.1)
QUADRATIC = Family(None)
LINEAR = Family(None, trends=("linear",))
FAMILIES = [MATERN, ANOVA, UNWARPED, QUADRATIC, LINEAR]
