"""Choosing the hidden size without a validation set."""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from ._network.stopping import FAILED
from ._parallel import Workers
from ._parameters import PARALLEL_RULES, Rule, are_counts, check_parameters, one_of
from ._regressor import BayesianRegularizedMLPRegressor
from ._summary import Summary

EVIDENCE_TIE = 3.0  # Odds of 20 to 1, below which a larger size has not shown its worth.
MSE_TIE = 1.25  # Restarts of one size differ by this much.
BROAD_SHARE = 0.1  # Of the curve's height: what looks level in a plot of it.

_RULES: dict[str, Rule] = {
    "estimator": (
        lambda value: isinstance(value, BayesianRegularizedMLPRegressor),
        "a BayesianRegularizedMLPRegressor (in a Pipeline, make the search the last step)",
    ),
    "sizes": (lambda value: value is None or are_counts(value), "None or positive integers"),
    "criterion": one_of("evidence", "mse"),
    **PARALLEL_RULES,
}


class HiddenSizeSearch(MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Fit one hidden layer of each size to all rows, and keep the smallest that is as good as any.

    Parameters
    ----------
    estimator : BayesianRegularizedMLPRegressor
        Cloned for each size.
    sizes : sequence of int, default=None
        Numbers of hidden units. None means 1 to 16.
    criterion : {"evidence", "mse"}, default="evidence"
        "evidence" takes the smallest size within 3 of the highest log evidence. "mse" takes
        the smallest size on the broad minimum of training error: on a logarithmic axis, in the
        lowest tenth of the curve's height, or else within 25% of its lowest point. Under both,
        a size is good enough if it fits to a ten-thousandth of the targets' spread.
    n_jobs : int or None, default=None
        Sizes fitted at once, through joblib.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    best_size_ : int
        The chosen size.
    best_estimator_ : BayesianRegularizedMLPRegressor
        The fit of that size.
    results_ : dict of ndarray
        Ready for `pandas.DataFrame`. By `size`, it has the best restart's `mse`,
        `log_evidence` and `effective_params`, and for each of these its spread over restarts,
        with the suffixes `_min`, `_max` and `_std`.
    feature_importances_ : ndarray of shape (n_features,)
        Of the best estimator.
    n_features_in_ : int
        Columns of X.
    feature_names_in_ : ndarray of str
        Their names, if X had any.
    """

    # scikit-learn 1.6 asks here, not the router, whether `score` takes weights.
    __metadata_request__score: ClassVar = {"sample_weight": True}
    __metadata_request__predict: ClassVar = {"return_std": True, "return_cov": True}

    def __init__(
        self,
        estimator: BayesianRegularizedMLPRegressor,
        *,
        sizes: Sequence[int] | None = None,
        criterion: str = "evidence",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.sizes = sizes
        self.criterion = criterion
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def get_metadata_routing(self) -> MetadataRouter:
        """Route weights, groups and gradients to the estimator's `fit` or `score`, as it requests.

        `return_std` and `return_cov` reach `predict` without a request.
        """
        mapping = (
            MethodMapping().add(caller="fit", callee="fit").add(caller="score", callee="score")
        )
        own = MetadataRequest(owner=type(self).__name__)
        own.predict = super().get_metadata_routing().predict
        router = MetadataRouter(owner=type(self).__name__).add_self_request(own)
        return router.add(estimator=self.estimator, method_mapping=mapping)

    def _routed(self, method: str, **given: Any) -> dict[str, Any]:
        metadata = {name: value for name, value in given.items() if value is not None}
        if not get_config()["enable_metadata_routing"]:
            return metadata
        return process_routing(self, method, **metadata)["estimator"][method]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        gradients: ArrayLike | None = None,
        **metadata: Any,
    ) -> Self:
        """Fit every size. Arguments are as for `BayesianRegularizedMLPRegressor.fit`."""
        check_parameters(self, _RULES)
        sizes = np.unique(range(1, 17) if self.sizes is None else self.sizes)
        models = [clone(self.estimator).set_params(hidden_layer_sizes=int(n)) for n in sizes]
        metadata |= {"sample_weight": sample_weight, "groups": groups, "gradients": gradients}
        fit = partial(type(self.estimator).fit, **self._routed("fit", **metadata))
        tasks = [(model, X, y) for model in models]
        pending = Workers(self.n_jobs).map(fit, tasks)
        models = list(tqdm(pending, "Sizes", len(tasks)) if self.verbose else pending)

        self.results_ = {"size": sizes} | _tabulate(models)
        mse, exact = self.results_["mse"], _exact_fit_mse(models[0])
        if self.criterion == "evidence":
            evidence = self.results_["log_evidence"]
            good = (evidence >= evidence.max() - EVIDENCE_TIE) | (mse <= exact)
        else:
            good = on_broad_minimum(mse, exact)
        self.best_size_ = int(sizes[good.argmax()])
        self.best_estimator_ = models[good.argmax()]
        return self

    @property
    def _best(self) -> BayesianRegularizedMLPRegressor:
        check_is_fitted(self)
        return self.best_estimator_

    @property
    def n_features_in_(self) -> int:
        return self._best.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self._best.feature_names_in_

    @feature_names_in_.setter
    def feature_names_in_(self, names: Any) -> None:
        self._best.feature_names_in_ = names  # shap clears them on its copy.

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._best.feature_importances_

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """Call the best estimator's `predict`."""
        return self._best.predict(X, return_std, return_cov)

    def sample_y(self, X: ArrayLike, *arguments: Any, **options: Any) -> np.ndarray:
        """Call the best estimator's `sample_y`."""
        return self._best.sample_y(X, *arguments, **options)

    def in_domain(self, X: ArrayLike) -> np.ndarray:
        """Call the best estimator's `in_domain`."""
        return self._best.in_domain(X)

    def predict_interval(
        self,
        X: ArrayLike,
        confidence: float = 0.95,
        include_noise: bool = True,
        sample_weight: ArrayLike | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Call the best estimator's `predict_interval`."""
        return self._best.predict_interval(X, confidence, include_noise, sample_weight)

    def predict_gradient(self, X: ArrayLike) -> np.ndarray:
        """Call the best estimator's `predict_gradient`."""
        return self._best.predict_gradient(X)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, **metadata: Any
    ) -> float:
        """Call the best estimator's `score`."""
        return self._best.score(
            X, y, **self._routed("score", sample_weight=sample_weight, **metadata)
        )

    def summary(self) -> Summary:
        """Call the best estimator's `summary`."""
        return self._best.summary()


def on_broad_minimum(mse: np.ndarray, negligible: float) -> np.ndarray:
    mse = np.maximum(mse, max(negligible, np.finfo(float).tiny))
    height = np.log(mse.max()) - np.log(mse.min())
    return mse <= mse.min() * max(MSE_TIE, np.exp(BROAD_SHARE * height))


def _exact_fit_mse(model: BayesianRegularizedMLPRegressor) -> float:
    """Errors below a ten-thousandth of the targets' spread all count as exact."""
    return 1e-8 * float(model.loo_predictions_.var(axis=0).mean())


def _tabulate(models: list[BayesianRegularizedMLPRegressor]) -> dict[str, np.ndarray]:
    rows = []
    for model in models:
        restarts = [each for each in model.restarts_ if each["stop_reason"] != FAILED]
        best, row = max(restarts, key=lambda each: each["log_evidence"]), {}
        for name in ("mse", "log_evidence", "effective_params"):
            row[name] = best[name]
            for statistic in (np.min, np.max, np.std):
                row[f"{name}_{statistic.__name__}"] = statistic([each[name] for each in restarts])
        rows.append(row)
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
