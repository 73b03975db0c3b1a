"""Spreading the work never changes a bit of the result."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_brnn import HiddenSizeSearch

from .helpers import quick, wave

X, y = wave(1200)


def model(**settings):
    """Large enough that each restart is a task of its own."""
    return quick(hidden_layer_sizes=14, n_restarts=3, tol=0.1, **settings)


def answers(estimator):
    estimator.fit(X, y)
    return np.array(getattr(estimator, "best_estimator_", estimator).predict(X, return_std=True))


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_backends_are_bit_identical(backend):
    with parallel_config(backend=backend):
        parallel = answers(model(n_jobs=2))
    assert_array_equal(parallel, answers(model()))


def test_blas_threads_are_restored_and_do_not_matter():
    with threadpool_limits(2), parallel_config(backend="threading"):
        before = threadpool_info()
        two = model(n_jobs=3).fit(X, y)
        assert threadpool_info() == before
    with threadpool_limits(1):
        assert_array_equal(model().fit(X, y).coefs_[0], two.coefs_[0])


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "build",
    [
        lambda n_jobs: model(n_jobs=n_jobs),
        lambda n_jobs: HiddenSizeSearch(quick(), sizes=[1, 2, 3], n_jobs=n_jobs),
        lambda n_jobs: GridSearchCV(quick(), {"hidden_layer_sizes": [1, 3]}, cv=2, n_jobs=n_jobs),
    ],
    ids=["restarts", "size_search", "grid_search"],
)
def test_dask_workers_give_the_local_result(client, build):
    with get_task_stream(client) as stream, parallel_config(backend="dask"):
        remote = answers(build(-1))
    ran = [task for task in stream.data if task["status"] == "OK" and "batch" in str(task["key"])]
    assert len(ran) >= 2
    assert_array_equal(remote, answers(build(None)))


INTERRUPTED = """
import sys
from joblib import parallel_config
from tests.helpers import quick, wave
X, y = wave(2000)
model = quick(n_jobs=2).fit(X, y)
before = model.predict(X)
endless = dict(max_iter=10**9, tol=0, gradient_tol=0, damping_max=1e300)
model.set_params(hidden_layer_sizes=(25, 25), log_scale=None, likelihood="gaussian", **endless)
try:
    print("ready", flush=True)
    with parallel_config(backend=sys.argv[1]):
        model.fit(*wave(2000, n_inputs=3))
except KeyboardInterrupt:
    print((model.predict(X) == before).all())
"""


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_ctrl_c_stops_a_parallel_fit_and_keeps_the_earlier_model(backend, pytestconfig):
    command = [sys.executable, "-c", INTERRUPTED, backend]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=pytestconfig.rootpath,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:  # fmt: skip
        try:
            assert child.stdout.readline() == "ready\n"
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[0] == "True\n"
        finally:
            child.kill()
