"""Spreading the work never changes a bit of the result."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_task_stream
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from sklearn_brnn import HiddenSizeSearch

from .helpers import lab_table, mixed, quick, wave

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


def test_the_whole_committee_is_bit_identical_on_more_workers():
    frame, targets = lab_table(40)
    Y = np.column_stack([targets, np.exp(targets)])
    one, two = (mixed(n_jobs=n_jobs).fit(frame, Y).predict(frame, True) for n_jobs in (1, 2))
    assert_array_equal(one, two)


IN_A_POOL = """
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from threadpoolctl import threadpool_info
from sklearn_brnn._parallel import one_blas_thread

def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

def fit(began, may_end):
    with one_blas_thread():
        began.set()
        may_end.wait()
        return threads()

before, running = threads(), []
with ThreadPoolExecutor(3) as pool:
    for _ in range(3):
        began, may_end = Event(), Event()
        running.append((pool.submit(fit, began, may_end), may_end))
        began.wait()
    for future, may_end in running:
        may_end.set()
        assert future.result() == {1}
assert threads() == before
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate cannot be limited")
def test_fits_that_end_in_any_order_keep_the_limit_and_then_lift_it():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    assert subprocess.run([sys.executable, "-c", IN_A_POOL], env=environment).returncode == 0


AFTER_MAIN = """
import threading
from sklearn_brnn import BayesianRegularizedMLPRegressor

def fit():
    threading.main_thread().join()
    print(BayesianRegularizedMLPRegressor().fit([[0], [1], [2], [3]], [0, 1, 2, 3]).n_features_in_)

threading.Thread(target=fit).start()
"""


def test_a_fit_may_outlive_the_main_thread():
    done = subprocess.run([sys.executable, "-c", AFTER_MAIN], capture_output=True, text=True)
    assert done.stdout.split() == ["1"], done.stderr


def test_fits_in_a_thread_pool_match_one_alone():
    with ThreadPoolExecutor(3) as pool:
        fits = list(pool.map(lambda _: quick().fit(X[:100], y[:100]).coefs_[0], range(3)))
    assert_array_equal(fits, [quick().fit(X[:100], y[:100]).coefs_[0]] * 3)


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
from tests.helpers import lab_table, mixed, quick, wave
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
