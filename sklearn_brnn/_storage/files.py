"""`save` and `load`: a NumPy archive of arrays, and a JSON header that refers to them."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._files import write_whole
from .._lookup import find_fitted
from .._model import Deferred
from .._parameters import REGRESSOR_RULES, check_parameters
from .._regressor import BayesianRegularizedMLPRegressor
from .migrations import MIGRATIONS
from .schema import VERSION, from_tree, to_tree

FORMAT = "sklearn-brnn"
ZIP_SIGNATURE = b"PK\x03\x04"


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted model to a file that every later release can open.

    The file appears whole or not at all, under exactly the name given.

    Parameters
    ----------
    model : BayesianRegularizedMLPRegressor or a search
        Fitted. A search is saved as its best estimator.
    path : str or path
        Usually ending in ``.npz``. A pipe or a device is written to, not replaced.
    """
    regressor, steps = find_fitted(model, BayesianRegularizedMLPRegressor)
    if steps:
        raise ValueError(
            "save cannot store the earlier steps of a Pipeline. Save its last step, and keep the "
            "others with joblib.dump, which holds only within one release."
        )
    check_parameters(regressor, REGRESSOR_RULES)
    arrays = _pack(regressor)
    write_whole(path, lambda file: np.savez(file, **arrays))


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
    with open(path, "rb") as file:
        if not ZIP_SIGNATURE.startswith(file.read(len(ZIP_SIGNATURE))):
            raise foreign
        file.seek(0)
        try:
            archive = np.load(file, allow_pickle=False)
            ours = FORMAT in archive
            version = json.loads(archive[FORMAT].item())["version"] if ours else 0
            if ours and version <= VERSION:
                return _unpack(dict(archive))
        except MemoryError:
            raise
        # Damage surfaces as almost any error of the zip, JSON, token and array parsers.
        except Exception as error:
            raise ValueError(f"{path} is truncated or damaged.") from error
    if not ours:
        raise foreign
    raise ValueError(
        f"{path} has format version {version}, which is newer than this release "
        f"reads ({VERSION}). Upgrade sklearn-brnn."
    )


def _pack(regressor: BayesianRegularizedMLPRegressor) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name = names.setdefault(id(value), str(len(names)))
        arrays[name] = value
        return {"array": name}

    header = {
        "version": VERSION,
        "parameters": json.loads(json.dumps(regressor.get_params(), default=_as_json)),
        "feature_names": _as_json(getattr(regressor, "feature_names_in_", None)),
        "model": to_tree(regressor._model),
    }
    text = json.dumps(header, default=refer)
    return {FORMAT: np.array(text)} | arrays


def _as_json(value: Any) -> Any:
    if isinstance(value, np.random.RandomState):
        return value.get_state(legacy=False)
    return dict(value) if isinstance(value, Mapping) else np.asarray(value).tolist()


def _as_parameter(value: Any) -> Any:
    if isinstance(value, dict) and isinstance(value.get("bit_generator"), str):
        generators = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
        generator = np.random.RandomState(generators[value["bit_generator"]]())
        generator.set_state(value)
        return generator
    return tuple(map(_as_parameter, value)) if isinstance(value, list) else value


def _unpack(arrays: dict[str, np.ndarray]) -> BayesianRegularizedMLPRegressor:
    def follow(entry: dict[str, Any]) -> Any:
        is_reference = entry.keys() == {"array"} and isinstance(entry["array"], str)
        return arrays[entry["array"]] if is_reference else entry

    header = json.loads(arrays[FORMAT].item(), object_hook=follow)
    while header["version"] < VERSION:
        header = MIGRATIONS[header["version"]](header, arrays)
    parameters = {name: _as_parameter(value) for name, value in header["parameters"].items()}
    regressor = BayesianRegularizedMLPRegressor(**parameters)
    regressor._adopt(Deferred(from_tree(header["model"])))
    regressor.n_features_in_ = len(regressor.is_categorical_)
    if header["feature_names"] is not None:
        regressor.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    return regressor
