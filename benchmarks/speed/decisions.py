"""The calls that follow a fit, over the time of that fit or of the last release."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sklearn_brnn.design import recommend, suggest
from sklearn_brnn.inspection import infer_inputs

from ..curves import hardening
from ..peers import brnn
from ..releases import package
from .common import Figures, seconds, teacher


def _timed(title: str, X: np.ndarray, Y: np.ndarray, calls: dict[str, Callable]) -> Figures:
    fit, model = seconds(partial(brnn, X, Y, 0)), brnn(X, Y, 0)
    yield f"{title}: fit", "seconds", fit
    for name, call in calls.items():
        once = partial(call, model, bounds=[(0, 1)] * X.shape[1], random_state=0)
        yield f"{title}: {name}", "time over the fit's", seconds(once) / fit


def against_release(data: Path) -> Figures:
    rng = np.random.default_rng(0)
    X = rng.random((1500, 8))
    y = np.sin(4 * X[:, :3]).prod(axis=1) + X[:, 3] ** 2 + 0.05 * rng.standard_normal(len(X))
    for title, table in {"1,500 rows": (X, y), "100 inputs": teacher(150, 100)}.items():
        times = []
        for version in ("0.2.0", None):
            model = brnn(*table, 0, version)
            sobol = partial(package(version, ".inspection").sobol_indices, model, random_state=0)
            batch = partial(package(version, ".design").suggest, model, model.bounds_, 4)
            times.append([seconds(sobol), seconds(partial(batch, goal="minimize", random_state=0))])
        for name, ratio in zip(("sobol_indices", "suggest 4"), np.divide(*times), strict=True):
            yield f"{title}: {name}", "times faster than 0.2.0", ratio
    tracemalloc.start()
    sobol()
    yield f"{title}: sobol_indices", "peak MiB", tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()


def decisions(data: Path) -> Figures:
    rng = np.random.default_rng(0)
    X, listed = rng.random((100, 5)), rng.random((100_000, 5))
    Y = np.column_stack([np.sin(4 * X).sum(axis=1), (X**2).sum(axis=1) + X[:, 0] * X[:, 1]])
    one = {"goal": "maximize", "limits": {1: (None, 0.5)}}
    two = {"goal": {0: "maximize", 1: "minimize"}}
    calls = {
        "suggest 4": partial(suggest, n=4, **one),
        "suggest 4 of 10,000": partial(suggest, n=4, candidates=listed[:10_000], **one),
        "suggest 4 of 100,000": partial(suggest, n=4, candidates=listed, **one),
        "suggest 4 for two goals": partial(suggest, n=4, **two),
        "recommend": partial(recommend, **one),
        "recommend with scatter": partial(recommend, scatter=[0.02] * 5, **one),
        "recommend a front of 10": partial(recommend, n=10, **two),
        "infer_inputs": partial(infer_inputs, measured=Y.mean(axis=0)),
    }
    yield from _timed("Two targets", X, Y, calls)
    peak = {"goal": "maximize", "target": partial(np.max, axis=1)}
    calls = {
        "suggest 4 for its peak": partial(suggest, n=4, **peak),
        "recommend for its peak": partial(recommend, **peak),
        "infer_inputs": partial(infer_inputs, measured=hardening(listed[:1, :4], 50)),
    }
    yield from _timed("A curve", X[:, :4], hardening(X[:, :4], 50), calls)
