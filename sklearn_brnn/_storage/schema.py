"""The file format: the name under which each record, and each of its fields, is stored.

The stored names on the left are the format. Renaming a class or a field changes only the right.
Changing the left, or what an entry means, needs a new VERSION and a migration.

A model is a tree. A record is a dict whose entry "is" names its kind, and a sequence is a list.
"""

from typing import Any

import numpy as np

from .._data.columns import Columns
from .._data.completion import Completion
from .._data.logarithm import Logarithm
from .._data.scale import Scale, Scales
from .._data.warp import Warp
from .._kernel.process import Process
from .._kernel.terms import Anova, Kernel, Stationary, Trend
from .._kernel.warping import Warping
from .._model import FittedModel, TrainingRecord
from .._network.average import NetworkAverage
from .._network.layers import Network
from .._network.levenberg_marquardt import Restart, State
from .._network.sample_space import SamplePosterior
from .._network.weight_space import WeightPosterior
from .._options import NetworkOptions
from .._posterior.basis import Basis
from .._posterior.committee import Committee
from .._posterior.discrepancy import Distance, Gaps, NearOutliers
from .._posterior.noise import Noise, VarianceFunction
from .._posterior.predictive import Predictive
from .._report.diagnostics import Diagnostics
from .._report.runs import Runs
from .earlier import MedianPredictive, RowlessModel

VERSION = 3

_MODEL = "predictive training target_names flat diagnostics runs"
_PREDICTIVE = (
    "columns scales completion committee doubts=discrepancies noise inflation dof shift bounds "
    "basis"
)
# Each field is "stored name=attribute", or one word while the two agree.
SCHEMA: dict[str, tuple[type, str]] = {
    "model": (FittedModel, _MODEL),
    "rowless_model": (RowlessModel, _MODEL),
    "predictive": (Predictive, _PREDICTIVE),
    "median_predictive": (MedianPredictive, _PREDICTIVE),
    "basis": (Basis, "loadings omitted scatter unexplained leverage"),
    "columns": (Columns, "kinds levels fills zones library"),
    "scales": (Scales, "inputs targets"),
    "scale": (Scale, "used warps centre spread"),
    "identity": (Warp, ""),
    "logarithm": (Logarithm, "sign floor resolution limit"),
    "completion": (Completion, "donors loadings unique movable"),
    "committee": (Committee, "members shares corrections"),
    "networks": (NetworkAverage, "layout=network weights shares posteriors nugget"),
    "layout": (Network, "sizes activation"),
    "weight_posterior": (WeightPosterior, "covariance"),
    "sample_posterior": (SamplePosterior, "inputs alpha whitener"),
    "process": (
        Process,
        "output kernel inputs target noise_std sites weights cholesky nugget lenders=auxiliaries "
        "steps",
    ),
    "kernel": (Kernel, "terms"),
    "stationary": (Stationary, "profile variance inverse_lengths"),
    "anova": (Anova, "profile variance inverse_lengths groups=input_of shares"),
    "trend": (Trend, "linear square product limit"),
    "warping": (Warping, "low width curvature exponential centre spread"),
    "gaps": (Gaps, "low high starts ends weights between beyond knee"),
    "remoteness": (Distance, "metric sites reach knee weights"),
    "misgivings": (NearOutliers, "metric rows radii squared_misses=squared_residuals"),
    "noise": (Noise, "variance loudness=function stated weight_unit typical_weight group_variance"),
    "loudness": (VarianceFunction, "low high coefs"),
    "diagnostics": (
        Diagnostics,
        "noise_std train_rmse loo_rmse effects input_range has_holes loo_predictions "
        "set_aside loo_outliers group_std n_groups n_slopes",
    ),
    "runs": (Runs, "X Y fitted loo_interval"),
    "training": (TrainingRecord, "options restarts shares n_residuals rows_digest"),
    "options": (
        NetworkOptions,
        "hidden_layer_sizes activation prior noise scaling log_scale likelihood n_restarts "
        "directions",
    ),
    "restart": (Restart, "state history stop_reason"),
    "state": (State, "weights alpha beta damping hold caution variances"),
}
_KINDS = {record: kind for kind, (record, _) in SCHEMA.items()}


def fields_of(kind: str) -> dict[str, str]:
    """From stored names to attributes."""
    pairs = [field.split("=") for field in SCHEMA[kind][1].split()]
    return {pair[0]: pair[-1] for pair in pairs}


def to_tree(value: Any) -> Any:
    if kind := _KINDS.get(type(value)):
        fields = fields_of(kind).items()
        return {"is": kind} | {name: to_tree(getattr(value, own)) for name, own in fields}
    if type(value) in (list, tuple):
        return list(map(to_tree, value))
    if isinstance(value, np.ndarray | np.generic | str | int | float | None):
        return value
    raise TypeError(f"The storage schema has no entry for {type(value).__name__}.")


def from_tree(tree: Any) -> Any:
    if isinstance(tree, dict):
        fields = fields_of(tree["is"]).items()
        return SCHEMA[tree["is"]][0](**{own: from_tree(tree[name]) for name, own in fields})
    return tuple(map(from_tree, tree)) if isinstance(tree, list) else tree
