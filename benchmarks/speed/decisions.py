"""The calls that follow a fit, each over the time of that fit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from sklearn_brnn.design import recommend, suggest
from sklearn_brnn.inspection import infer_inputs

from ..curves import hardening
from ..peers import brnn
from .common import Figures, seconds


def _timed(title: str, X: np.ndarray, Y: np.ndarray, calls: dict[str, Callable]) -> Figures:
    fit, model = seconds(partial(brnn, X, Y, 0)), brnn(X, Y, 0)
    yield f"{title}: fit", "seconds", fit
    for name, call in calls.items():
        once = partial(call, model, bounds=[(0, 1)] * X.shape[1], random_state=0)
        yield f"{title}: {name}", "time over the fit's", seconds(once) / fit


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
