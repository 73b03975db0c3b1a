"""R's brnn (Perez Rodriguez and Gianola), with its defaults, on machines that have it."""

import os
import subprocess
from functools import cache
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import root_mean_squared_error

from ..problems import Split

# R's own clock leaves out its start and the files.
SCRIPT = """
library(brnn)
read <- function(name) as.matrix(read.table(name))
x <- read("X"); y <- as.vector(read("y"))
set.seed({seed})
took <- system.time(model <- brnn(x = x, y = y, neurons = {units}))[["elapsed"]]
write(c(took, predict(model, read("X_test"))), "results", ncolumns = 1)
"""


@cache
def is_installed() -> bool:
    command = ["Rscript", "-e", "library(brnn)"]
    return bool(which("Rscript")) and not subprocess.run(command, capture_output=True).returncode


def timed(split: Split, units: int, seed: int) -> tuple[float, float]:
    """The seconds of a fit on one thread, and its test error."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for table in ("X", "y", "X_test"):
            np.savetxt(folder / table, getattr(split, table))
        command = ["Rscript", "-e", SCRIPT.format(seed=seed, units=units)]
        environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, check=True)
        took, *predictions = np.loadtxt(folder / "results")
    return took, root_mean_squared_error(split.truth, predictions)
