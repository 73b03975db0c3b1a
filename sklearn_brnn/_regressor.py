"""The scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._blocks import by_blocks, dense
from ._data import reading
from ._data.frames import as_table
from ._data.knowledge import Known, read_directions, read_gradients, read_groups
from ._fitting import fit_model
from ._model import Deferred, FittedModel, TrainedModel
from ._network.stopping import HISTORY_COLUMNS
from ._parallel import one_blas_thread, reporting_workers
from ._parameters import (
    REGRESSOR_RULES,
    check_confidence,
    check_count,
    check_parameters,
    options_of,
    position,
    seed_of,
)
from ._summary import Summary, summarize


class BayesianRegularizedMLPRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Neural network regression by Levenberg-Marquardt with Bayesian regularization.

    The regularization and the noise level are inferred from the training data, so there is
    no validation set and nothing to tune. On short tables, Gaussian processes join the networks
    in a committee. Predictions come with error bars.

    Parameters
    ----------
    hidden_layer_sizes : "auto", int or sequence of int, default="auto"
        Units in each hidden layer of one restart. "auto" chooses from the data, races the
        restarts, and fits many related targets, such as a curve, in a small basis.
    activation : {"tanh", "logistic", "relu", "identity"}, default="tanh"
        Of the hidden layers. The output layer is linear.
    kernel : "auto" or bool, default="auto"
        Adds Gaussian processes to the committee. "auto" does so if `hidden_layer_sizes`,
        `activation` and `combine` are at their defaults, and the table has at most 2,000 rows
        over the root of the number of targets.
    noise_std : float, sequence of float or None, default=None
        The noise, if you know it: in y's units, for all targets or for each. 0 interpolates, and
        None infers it. A row's noise is then ``noise_std / sqrt(sample_weight)``.
    target_bounds : pair, sequence of pairs or None, default=None
        ``(low, high)`` for all targets or for each, with None for an open side. Predictions and
        intervals stay within them.
    categorical_features : "from_dtype", sequence or None, default="from_dtype"
        The columns that are categories, by name, index or mask. "from_dtype" takes a frame's
        categorical and boolean columns. Columns of text are always categories.
    monotonic_cst : sequence of int, dict or None, default=None
        1 if no target may fall as an input rises, -1 if none may rise, or 0: for each input, or by
        name. `predict` then keeps to that everywhere. Only networks can, so no process joins them.
    prior : {"ard", "shared"}, default="ard"
        "ard" has a weight precision per input, and per later layer's weights and biases, so
        it can switch off inputs. "shared" has one for all weights, as MATLAB's trainbr does.
    noise : {"auto", "varying", "per_output", "shared"}, default="auto"
        Noise that varies with the inputs, a level for each scaled target, or one for all.
        "auto" is "varying" where held-out errors clearly prefer that, and else "per_output".
        Noise that varies also weighs the rows, where that fits better.
    scaling : {"standard", "minmax", "max", None}, default="standard"
        Applied to X and y inside `fit`: zero mean and unit variance, the range [-1, 1],
        division by the largest absolute value, or nothing.
    log_scale : {"auto", "inputs", "targets", "both", None}, default="auto"
        Takes logarithms of strictly positive columns before scaling. "auto" does so where
        that clearly fits better, also takes columns with zeros or all negative, and lets each
        Gaussian process learn warps of its own.
    likelihood : {"auto", "gaussian", "student"}, default="auto"
        "student" is Student's t with 4 degrees of freedom. "auto" is Gaussian, but sets
        aside gross outliers, cell by cell: see `outliers_`.
    n_restarts : int, default=8
        Networks trained from different starting points.
    combine : {"average", "best"}, default="average"
        Average the restarts by their evidence, or keep the one of highest evidence.
    max_iter : int, default=1000
        Most iterations of each restart.
    tol : float, default=2e-3
        Stop once log evidence and effective parameters, both per residual, change by less
        than this in ten iterations, or the evidence has long stopped rising.
    gradient_tol : float, default=1e-7
        Stop once the norm of the objective's gradient is below this.
    damping_max : float, default=1e10
        Stop once the damping exceeds this: no step lowers the objective.
    mse_goal : float, default=0.0
        Stop once the training mean squared error, in y's units, is this low. 0 turns it off.
    damping_init : float, default=1.0
        Damping of the first step.
    warm_start : bool, default=False
        Go on from the networks' weights, precisions and damping, on the same rows or on more.
    n_jobs : int or None, default=None
        Restarts and processes fitted at once, through joblib. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the starting points.
    verbose : int, default=0
        1 shows progress bars.

    Attributes
    ----------
    kernel_share_ : float
        The Gaussian processes' part of the prediction, from 0 to 1, averaged over targets.
    coefs_, intercepts_ : tuple of ndarray
        The averaged restarts as one wider network, laid out as in `MLPRegressor`, in your
        own units. It is the whole prediction if `kernel_share_` is 0. Read-only. It reads and
        gives logarithms for the logged columns, and reads a category as indicators.
    categories_ : list of ndarray
        The levels of each categorical column, in the order in which exports number them.
    is_categorical_ : ndarray of bool
        The categorical columns.
    informative_blanks_ : ndarray of bool
        The columns in which a blank is a value of its own, not a missing one.
    log_inputs_, log_targets_ : ndarray of bool
        The columns that the networks read or give as logarithms.
    hidden_layer_sizes_ : tuple of int
        Of the best restart.
    n_weights_ : int
        Of the best restart, biases included and constant columns left out.
    effective_params_ : float
        Gamma, the number of weights that the data determine, averaged over restarts.
    noise_std_ : float or ndarray of shape (n_outputs,)
        Root mean square of the noise over the training rows, in y's units.
    group_std_ : float or ndarray of shape (n_outputs,)
        The spread of the groups' offsets, in y's units, which `noise_std_` leaves out. 0 without
        groups.
    log_evidence_ : float
        Of the best restart, as a log density of y in its own units.
    n_iter_ : int
        Iterations of the best restart. Each evaluates the Jacobian once.
    stop_reason_ : str
        The name of the parameter whose limit ended the best restart, or "outrun" if the networks
        were too far behind the processes to go on.
    loss_curve_ : ndarray
        The best restart's training mean squared error by iteration, in y's units, and after any
        groups' offsets.
    history_ : dict of ndarray
        The best restart by iteration, ready for `pandas.DataFrame`.
    restarts_ : list of dict
        Each restart's `share`, `mse`, `log_evidence`, `effective_params`, `n_iter` and
        `stop_reason`, which is "failed" for one that was dropped, and "outrun" for one that fell
        behind in a race.
    feature_importances_ : ndarray of shape (n_features,)
        Root mean square slope times input spread over output spread, summing to 1.
    loo_predictions_ : ndarray shaped like y
        What the committee predicts for each row when its members have not seen those inputs, or
        any row of its group.
    outliers_ : ndarray of bool, shape (n_samples,)
        Training rows of which ``likelihood="auto"`` set a cell aside.
    X_train_, y_train_ : ndarray
        The rows given to `fit`. They are empty for a model that release 0.1.0 stored.
    bounds_ : list
        Each input's training range as ``(low, high)``, or a category's list of levels.
    target_names_ : list of str
        From y's columns, or "y", or "y0", "y1" and so on.
    n_features_in_ : int
        Columns of X.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn_brnn import BayesianRegularizedMLPRegressor
    >>> X = np.linspace(-2, 2, 20)[:, None]
    >>> model = BayesianRegularizedMLPRegressor(random_state=0).fit(X, np.sin(X[:, 0]))
    >>> model.predict([[1.0]]).round(3)
    array([0.841])
    """

    def __init__(
        self,
        hidden_layer_sizes: str | int | Sequence[int] = "auto",
        *,
        activation: str = "tanh",
        kernel: str | bool = "auto",
        noise_std: float | Sequence[float | None] | None = None,
        target_bounds: Sequence | None = None,
        categorical_features: str | Sequence | None = "from_dtype",
        monotonic_cst: Sequence[int] | Mapping[str, int] | None = None,
        prior: str = "ard",
        noise: str = "auto",
        scaling: str | None = "standard",
        log_scale: str | None = "auto",
        likelihood: str = "auto",
        n_restarts: int = 8,
        combine: str = "average",
        max_iter: int = 1000,
        tol: float = 2e-3,
        gradient_tol: float = 1e-7,
        damping_max: float = 1e10,
        mse_goal: float = 0.0,
        damping_init: float = 1.0,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.kernel = kernel
        self.noise_std = noise_std
        self.target_bounds = target_bounds
        self.categorical_features = categorical_features
        self.monotonic_cst = monotonic_cst
        self.prior = prior
        self.noise = noise
        self.scaling = scaling
        self.log_scale = log_scale
        self.likelihood = likelihood
        self.n_restarts = n_restarts
        self.combine = combine
        self.max_iter = max_iter
        self.tol = tol
        self.gradient_tol = gradient_tol
        self.damping_max = damping_max
        self.mse_goal = mse_goal
        self.damping_init = damping_init
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        gradients: ArrayLike | None = None,
    ) -> Self:
        """Train the committee. A refused or interrupted call leaves an earlier fit as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs: numbers, categories, dates or durations. Cells may be missing.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets. Cells may be missing.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights, such as inverse variances. Their scale matters only with `noise_std`.
        groups : array-like of shape (n_samples,), default=None
            Labels. Rows of one day, batch or subject share an offset, whose spread is inferred.
            Predictions and intervals are then for a new group.
        gradients : array-like shaped like ``predict_gradient(X)``, default=None
            Measured slopes, with NaN for unknown ones. Their noise is inferred.

        Returns
        -------
        self
        """
        check_parameters(self, REGRESSOR_RULES)
        previous = self._trained if self.warm_start and hasattr(self, "_fit") else None
        draft, table = copy(self), as_table(X)
        targets, names = reading.read_targets(y)
        reading.refuse_samples_in_columns(table.shape, targets.shape)
        columns, inputs = reading.read_training_inputs(draft, table, reset=previous is None)
        weights = reading.read_weights(sample_weight, len(targets))
        options = options_of(self, len(names), read_directions(draft, columns))
        reading.check_targets(targets, names, inputs.shape[0], weights, options.bounds)
        slopes = read_gradients(draft, gradients, columns, targets.shape)
        known = Known(read_groups(groups, len(targets)), slopes)
        with (
            one_blas_thread(),
            reporting_workers(self.n_jobs, self.n_restarts, self.verbose) as workers,
        ):
            fit = fit_model(
                columns, inputs, targets, weights, known, names, options, previous, workers
            )
        draft._adopt(fit)
        self.__dict__ = draft.__dict__
        if fit.trained.training.is_unfinished():
            warnings.warn(
                f"Training reached max_iter={self.max_iter} while the fit was still changing. "
                "Raise max_iter, or go on with warm_start=True.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _adopt(self, fit: Deferred) -> None:
        """Set the public attributes from a model, whether new or loaded."""
        self._fit, model = fit, fit.trained
        network, best = model.networks.network, model.training.best
        columns = model.predictive.columns
        self.kernel_share_ = float(model.kernel_shares.mean())
        self.is_categorical_ = columns.categorical
        self.categories_ = [
            np.array(columns.levels[j], dtype=object) for j in np.flatnonzero(columns.categorical)
        ]
        self.informative_blanks_ = ~columns.averages_blanks
        self.log_inputs_ = model.logged_inputs
        self.log_targets_ = model.logged_targets
        self.hidden_layer_sizes_ = network.sizes[1:-1]
        self.n_weights_ = network.n_weights
        self.restarts_ = model.training.by_restart()
        self.effective_params_ = model.training.effective_params
        self.log_evidence_ = best.log_evidence
        self.n_iter_ = len(best.history)
        self.stop_reason_ = best.stop_reason
        self.history_ = dict(zip(HISTORY_COLUMNS, best.history.T, strict=True))
        self.loss_curve_ = self.history_["mse"]
        self.target_names_ = list(model.target_names)

    @property
    def _trained(self) -> TrainedModel:
        check_is_fitted(self)
        return self._fit.trained

    @property
    def _model(self) -> FittedModel:
        check_is_fitted(self)
        return self._fit.finished()

    @property
    def coefs_(self) -> tuple[np.ndarray, ...]:
        return self._trained.own_layers()[0]

    @property
    def intercepts_(self) -> tuple[np.ndarray, ...]:
        return self._trained.own_layers()[1]

    @property
    def noise_std_(self) -> Any:
        return self._by_target(self._model.diagnostics.noise_std)

    @property
    def group_std_(self) -> Any:
        return self._by_target(self._model.diagnostics.group_std)

    @property
    def feature_importances_(self) -> np.ndarray:
        return self._model.diagnostics.importances

    @property
    def loo_predictions_(self) -> np.ndarray:
        return self._like_y(self._model.diagnostics.loo_predictions)

    @property
    def outliers_(self) -> np.ndarray:
        return self._model.diagnostics.set_aside

    @property
    def X_train_(self) -> np.ndarray:
        return self._trained.predictive.columns.decode(self._model.runs.X)

    @property
    def y_train_(self) -> np.ndarray:
        return self._like_y(self._model.runs.Y).copy()

    @property
    def bounds_(self) -> list:
        columns = self._trained.predictive.columns
        ends = columns.decode(self._model.diagnostics.input_range).tolist()
        ranges = zip(columns.levels, *ends, strict=True)
        return [list(levels) or (low, high) for levels, low, high in ranges]

    def _by_target(self, values: np.ndarray) -> Any:
        return float(values[0]) if self._fit.trained.flat else values

    def _like_y(self, table: np.ndarray) -> np.ndarray:
        return table[:, 0] if self._fit.trained.flat else table

    def _checked(self, X: ArrayLike) -> Any:
        trained = self._trained
        inputs = reading.read_inputs(self, trained.predictive.columns, X)
        log_scale = trained.training.options.log_scale
        if log_scale != "auto" and self.log_inputs_.any():
            refused = (dense(inputs[:, self.log_inputs_]) <= 0).any(axis=0)
            if refused.any():
                names = np.array(reading.input_names(self))[self.log_inputs_][refused].tolist()
                raise ValueError(
                    f"log_scale={log_scale!r} takes logarithms of {names}, "
                    "but X has zero or negative values there. log_scale='auto' accepts them."
                )
        return inputs

    def predict(self, X: ArrayLike, return_std: bool = False, return_cov: bool = False) -> Any:
        """Predict the targets: their mean, or their median if you asked for their logarithm.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.
        return_std : bool, default=False
            Also return the standard deviation of a new observation, noise included.
        return_cov : bool, default=False
            Also return the covariance of new observations. Its diagonal is the square of the std.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Predictions.
        std : ndarray of the same shape
            Only with `return_std`.
        cov : ndarray of shape (n_samples, n_samples) or (n_samples, n_samples, n_outputs)
            Only with `return_cov`.
        """
        if return_std and return_cov:
            raise RuntimeError("At most one of return_std or return_cov can be requested.")
        inputs = self._checked(X)
        if return_std:
            return tuple(map(self._like_y, self._model.predictive.mean_and_std(inputs)))
        mean = self._like_y(self._fit.trained.predictive.mean(inputs))
        if return_cov:
            covariance = self._model.joint.covariance(inputs)
            return mean, covariance[..., 0] if self._model.flat else covariance
        return mean

    def sample_y(
        self,
        X: ArrayLike,
        n_samples: int = 1,
        random_state: int | np.random.RandomState | None = 0,
        include_noise: bool = False,
        *,
        targets: Sequence[int | str] | None = None,
    ) -> np.ndarray:
        """Draw whole functions that the data allow, and give their values at some rows.

        One integer `random_state` gives the same functions at any X. At each row, their quantiles
        are those of `predict_interval`.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Inputs.
        n_samples : int, default=1
            Functions to draw.
        random_state : int, RandomState or None, default=0
            Picks the functions.
        include_noise : bool, default=False
            Add fresh noise to each row, as a new observation would have.
        targets : sequence of int or str, default=None
            Only these targets, by position or name. It saves time and memory on a large field.

        Returns
        -------
        draws : ndarray of shape (n_rows, n_samples) or (n_rows, n_outputs, n_samples)
            The functions' values.
        """
        inputs, names = self._checked(X), self.target_names_
        check_count(n_samples, "n_samples")
        keys = range(len(names)) if targets is None else np.ravel(np.array(targets, dtype=object))
        chosen = np.array([position(key, names, "Each of targets") for key in keys], dtype=int)
        joint, seed = self._model.joint, seed_of(random_state)
        return self._like_y(joint.draws(inputs, n_samples, seed, chosen, with_noise=include_noise))

    def in_domain(self, X: ArrayLike) -> np.ndarray:
        """Say which rows lie where the training rows support the model.

        About 95% of new rows from the training distribution pass. A row fails if it is far from
        every training row, has an unseen level, moves a column that was constant, or lacks a
        value that every training row had.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.

        Returns
        -------
        inside : ndarray of bool, shape (n_samples,)
            True where the model is supported.
        """
        predictive = self._model.predictive
        inputs = reading.read_inputs(self, predictive.columns, X)
        inside = by_blocks(partial(self._model.support.holds, predictive), inputs)
        return inside & ~reading.has_unseen_level(predictive.columns, X, inputs)

    def predict_interval(
        self,
        X: ArrayLike,
        confidence: float = 0.95,
        include_noise: bool = True,
        sample_weight: ArrayLike | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give a central prediction interval. For a logged target it is asymmetric.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.
        confidence : float, default=0.95
            Probability of the interval, between 0 and 1.
        include_noise : bool, default=True
            Bound a new observation. If False, bound the underlying function.
        sample_weight : float or array-like of shape (n_samples,), default=None
            Of the new observations, on the scale of those given to `fit`. None stands for a
            typical training row.

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The ends of the interval.
        """
        check_confidence(confidence)
        inputs = self._checked(X)
        weights: Any = None if include_noise else np.inf
        if include_noise and sample_weight is not None:
            weights = reading.read_weights(sample_weight, inputs.shape[0])
            if not weights.all():
                raise ValueError("sample_weight must be positive: a weight of 0 has no interval.")
        predictive = self._model.predictive
        lower, upper = predictive.interval(
            by_blocks(predictive.moments, inputs), confidence, weights
        )
        return self._like_y(lower), self._like_y(upper)

    def predict_gradient(self, X: ArrayLike) -> np.ndarray:
        """Give the exact slopes of `predict`, in your own units.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.

        Returns
        -------
        gradient : ndarray of shape (n_samples, n_outputs, n_features)
            Without the middle axis if y was one-dimensional. Slopes are per day for dates and
            durations, and zero for categories and missing cells.
        """
        inputs = self._checked(X)
        return self._like_y(self._trained.predictive.gradient(inputs))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give R2, averaged over the targets. Missing cells of y are left out.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        score : float
        """
        predicted, measured = self.predict(X), reading.read_targets(y)[0]
        predicted, measured = (table.reshape(len(table), -1) for table in (predicted, measured))
        if predicted.shape != measured.shape:
            raise ValueError(f"y has shape {measured.shape}, but expected {predicted.shape}.")
        weights, seen = reading.read_weights(sample_weight, len(measured)), ~np.isnan(measured)
        scores = [
            r2_score(measured[rows, k], predicted[rows, k], sample_weight=weights[rows])
            for k, rows in enumerate(seen.T)
            if rows.sum() > 1
        ]
        return float(np.mean(scores)) if scores else np.nan

    def summary(self) -> Summary:
        """Report each target's held-out error, the inputs that matter, and the rows to check.

        How the model was made up, and how its networks trained, follows.

        Returns
        -------
        summary : str
            Text to print, which a notebook shows as tables.
        """
        return summarize(self._model, reading.input_names(self))
