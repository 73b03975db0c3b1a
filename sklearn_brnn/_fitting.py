"""The flow of a fit, from an encoded table to a fitted model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ._blocks import dense
from ._data.columns import Columns
from ._data.components import find_spikes
from ._data.knowledge import Known
from ._data.observations import Observations, observe
from ._data.scale import Warps, varies
from ._data.training import HeldOut
from ._model import Deferred, FittedModel, TrainedModel, TrainingRecord
from ._network.forms import MAX_ORDER, within_limit
from ._network.layers import Network
from ._network.sizing import auto_size, check_size
from ._options import Options
from ._parallel import Workers, one_blas_thread
from ._posterior.predictive import Predictive
from ._report.diagnostics import GivenRows, diagnose
from ._selection.assembly import assemble, calibrated, with_mean_shift
from ._selection.blanks import with_informative_blanks
from ._selection.members import form_committee
from ._selection.networks import EarlierFit
from ._selection.processes import wants_processes
from ._selection.rank import may_reduce, reduce_targets
from ._selection.reduction import Reduction
from ._selection.survey import Survey, survey

HUGE_SPARSE_CELLS = 10**8


def fit_model(
    columns: Columns,
    X: Any,
    y: np.ndarray,
    weights: np.ndarray,
    known: Known,
    target_names: tuple[str, ...],
    options: Options,
    previous: TrainedModel | None,
    workers: Workers,
) -> Deferred:
    """The networks go on from `previous` if they can describe these rows."""
    Y = y.reshape(len(y), -1)
    if sparse.issparse(X) and X.shape[0] * X.shape[1] > HUGE_SPARSE_CELLS:
        _check_size(options, X.shape[0], len(np.unique(X.indices)), Y.shape[1])
    X = dense(X)
    if columns.categorical.any():
        given = (weights > 0) & ~np.isnan(Y).all(axis=1)
        _check_levels(columns, X[given], max(varies(Y[given]).sum(), 1), options)
    had_basis = bool(previous and previous.predictive.basis)
    while True:  # Once a blank is read as a value, all that was found must be found again.
        rows, places = observe(columns, X := columns.with_blank_levels(X), Y, weights, known)
        earlier, warps = _warm_start(previous, rows, digest := rows.digest(), options)
        spikes = np.zeros(rows.Y.shape, dtype=bool)
        if may_reduce(options) and options.network.likelihood == "auto":
            spikes = find_spikes(rows.Y)
        # On the same rows a warm start keeps its choices, and a basis is found again as it was.
        sound, kept_warps = rows.without(spikes), None if had_basis else warps
        found, reduction = _survey(sound, options, workers, kept_warps)
        columns = with_informative_blanks(reduction.rows if reduction else sound, X, places, found)
        if columns is rows.columns:
            break
    if earlier and (had_basis or reduction):
        goes_on = had_basis and reduction and earlier.same_rows
        scales = earlier.scales._replace(targets=found.pilot.scales.targets)
        earlier = earlier._replace(scales=scales) if goes_on else None

    committee, held_out, refitted, networks = form_committee(found.pilot, earlier)
    inner = assemble(found.pilot, committee, held_out)
    dropped = spikes | (reduction.cells_of(found.set_aside) if reduction else found.set_aside)
    fitted_rows = rows.without(dropped) if reduction else found.pilot.rows
    draft = reduction.widened(inner) if reduction else inner
    if options.network.log_scale == "auto":
        draft = with_mean_shift(draft, fitted_rows, held_out)
    record = TrainingRecord(
        options.network, networks.restarts, networks.shares, networks.n_residuals, digest
    )
    trained = TrainedModel(draft, record, target_names, flat=y.ndim == 1)

    set_aside, is_kept = dropped[places] & (places >= 0)[:, None], rows.keeps(dropped)
    kept = np.where(is_kept[places] & (places >= 0), np.cumsum(is_kept)[places] - 1, -1)
    # The user may change their tables later. Copied only now, they add nothing to the peak.
    tables = X.copy(), Y.copy(), weights.copy()
    given = GivenRows(*tables, fitted_rows, kept, set_aside, known.slopes is not None)
    return Deferred(trained, partial(_finish, trained, inner, found, reduction, refitted, given))


def _finish(
    trained: TrainedModel,
    inner: Predictive,
    found: Survey,
    reduction: Reduction | None,
    refitted: Callable[[], HeldOut],
    given: GivenRows,
) -> FittedModel:
    with one_blas_thread():
        predictive, noise = calibrated(inner, found, held_out := refitted())
        predictive = reduction.widened(predictive) if reduction else predictive
        predictive = replace(predictive, shift=trained.predictive.shift)
        reports = diagnose(predictive, found.pilot, held_out, noise, given)
    return FittedModel(predictive, trained.training, trained.target_names, trained.flat, *reports)


def _survey(
    rows: Observations, options: Options, workers: Workers, warps: Warps | None
) -> tuple[Survey, Reduction | None]:
    """Outliers may have bent a basis. It is then found once more, without them."""
    trusted = np.ones(len(rows.X), dtype=bool)
    while not warps and (trial := reduce_targets(rows, options, workers, trusted)):
        reduction = trial.reduction
        _check_rows(reduction.rows, options)
        found = survey(
            reduction.rows, reduction.options, workers, trial.warps, trial.modes, reduction.rank
        )
        wrong = found.set_aside[:, : reduction.rank].any(axis=1)
        if not (wrong.any() and trusted.all()):
            return found, reduction
        trusted &= ~wrong
    _check_rows(rows, options)
    return survey(rows, options, workers, warps), None


def _check_levels(columns: Columns, X: np.ndarray, n_targets: int, options: Options) -> None:
    """Before each level becomes a feature, which is what would take the time and the memory."""
    counts = [len(np.unique(codes[~np.isnan(codes)])) for codes in X.T[columns.categorical]]
    n_features = varies(X).sum() + sum(count - 1 for count in counts if count > 2)
    n_outputs = 1 if may_reduce(options) else n_targets
    if within_limit(_network(options, len(X), n_features, n_outputs), len(X)):
        return  # Counting the distinct rows, which is slow, could only give fewer.
    n_sites = len(np.unique(X, axis=0))
    try:
        check_size(_network(options, n_sites, n_features, n_outputs), n_sites)
    except ValueError as error:
        raise ValueError(
            f"{error} Each level of a category counts as an input, and column "
            f"{np.flatnonzero(columns.categorical)[np.argmax(counts)]} of X (counting from 0) has "
            f"{max(counts):,}."
        ) from None


def _check_rows(rows: Observations, options: Options) -> None:
    n_sites, n_features, used = rows.site[-1] + 1, varies(rows.X).sum(), varies(rows.Y)
    n_slopes = 0 if rows.slopes is None else rows.n_observed.max() - n_sites
    _check_size(options, n_sites, n_features, max(used.sum(), 1), max(n_slopes, 0))


def _network(
    options: Options, n_sites: int, n_features: int, n_outputs: int, by_weights: bool = False
) -> Network:
    sizes = n_sites, int(n_features), int(n_outputs)
    hidden = options.network.hidden_layer_sizes or auto_size(*sizes, 0, by_weights=by_weights)
    return Network((sizes[1], *hidden, sizes[2]), options.network.activation)


def _check_size(
    options: Options, n_sites: int, n_features: int, n_outputs: int, n_slopes: int = 0
) -> None:
    n_rows, n_outputs = int(n_sites + n_slopes), int(n_outputs)
    by_weights = bool(n_slopes or options.network.directions)
    network = _network(options, n_rows, n_features, n_outputs, by_weights)
    check_size(network, n_rows, by_weights=by_weights)
    if options.kernel and n_rows**2 * n_outputs > MAX_ORDER**2:
        raise ValueError(
            f"kernel=True would hold {n_outputs} or more matrices of {n_rows:,} rows squared. The "
            f"limit is {MAX_ORDER:,} rows, slopes included, over the root of the outputs. Use "
            "kernel='auto'."
        )


def _warm_start(
    previous: TrainedModel | None, rows: Observations, digest: str, options: Options
) -> tuple[EarlierFit | None, Warps | None]:
    """Only on the very same rows do the earlier choices stand."""
    if not previous or previous.training.options != options.network:
        return None, None
    if previous.predictive.columns != rows.columns:
        return None, None
    scales, same_rows = previous.predictive.scales, previous.training.rows_digest == digest
    earlier = EarlierFit(previous.networks.network, previous.training.restarts, scales, same_rows)
    pairs = zip(scales.inputs.warps, scales.inputs.used, strict=True)
    warps = Warps(tuple(warp if used else None for warp, used in pairs), scales.targets.warps)
    # The scales do not say which logarithms of the inputs each of several targets prefers.
    is_whole = rows.Y.shape[1] == 1 or not wants_processes(rows, options)
    return earlier, warps if same_rows and is_whole else None
