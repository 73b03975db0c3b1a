"""Writing each export with error bars, and running the ONNX."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnxruntime import InferenceSession, SessionOptions

from sklearn_brnn.export import to_excel, to_onnx, to_source

from ..curves import hardening
from ..peers import brnn
from .common import Figures, seconds, teacher


def _timed(title: str, X: np.ndarray, Y: np.ndarray, folder: str) -> Figures:
    fit, model = seconds(partial(brnn, X, Y, 0)), brnn(X, Y, 0)
    calls = {
        "to_source": partial(to_source, model, "c", return_std=True),
        "to_onnx": partial(to_onnx, model, return_std=True),
        "to_excel": partial(to_excel, model, Path(folder) / "model.xlsx"),
    }
    for name, call in calls.items():
        yield f"{title}: {name}", "time over the fit's", seconds(call) / fit
    options, rows = SessionOptions(), np.resize(X, (2000, X.shape[1]))
    options.intra_op_num_threads = 1
    session = InferenceSession(calls["to_onnx"]().SerializeToString(), options)
    theirs = seconds(partial(session.run, None, {"x": rows}), 3)
    ours = seconds(partial(model.predict, rows, return_std=True), 3)
    yield f"{title}: onnxruntime", "time over predict's", theirs / ours


def exports(data: Path) -> Figures:
    rng = np.random.default_rng(0)
    (X, y), runs = teacher(100, 5), rng.random((100, 4))
    tables = {
        "100 rows": (X, y),
        "100 rows with blanks": (np.where(rng.random(X.shape) < 0.05, np.nan, X), y),
        "500 rows": teacher(500, 5),
        "A curve of 500 points": (runs, hardening(runs, 500)),
    }
    with TemporaryDirectory() as folder:
        for title, table in tables.items():
            yield from _timed(title, *table, folder)
