"""A fitted model as a versioned .npz file without pickle.

Every later release must open these files. The records' field names are part of the format
(docs/storage.md): changing one needs a new VERSION and a migration in `_unpack`.
"""

import json
import os
import shutil
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._core.committee import Committee
from ._core.gaps import Gaps
from ._core.levenberg_marquardt import Restart, State
from ._core.network import Network
from ._core.sample_space import SamplePosterior
from ._core.weight_space import WeightPosterior
from ._diagnostics import Diagnostics
from ._fitting import Fit, Structure
from ._regressor import BayesianRegularizedMLPRegressor
from ._scaling import Scale, Scales
from ._surrogate import Surrogate
from ._validation import REGRESSOR_RULES, check_parameters

FORMAT = "sklearn-brnn"
VERSION = 1
ZIP_SIGNATURE = b"PK\x03\x04"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that every later release can open.

    The file appears whole or not at all, under exactly the name given.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor or a search
        Fitted. A search is saved as its best estimator.
    path : str or path
        Usually ending in ``.npz``.
    """
    if hasattr(model, "fit") and not isinstance(model, Pipeline):
        check_is_fitted(model)
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, BayesianRegularizedMLPRegressor):
        raise ValueError(
            f"save stores a BayesianRegularizedMLPRegressor or a search over one, not a "
            f"{type(model).__name__}. Use joblib.dump for that."
        )
    check_parameters(model, REGRESSOR_RULES)
    arrays, target = _pack(model), Path(path).resolve()
    draft = target.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> BayesianRegularizedMLPRegressor:
    """Open a file written by `save`. No code in it is run.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    model : BayesianRegularizedMLPRegressor
        With the same predictions, intervals and attributes as when it was saved.

    Raises
    ------
    ValueError
        If the file is truncated, foreign, or from a newer release.
    """
    foreign = ValueError(f"{path} is a foreign file: not a model written by sklearn_brnn.save.")
    damaged = ValueError(f"{path} is truncated or damaged.")
    with open(path, "rb") as file:
        if not ZIP_SIGNATURE.startswith(file.read(len(ZIP_SIGNATURE))):
            raise foreign
        file.seek(0)
        try:
            archive = np.load(file, allow_pickle=False)
            ours = FORMAT in archive
            arrays = dict(archive) if ours else {}
            header = json.loads(arrays[FORMAT].item()) if ours else {}
            if ours and header["version"] <= VERSION:
                return _unpack(header, arrays)
        except (
            BadZipFile, zlib.error, EOFError, OSError, RuntimeError,
            LookupError, TypeError, ValueError, AttributeError,
        ) as error:  # fmt: skip
            raise damaged from error
    if not ours:
        raise foreign
    raise ValueError(
        f"{path} has format version {header['version']}, which is newer than this release "
        f"reads ({VERSION}). Upgrade sklearn-brnn."
    )


def _pack(model: BayesianRegularizedMLPRegressor) -> dict[str, Any]:
    fit = model._fit
    scales, committee = fit.surrogate.scales, fit.surrogate.committee
    header = {
        "version": VERSION,
        "parameters": model.get_params(),
        "feature_names": getattr(model, "feature_names_in_", None),
        "target_names": fit.target_names,
        "flat": fit.flat,
        "structure": fit.structure._asdict(),
        "layer_sizes": committee.network.sizes,
        "stop_reasons": [restart.stop_reason for restart in fit.restarts],
        "n_residuals": fit.n_residuals,
        "inflation": committee.inflation,
        "rows_digest": fit.rows_digest,
    }
    arrays = {
        FORMAT: np.array(json.dumps(header, default=_to_json)),
        "shares": fit.shares,
        "noise_variance": committee.noise_variance,
        "dof": committee.dof,
        "rows_set_aside": fit.rows_set_aside,
    }
    records: dict[str, Any] = {
        "inputs": scales.inputs,
        "targets": scales.targets,
        "gaps": fit.surrogate.gaps,
        "diagnostics": fit.diagnostics,
    }
    for index, restart in enumerate(fit.restarts):
        records[f"restart{index}"] = restart.state
        arrays[f"restart{index}.history"] = restart.history
    for member, posterior in zip(np.flatnonzero(fit.shares), committee.posteriors, strict=True):
        records[f"posterior{member}"] = posterior
    for prefix, record in records.items():
        arrays |= {f"{prefix}.{name}": value for name, value in record._asdict().items()}
    return arrays


def _to_json(value: Any) -> Any:
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    return np.asarray(value).tolist()


def _restore_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    restored = {key: tuple(v) if isinstance(v, list) else v for key, v in parameters.items()}
    if isinstance(state := restored.get("random_state"), dict):
        generators = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
        generator = np.random.RandomState(generators[state["bit_generator"]]())
        generator.set_state(state)
        return restored | {"random_state": generator}
    return restored


def _unpack(header: dict[str, Any], arrays: dict[str, Any]) -> BayesianRegularizedMLPRegressor:
    def record(kind: Any, prefix: str) -> Any:
        values = (arrays[f"{prefix}.{name}"] for name in kind._fields)
        return kind(*(value if value.ndim else value.item() for value in values))

    structure = Structure(**_restore_parameters(header["structure"]))
    restarts = [
        Restart(record(State, f"restart{index}"), arrays[f"restart{index}.history"], reason)
        for index, reason in enumerate(header["stop_reasons"])
    ]
    members = np.flatnonzero(arrays["shares"])
    form = WeightPosterior if f"posterior{members[0]}.covariance" in arrays else SamplePosterior
    committee = Committee(
        Network(tuple(header["layer_sizes"]), structure.activation),
        np.array([restarts[index].state.weights for index in members]),
        arrays["shares"][members],
        tuple(record(form, f"posterior{index}") for index in members),
        arrays["noise_variance"],
        arrays["dof"],
        header["inflation"],
    )
    scales = Scales(record(Scale, "inputs"), record(Scale, "targets"))
    fit = Fit(
        structure, Surrogate(scales, committee, record(Gaps, "gaps")), restarts, arrays["shares"],
        record(Diagnostics, "diagnostics"), header["n_residuals"], header["rows_digest"],
        arrays["rows_set_aside"], header["flat"], tuple(header["target_names"]),
    )  # fmt: skip
    model = BayesianRegularizedMLPRegressor(**_restore_parameters(header["parameters"]))
    model._adopt(fit)
    model.n_features_in_ = len(scales.inputs.used)
    if header["feature_names"] is not None:
        model.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    return model
