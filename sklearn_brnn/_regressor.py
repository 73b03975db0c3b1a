"""The scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from copy import copy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from ._core.restarts import one_blas_thread
from ._core.stopping import HISTORY_COLUMNS, Limits
from ._fitting import Fit, Structure, Training, fit_model
from ._progress import reporting_runner
from ._sizing import refuse_huge_sparse
from ._summary import Summary, summarize
from ._surrogate import by_blocks
from ._validation import (
    REGRESSOR_RULES,
    check_inputs,
    check_parameters,
    check_training_data,
    check_weights,
    dense,
    input_names,
    target_names,
)


class BayesianRegularizedMLPRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Neural network regression by Levenberg-Marquardt with Bayesian regularization.

    The regularization and the noise level are inferred from the training data, so there is
    no validation set and nothing to tune. Predictions come with error bars.

    Parameters
    ----------
    hidden_layer_sizes : "auto", int or sequence of int, default="auto"
        Units in each hidden layer of one restart. "auto" chooses from the data.
    activation : {"tanh", "logistic", "relu", "identity"}, default="tanh"
        Of the hidden layers. The output layer is linear.
    prior : {"ard", "shared"}, default="ard"
        "ard" has a weight precision per input, and per later layer's weights and biases, so
        it can switch off inputs. "shared" has one for all weights, as MATLAB's trainbr does.
    noise : {"per_output", "shared"}, default="per_output"
        A noise level for each scaled target, or one for all.
    scaling : {"standard", "minmax", "max", None}, default="standard"
        Applied to X and y inside `fit`: zero mean and unit variance, the range [-1, 1],
        division by the largest absolute value, or nothing.
    log_scale : {"auto", "inputs", "targets", "both", None}, default="auto"
        Takes logarithms of strictly positive columns before scaling. "auto" does so where
        the evidence clearly prefers it.
    likelihood : {"auto", "gaussian", "student"}, default="auto"
        "student" is Student's t with 4 degrees of freedom. "auto" is Gaussian, but sets
        aside gross outliers where the evidence clearly prefers that: see `outliers_`.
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
        Go on from the fitted weights, precisions and damping, on the same rows or on more.
    n_jobs : int or None, default=None
        Restarts run at once, through joblib. It never changes the result.
    random_state : int, RandomState or None, default=None
        Seeds the starting points.
    verbose : int, default=0
        1 shows progress bars.

    Attributes
    ----------
    coefs_, intercepts_ : list of ndarray
        The averaged restarts as one wider network, laid out as in `MLPRegressor`, in your
        own units. It reads and gives logarithms for the logged columns.
    log_inputs_, log_targets_ : ndarray of bool
        The logged columns.
    hidden_layer_sizes_ : tuple of int
        Of the best restart.
    n_weights_ : int
        Of the best restart, biases included and constant columns left out.
    effective_params_ : float
        Gamma, the number of weights that the data determine, averaged over restarts.
    noise_std_ : float or ndarray of shape (n_outputs,)
        Noise of a row of mean weight, in y's units.
    log_evidence_ : float
        Of the best restart, as a log density of y in its own units.
    n_iter_ : int
        Iterations of the best restart. Each evaluates the Jacobian once.
    stop_reason_ : str
        The name of the parameter whose limit ended the best restart.
    loss_curve_ : ndarray
        The best restart's training mean squared error by iteration, in y's units.
    history_ : dict of ndarray
        The best restart by iteration, ready for `pandas.DataFrame`.
    restarts_ : list of dict
        Each restart's `share`, `mse`, `log_evidence`, `effective_params`, `n_iter` and
        `stop_reason`, which is "failed" for one that was dropped.
    feature_importances_ : ndarray of shape (n_features,)
        Root mean square slope times input spread over output spread, summing to 1.
    loo_predictions_ : ndarray shaped like y
        Leave-one-out predictions of the linearized model, without refitting.
    outliers_ : ndarray of bool, shape (n_samples,)
        Training rows that ``likelihood="auto"`` set aside.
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
        prior: str = "ard",
        noise: str = "per_output",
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
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the network. A refused or interrupted call leaves an earlier fit as it was.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Relative weights, such as inverse variances. Their scale does not matter.

        Returns
        -------
        self
        """
        check_parameters(self, REGRESSOR_RULES)
        previous = getattr(self, "_fit", None) if self.warm_start else None
        draft = copy(self)
        inputs, targets = check_training_data(draft, X, y, reset=previous is None)
        weights = check_weights(sample_weight, len(targets))
        structure = Structure.of(self)
        refuse_huge_sparse(inputs, targets, structure.hidden_layer_sizes, self.activation)
        with (
            one_blas_thread(),
            reporting_runner(self.n_jobs, self.n_restarts, self.verbose) as runner,
        ):
            training = Training(
                runner,
                limits=Limits(*(getattr(self, name) for name in Limits._fields)),
                damping=float(self.damping_init),
                average=self.combine == "average",
                seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            )
            fit = fit_model(dense(inputs), targets, weights, structure, previous, training)
        draft._adopt(fit._replace(target_names=target_names(y, targets)))
        self.__dict__ = draft.__dict__
        if fit.is_unfinished():
            warnings.warn(
                f"Training reached max_iter={self.max_iter} while the fit was still changing. "
                "Raise max_iter, or go on with warm_start=True.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _adopt(self, fit: Fit) -> None:
        """Set the public attributes from a fit, whether new or loaded."""
        self._fit = fit
        equation, network = fit.surrogate.equation, fit.surrogate.committee.network
        best, diagnostics = fit.best, fit.diagnostics
        self.coefs_ = equation.coefs
        self.intercepts_ = equation.uncentred_intercepts()
        self.log_inputs_ = equation.log_inputs
        self.log_targets_ = equation.log_targets
        self.hidden_layer_sizes_ = network.sizes[1:-1]
        self.n_weights_ = network.n_weights
        self.restarts_ = fit.restart_records()
        members = [record for record in self.restarts_ if record["share"]]
        self.effective_params_ = sum(each["share"] * each["effective_params"] for each in members)
        self.noise_std_ = float(diagnostics.noise_std[0]) if fit.flat else diagnostics.noise_std
        self.log_evidence_ = best.log_evidence
        self.n_iter_ = len(best.history)
        self.stop_reason_ = best.stop_reason
        self.history_ = dict(zip(HISTORY_COLUMNS, best.history.T, strict=True))
        self.loss_curve_ = self.history_["mse"]
        self.feature_importances_ = diagnostics.importances
        self.loo_predictions_ = self._like_y(diagnostics.loo_predictions)
        self.outliers_ = diagnostics.set_aside

    def _like_y(self, table: np.ndarray) -> np.ndarray:
        return table[:, 0] if self._fit.flat else table

    def _checked(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        inputs = check_inputs(self, X)
        if self._fit.structure.log_scale != "auto" and self.log_inputs_.any():
            lowest = dense(inputs[:, self.log_inputs_]).min(axis=0)
            if (lowest <= 0).any():
                names = np.array(input_names(self))[self.log_inputs_][lowest <= 0].tolist()
                raise ValueError(
                    f"log_scale={self._fit.structure.log_scale!r} takes logarithms of {names}, "
                    "but X has zero or negative values there. log_scale='auto' accepts them."
                )
        return inputs

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Predict the targets. For a logged target this is the median.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Inputs.
        return_std : bool, default=False
            Also return the standard deviation of a new observation, noise included.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            Predictions.
        std : ndarray of the same shape
            Only with `return_std`.
        """
        inputs = self._checked(X)
        if return_std:
            return tuple(map(self._like_y, self._fit.surrogate.mean_and_std(inputs)))
        return self._like_y(by_blocks(self._fit.surrogate.equation.predict, inputs))

    def predict_interval(
        self, X: ArrayLike, confidence: float = 0.95, include_noise: bool = True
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

        Returns
        -------
        lower, upper : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The ends of the interval.
        """
        if not (isinstance(confidence, Real) and 0 < confidence < 1):
            raise ValueError(f"confidence must lie between 0 and 1, like 0.95. Got {confidence!r}.")
        inputs = self._checked(X)
        lower, upper = self._fit.surrogate.interval(inputs, confidence, include_noise)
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
            Without the middle axis if y was one-dimensional.
        """
        inputs = self._checked(X)
        return self._like_y(by_blocks(self._fit.surrogate.equation.gradient, inputs))

    def summary(self) -> Summary:
        """Report on the fit: size, noise, errors, input ranking and suspect rows.

        Returns
        -------
        summary : str
            Text to print, which a notebook shows as tables.
        """
        check_is_fitted(self)
        return summarize(self, input_names(self))
