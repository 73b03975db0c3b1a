"""Generated code is compiled or run, and must match `predict`."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    PolynomialFeatures,
    RobustScaler,
    StandardScaler,
)

from sklearn_brnn import HiddenSizeSearch
from sklearn_brnn.export import to_source

from .helpers import power_laws, quick, wave

X, y = wave(40, n_inputs=3)
NASTY = ["a\"b'c */ /* %{ ??/", "line\nbreak\r\u2028 \\", '""" ! & µm # coding: rot13']


def execute(folder, files, *commands, stdin=""):
    if not shutil.which(commands[0][0]):
        pytest.skip(f"{commands[0][0]} is not installed")
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    for command in commands:
        result = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    return np.array(result.stdout.split(), dtype=float)


def as_text(rows):
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist())


def run_python(source, rows, n_outputs, folder):
    namespace = {}
    exec(compile(source.encode(), "net.py", "exec"), namespace)
    return np.ravel([namespace["net"](row) for row in rows.tolist()])


def run_c(source, rows, n_outputs, folder):
    main = f"""#include <stdio.h>
    void net(const double *x, double *y);
    int main(void) {{
        double x[{rows.shape[1]}], y[{n_outputs}];
        for (;;) {{
            for (int i = 0; i < {rows.shape[1]}; i++) if (scanf("%lf", x + i) != 1) return 0;
            net(x, y);
            for (int k = 0; k < {n_outputs}; k++) printf("%.17g\\n", y[k]);
        }}
    }}"""
    build = ["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "net.c", "main.c", "-lm"]
    return execute(
        folder, {"net.c": source, "main.c": main}, build, ["./a.out"], stdin=as_text(rows)
    )


def run_fortran(source, rows, n_outputs, folder):
    main = f"""double precision :: x({rows.shape[1]}), y({n_outputs})
    do i = 1, {len(rows)}
      read *, x
      call net(x, y)
      print '(es30.17e3)', y
    end do
    end"""
    build = ["gfortran", "-std=f2008", "-Wall", "-Werror", "net.f90", "main.f90"]
    files = {"net.f90": source, "main.f90": main}
    return execute(folder, files, build, ["./a.out"], stdin=as_text(rows))


def run_matlab(source, rows, n_outputs, folder):
    command = ["octave-cli", "--norc", "--eval", "printf('%.17g\\n', net(load('rows.txt'))')"]
    return execute(folder, {"net.m": source, "rows.txt": as_text(rows)}, command)


RUNNERS = {"python": run_python, "c": run_c, "fortran": run_fortran, "matlab": run_matlab}
POWER_X, POWER_Y = power_laws()
CASES = {
    "odd_names": lambda: (quick(), pd.DataFrame(X, columns=NASTY), pd.Series(y, name=NASTY[1])),
    "odd_units": lambda: (quick(), X * [1e-25, 1, 0] + [0, 1e9, 3], 1e9 * y),
    "deep": lambda: (quick(hidden_layer_sizes=(3, 2, 2), activation="logistic"), X, np.c_[y, -y]),
    "relu": lambda: (quick(activation="relu"), X, y),
    "single": lambda: (
        quick(hidden_layer_sizes=1, activation="identity", combine="best"),
        X[:, :1],
        y,
    ),
    "logs": lambda: (quick(), POWER_X, POWER_Y),
    "search": lambda: (HiddenSizeSearch(quick(), sizes=[1, 3]), X, y),
    "scalers": lambda: (
        make_pipeline(
            StandardScaler(), MinMaxScaler((-1, 3)), RobustScaler(), "passthrough", quick()
        ),
        X + 1e8,
        y,
    ),
    "pca": lambda: (
        make_pipeline(StandardScaler(with_mean=False), PCA(2, whiten=True), quick()),
        X,
        y,
    ),
    "scaled_logs": lambda: (make_pipeline(MaxAbsScaler(), quick()), POWER_X, POWER_Y),
}


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    model, inputs, targets = CASES[request.param]()
    model.fit(inputs, targets)
    # The last row lies outside the data, and below the floor of a logged input.
    rows = np.vstack([inputs, 2 * np.min(inputs, axis=0) - np.max(inputs, axis=0)])
    return model, rows, model.predict(pd.DataFrame(rows, columns=getattr(inputs, "columns", None)))


@pytest.mark.parametrize("language", RUNNERS)
def test_source_matches_predict(fitted, language, tmp_path):
    model, rows, expected = fitted
    found = RUNNERS[language](
        to_source(model, language, name="net"), rows, expected[0].size, tmp_path
    )
    assert_allclose(found, expected.ravel(), rtol=1e-10)


def test_the_header_has_the_training_ranges_in_the_users_units():
    frame = pd.DataFrame({"load": np.linspace(2, 50, 40), "heat": np.tile([-3, 7.5], 20)})
    source = to_source(make_pipeline(StandardScaler(), quick()).fit(frame, y), "c")
    assert '"load", trained from 2 to 50\n' in source
    assert '"heat", trained from -3 to 7.5\n' in source


@pytest.mark.parametrize(
    ("language", "name"),
    [
        ("c", "a b"),
        ("c", "1a"),
        ("c", "a\n"),
        ("c", "tanh"),
        ("python", "lambda"),
        ("fortran", "X"),
        ("matlab", "end"),
        ("c", None),
    ],
)
def test_bad_name(language, name):
    with pytest.raises(ValueError, match="name"):
        to_source(quick().fit(X, y), language, name=name)


def test_refusals():
    with pytest.raises(ValueError, match="'polynomialfeatures'"):
        to_source(make_pipeline(PolynomialFeatures(1), quick()).fit(X, y), "c")
    with pytest.raises(ValueError, match="without clip"):
        to_source(make_pipeline(MinMaxScaler(clip=True), quick()).fit(X, y), "c")
    with pytest.raises(ValueError, match="language must be one of"):
        to_source(quick().fit(X, y), "rust")
    with pytest.raises(NotFittedError):
        to_source(quick(), "c")
