"""A Dask cluster of this test's own, on loopback."""

import os
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from jointrisk import InputError, predict
from jointrisk.running import cluster as ours
from tests.running.support import registry
from tests.shell.support import BASE

distributed = pytest.importorskip("distributed")

ASKED = {"landmark": "s", "horizon": [2, 1], "engine": "reference", "digits": 15}


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=100,
    )


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(2) as running:
        yield running


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(cluster):
    patients = registry(40)
    victim = next(iter(cluster.workers.values()))
    state = cluster.scheduler.workers[victim.worker_address]
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(predict, BASE, patients, **ASKED, scheduler=cluster.scheduler_address)
        # It has finished some parts, and has more to do.
        while not (cluster.scheduler.n_tasks and state.has_what and state.processing):
            assert not run.done(), run.result()
            time.sleep(0.001)
        os.kill(victim.pid, signal.SIGKILL)
        found = run.result()
    assert state not in cluster.scheduler.workers.values()
    assert found.to_csv() == predict(BASE, patients, **ASKED).to_csv()


def test_a_worker_with_other_versions_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(ours, "_versions", lambda: ("jointrisk 0.0.0",) * 5)
    with pytest.raises(InputError, match=r"a worker has jointrisk .*; install jointrisk 0\.0\.0"):
        predict(BASE, registry(1), **ASKED, scheduler=cluster.scheduler_address)


def test_jobs_do_not_go_with_a_cluster(cluster):
    with pytest.raises(InputError, match="jobs: applies to this machine"):
        predict(BASE, registry(1), **ASKED, jobs=2, scheduler=cluster.scheduler_address)


def test_without_dask_the_message_says_what_to_install(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"in a clone .* pip install '\.\[dask\]'"):
        predict(BASE, registry(1), **ASKED, scheduler=cluster.scheduler_address)


def test_a_cluster_without_workers_is_not_waited_for(monkeypatch):
    monkeypatch.setattr(ours, "_PATIENCE_FOR_A_WORKER", 0.2)
    with local_cluster(0) as empty, pytest.raises(InputError, match="has no workers"):
        predict(BASE, registry(1), **ASKED, scheduler=empty.scheduler_address)


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(ours, "_PATIENCE", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())
        with pytest.raises(InputError, match=f"cannot reach '{address}'"):
            predict(BASE, registry(1), **ASKED, scheduler=address)
