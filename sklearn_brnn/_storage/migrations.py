"""From each earlier format to the next. They use stored names only, never the records."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular

Header = dict[str, Any]


def _record(kind: str, **fields: Any) -> dict[str, Any]:
    return {"is": kind, **fields}


def _from_1(old: Header, arrays: dict[str, np.ndarray]) -> Header:
    """Format 1 kept one average of networks, in arrays with flat names."""

    def gather(kind: str, prefix: str, names: str, **more: Any) -> dict[str, Any]:
        found = {name: arrays[f"{prefix}.{name}"] for name in names.split()}
        return _record(kind, **{k: v if v.ndim else v.item() for k, v in found.items()}, **more)

    def scale(prefix: str) -> dict[str, Any]:
        pairs = zip(arrays[f"{prefix}.logged"], arrays[f"{prefix}.floor"].tolist(), strict=True)
        warps = [
            _record("logarithm", sign=1.0, floor=floor, resolution=0.0)
            if logged
            else _record("identity")
            for logged, floor in pairs
        ]
        return gather("scale", prefix, "used centre spread", warps=warps)

    def posterior(prefix: str) -> dict[str, Any]:
        if f"{prefix}.covariance" in arrays:
            return gather("weight_posterior", prefix, "covariance")
        return gather("sample_posterior", prefix, "inputs alpha whitener")

    members = np.flatnonzero(arrays["shares"])
    n_inputs, n_targets = len(arrays["inputs.used"]), len(arrays["targets.used"])
    n_features, *_, n_outputs = old["layer_sizes"]
    networks = _record(
        "networks",
        layout=_record(
            "layout", sizes=old["layer_sizes"], activation=old["structure"]["activation"]
        ),
        weights=np.array([arrays[f"restart{index}.weights"] for index in members]),
        shares=arrays["shares"][members],
        posteriors=[posterior(f"posterior{index}") for index in members],
    )
    # Only the inputs' ranges were kept, so a missing input is taken as uniform over its range.
    ranks = np.argsort(np.random.RandomState(0).random_sample((32, n_features)), axis=0)
    low, high = arrays["gaps.low"], arrays["gaps.high"]
    completion = _record(
        "completion", donors=low + (high - low) * (ranks + 0.5) / 32,
        loadings=np.zeros((n_features, 1)), unique=np.ones(n_features),
        movable=np.ones(n_features, dtype=bool),
    )  # fmt: skip
    # These three numbers were constants in the code that wrote format 1.
    gaps = gather("gaps", "gaps", "low high starts ends weights", between=0.5, beyond=4.0, knee=0.5)
    predictive = _record(
        "predictive",
        columns=_record("columns", kinds=["number"] * n_inputs, levels=[[]] * n_inputs),
        scales=_record("scales", inputs=scale("inputs"), targets=scale("targets")),
        completion=completion,
        committee=_record("committee", members=[networks], shares=np.ones((1, n_outputs))),
        doubts=[gaps],
        noise=_record(
            "noise", variance=arrays["noise_variance"], loudness=None, stated=np.zeros(n_targets),
            weight_unit=1.0, typical_weight=1.0,
        ),
        inflation=np.full(n_outputs, old["inflation"]),
        dof=arrays["dof"],
        shift=np.zeros(n_outputs),
        bounds=np.outer([-np.inf, np.inf], np.ones(n_targets)),
        basis=None,
    )  # fmt: skip
    restarts = [
        gather(
            "restart", f"restart{index}", "history", stop_reason=reason,
            state=gather("state", f"restart{index}", "weights alpha beta damping hold caution"),
        )
        for index, reason in enumerate(old["stop_reasons"])
    ]  # fmt: skip
    reported = "noise_std train_rmse loo_rmse importances input_range loo_predictions set_aside"
    diagnostics = gather("diagnostics", "diagnostics", f"{reported} loo_outliers", has_holes=False)
    model = _record(
        "model",
        predictive=predictive,
        diagnostics=diagnostics,
        runs=_record(  # The rows themselves were not kept.
            "runs", X=np.empty((0, n_inputs)), Y=np.empty((0, n_targets)),
            fitted=np.empty(0, dtype=bool), loo_interval=np.empty((2, 0, n_targets)),
        ),
        training=_record(
            "training", options=_record("options", **old["structure"]), restarts=restarts,
            shares=arrays["shares"], n_residuals=old["n_residuals"], rows_digest=old["rows_digest"],
        ),
        target_names=old["target_names"],
        flat=old["flat"],
    )  # fmt: skip
    return {
        "version": 2,
        "parameters": old["parameters"],
        "feature_names": old["feature_names"],
        "model": model,
    }


def _kernel_from_2(old: dict[str, Any]) -> dict[str, Any]:
    """One record held a trend, a stationary term, and one more for each input."""
    rates, groups, n_inputs = old["rates"], old["groups"], old["groups"].max(initial=-1) + 1
    scales = [(old["variance"], rates)]
    scales += [
        (old["additive"], rates * (groups == g) * np.sqrt(n_inputs)) for g in range(n_inputs)
    ]
    terms = [
        _record("stationary", profile=old["profile"], variance=variance, inverse_lengths=own)
        for variance, own in scales
        if variance
    ]
    return _record("kernel", terms=[old | {"is": "trend"}, *terms])


def _from_2(old: Header, arrays: dict[str, np.ndarray]) -> Header:
    """Format 2 kept a process's inv(L). It lacked all that is filled in here."""

    def standardizing(centre: Any, spread: Any) -> dict[str, Any]:
        zeros = np.zeros(np.size(centre))
        return _record(
            "warping", low=centre + zeros, width=spread + zeros, curvature=zeros,
            exponential=zeros > 0, centre=zeros, spread=zeros + 1,
        )  # fmt: skip

    def process(fields: dict[str, Any]) -> dict[str, Any]:
        whitener = fields["whitener"]
        return fields | {
            "kernel": _kernel_from_2(fields["kernel"]),
            "inputs": standardizing(fields["centre"], fields["spread"]),
            "target": standardizing(fields["level"], fields["unit"]),
            "noise_std": 0.0,
            "cholesky": solve_triangular(whitener, np.eye(len(whitener)), lower=True),
            "nugget": 0.0,
            "steps": np.empty(0),
            "lenders": list(map(process, fields["lenders"])),
        }

    predictive = old["model"]["predictive"]
    committee, columns = predictive["committee"], predictive["columns"]
    networks, *processes = committee["members"]
    networks["nugget"] = np.zeros(committee["shares"].shape[1])
    committee |= {"members": [networks, *map(process, processes)], "corrections": []}
    columns |= dict.fromkeys(("fills", "zones"), [None] * len(columns["kinds"])) | {"library": None}
    for warp in (
        *predictive["scales"]["inputs"]["warps"],
        *predictive["scales"]["targets"]["warps"],
    ):
        warp["limit"] = 700.0  # An exponential went on until it would overflow.
    diagnostics, training = old["model"]["diagnostics"], old["model"]["training"]
    predictive["noise"]["group_variance"] = np.zeros(committee["shares"].shape[1])
    diagnostics["group_std"] = np.zeros_like(diagnostics["noise_std"])
    diagnostics |= {"n_groups": 0, "n_slopes": None, "effects": diagnostics["importances"][None]}
    training["options"]["directions"] = None
    for restart in training["restarts"]:
        restart["state"]["variances"] = None
    if not len(old["model"]["runs"]["X"]):
        old["model"]["is"] = "rowless_model"
    if predictive["shift"].any():
        predictive["is"] = "median_predictive"
    return old | {"version": 3}


MIGRATIONS: dict[int, Callable[[Header, dict[str, np.ndarray]], Header]] = {1: _from_1, 2: _from_2}
