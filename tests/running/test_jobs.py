"""Parts, and the processes that share them."""

import os
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose

from jointrisk import InputError, predict
from jointrisk.running import parts, workers
from jointrisk.running.workers import Workers
from tests.draws.support import draws_around, few_draws
from tests.running.support import registry
from tests.shell.support import BASE

ASKED = {"landmark": "s", "horizon": [2, 1]}


@pytest.fixture
def _small_parts(monkeypatch):
    monkeypatch.setattr(parts, "_ROWS_BY_EFFECTS", (4,))
    monkeypatch.setattr(workers, "_AHEAD", 2)


@few_draws
@pytest.mark.usefixtures("_small_parts")
@pytest.mark.parametrize(
    "options",
    [{}, {"draws": draws_around(BASE, 3)}, {"engine": "reference", "digits": 12}],
    ids=["numeric", "draws", "reference"],
)
def test_two_processes_give_the_bits_of_one(options):
    one, two = (predict(BASE, registry(10), **ASKED, **options, jobs=jobs) for jobs in (1, 2))
    assert one.to_csv() == two.to_csv()


def test_parts_keep_each_patient_with_their_own_visits_and_points(monkeypatch):
    patients, rng = registry(10), np.random.default_rng(1)
    points = pd.DataFrame({"id": patients["id"], "b1": rng.normal(size=30), "b2": patients["y"]})

    def both():
        with_points = predict(BASE, patients, **ASKED, effects=points, weights_given="history")
        return pd.concat([predict(BASE, patients, **ASKED), with_points])

    whole = both()
    monkeypatch.setattr(parts, "_ROWS_BY_EFFECTS", (4,))
    monkeypatch.setattr(parts, "_POINTS_IN_A_PART", 9)
    assert_allclose(both()["risk"], whole["risk"], rtol=2e-12)


def test_the_work_is_done_by_other_processes_which_then_end():
    with Workers(jobs=2).results([os.getpid] * 4, 4) as results:
        pids = set(results)
    assert os.getpid() not in pids
    assert not any(map(psutil.pid_exists, pids))


def test_a_worker_that_dies_ends_the_run_with_a_message():
    with (
        pytest.raises(InputError, match="jobs: a worker process was ended"),
        Workers(jobs=2).results([partial(os._exit, 1)] * 2, 2) as results,
    ):
        list(results)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"jobs": 0}, "jobs: should be a whole number from 1"),
        ({"jobs": 1.5}, "jobs: should be a whole number from 1"),
        ({"scheduler": " "}, "scheduler: should be an address"),
        ({"scheduler": 8786}, "scheduler: should be an address"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        predict(BASE, registry(1), **ASKED, **options)
