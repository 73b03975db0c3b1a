"""Which inputs could have given a measurement."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._blocks import BLOCK_ROWS, row_blocks
from .._data.cells import read_cells
from .._data.frames import as_table, columns_of, is_frame, values_of
from .._parameters import check_count, position, seed_of
from .._posterior.likelihood import Terms
from .._space.axes import is_fixed, table_at
from .._space.region import Region
from .._surrogate import Surrogate
from ._annealing import sample

PARTICLES = 1000
# A measurement that is this many scales of its error from every prediction is refused.
MOST_MISFIT = 10.0


def infer_inputs(
    model: Any,
    measured: Any,
    bounds: Any,
    *,
    noise_std: Any = None,
    n_samples: int = 1000,
    random_state: Any = None,
) -> Any:
    """Draw the inputs that could have given one measured row of targets, such as a curve.

    The model's own error counts, with its correlation along a curve. Where several answers fit,
    each gets its share of the draws.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor, a search or Pipeline
        Fitted.
    measured : array-like, Series, one-row DataFrame or dict
        A value for each target, in order or by name. NaN or None marks one that was not measured,
        and so does leaving out its name.
    bounds : sequence or dict
        What is known of the inputs beforehand. Entries are as for `suggest`, with all their values
        equally likely, or scipy distributions. One value holds an input that is known. A sum that
        all runs have is kept.
    noise_std : float or array-like of shape (n_outputs,), default=None
        Of the measurement, in the targets' units. None takes it to be as noisy as the runs.
    n_samples : int, default=1000
        Draws.
    random_state : int, RandomState or None, default=None
        Seeds them.

    Returns
    -------
    inputs : DataFrame or ndarray of shape (n_samples, n_features)
        A frame if the model was fitted on one.
    """
    surrogate, rng = Surrogate(model), np.random.default_rng(seed_of(random_state))
    check_count(n_samples, "n_samples")
    names = surrogate.target_names
    if np.ndim(noise_std) == 0 and not isinstance(noise_std, Mapping):
        noise_std = [noise_std] * len(names)
    values = _by_target(measured, names, "measured")
    noise = _by_target(noise_std, names, "noise_std")
    if (noise < 0).any():
        raise ValueError(f"noise_std must be 0 or more. Got {noise_std!r}.")
    likelihood = surrogate.likelihood(values, noise)
    if not likelihood.seen.any():
        raise ValueError("measured has no value for any target that varied in the runs.")
    region = _region(surrogate, bounds)

    def terms_at(unit: np.ndarray) -> Terms:
        moments = surrogate.moments(surrogate.read(table_at(region.axes, unit)))
        parts = [likelihood.terms(moments[rows]) for rows in row_blocks(len(unit), BLOCK_ROWS)]
        return Terms._make(map(np.concatenate, zip(*parts, strict=True)))

    unit = sample(likelihood, terms_at, region, max(n_samples, PARTICLES), rng)
    if (misfit := likelihood.misfit(terms_at(unit)).min()) > MOST_MISFIT:
        raise ValueError(
            f"No inputs within bounds give what was measured: the nearest are {misfit:.3g} times "
            "their error away. Check its units, widen the bounds, or give its noise_std."
        )
    return surrogate.labelled(table_at(region.axes, rng.permutation(unit)[:n_samples]))


def _region(surrogate: Surrogate, bounds: Any) -> Region:
    constraints, axes = surrogate.constraints(None), surrogate.axes(bounds)
    for column in surrogate.never_varied:
        if not is_fixed(axes[column]):
            raise ValueError(
                f"{surrogate.names[column]!r} was constant in the runs, so its effect is unknown "
                "and it cannot be inferred. Hold it at its value."
            )
    axes = surrogate.searched(surrogate.held(axes), constraints)
    return Region(axes, surrogate.names, constraints)


def _by_target(given: Any, names: list[str], what: str) -> np.ndarray:
    """Labels that are text are names. Any other table goes by position."""
    if hasattr(given, "keys") and np.ndim(given) < 2:
        pairs = [(key, given[key]) for key in given.keys()]  # noqa: SIM118, a Series gives values
    else:
        table: Any = as_table(given)
        table = table if is_frame(table) else np.atleast_2d(table)
        if table.shape[0] != 1 or len(table.shape) != 2:
            raise ValueError(f"{what} must be one row of targets. Got shape {table.shape}.")
        labels = table.columns if is_frame(table) else range(table.shape[1])
        pairs = [(key, values_of(c)[0]) for key, c in zip(labels, columns_of(table), strict=True)]
    keys, cells = [key for key, _ in pairs], [cell for _, cell in pairs]
    if isinstance(given, Mapping) or all(isinstance(key, str) for key in keys):
        places = [position(key, names, f"A label of {what}") for key in keys]
    elif len(places := list(range(len(keys)))) != len(names):
        raise ValueError(f"{what} has {len(keys)} values, but there are {len(names)} targets.")
    values = np.full(len(names), np.nan)
    values[places] = read_cells(np.array(cells, dtype=object), what).numbers()
    if np.isinf(values).any():
        raise ValueError(f"{what} must be finite, or NaN for a target that has none.")
    return values
