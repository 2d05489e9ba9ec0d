"""Every public function and command, on a small and a large input that nothing was tuned on."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import jointrisk
from benchmarks import models
from benchmarks.commands import command_rows
from benchmarks.inputs import simulated_draws, simulated_effects, simulated_patients
from benchmarks.sections import Folders, Row, Section, duration
from benchmarks.timing import timed
from jointrisk import Model
from jointrisk.cli.printing import Format, print_results
from jointrisk.files import opened_output
from jointrisk.tables import read_patients

Job = Callable[[int], Callable[[], object]]
"""Prepares the input for so many patients, and returns the call to be timed."""

ASKED: dict[str, Any] = {"landmark": "s", "horizon": [0.5, 2, 4]}
_ENOUGH_SECONDS = 0.2
_METHOD = """\
CPU time on one thread. Patients are simulated from each model, with their own covariates, visit
times and landmarks, and asked for horizons 0.5, 2 and 4. Functions are timed once their libraries
are loaded and the model is prepared; commands are whole processes."""

patients = cache(simulated_patients)


def _sized(job: Job, large: int | None) -> Row:
    def row() -> list[str]:
        small = job(1)
        small()
        seconds, result = timed(small, _ENOUGH_SECONDS)
        if large is None:
            return [duration(seconds), "", "", "", _remark(result)]
        total, result = timed(job(large), _ENOUGH_SECONDS)
        sizes = f"{large:,}", duration(total), duration(total / large)
        return [duration(seconds), *sizes, _remark(result)]

    return row


def _remark(result: object) -> str:
    if isinstance(result, pd.DataFrame) and "status" in result:
        short = (result["status"] != "ok").sum()
        return f"{short:,} of {len(result):,} rows not ok" * bool(short)
    return str(getattr(result, "verdict", "not accurate" * bool(getattr(result, "shortfalls", ()))))


def _calling(function: Any, model: Model = models.LINE, **options: Any) -> Job:
    return lambda count: partial(function, model, patients(model, count), **options)


def _predicting(model: Model = models.LINE, **options: Any) -> Job:
    return _calling(jointrisk.predict, model, **ASKED | options)


def _with_effects(function: Any, **options: Any) -> Job:
    def job(count: int) -> Callable[[], object]:
        effects = simulated_effects(models.LINE, count, 200)
        return _calling(function, effects=effects, weights_given="history", **options)(count)

    return job


def _predictions() -> Iterator[tuple[str, Job, int | None]]:
    draws = simulated_draws(models.LINE, 200)
    yield "predict, rank 2", _predicting(), 10_000
    yield "predict, 100 horizons", _predicting(horizon=np.linspace(0.05, 5, 100)), 300
    yield "predict, rank 3", _predicting(models.RANK_3), 300
    yield "predict, rank 4", _predicting(models.RANK_4), 30
    yield "predict, 8 random effects", _predicting(models.EIGHT_EFFECTS), 5
    yield "predict, 8 random effects, rtol 1e-4", _predicting(models.EIGHT_EFFECTS, rtol=1e-4), 30
    yield "predict, competing risks", _predicting(models.COMPETING), 300
    yield "predict, binary marker", _predicting(models.BINARY), 1000
    yield "predict, count marker", _predicting(models.COUNTS), 1000
    yield "predict, Gaussian and binary markers", _predicting(models.MIXED), 30
    yield "predict, strata, log time and a window", _predicting(models.STRATA), 1000
    yield "predict, 200 effects each", _with_effects(jointrisk.predict, **ASKED), 1000
    yield "predict, 200 draws", _predicting(draws=draws), 30
    yield "predict, 200 draws, rtol 1e-4", _predicting(draws=draws, rtol=1e-4), 100
    yield "predict, reference", _predicting(engine="reference"), 3


def _auditing(mistaken: bool) -> Job:
    def job(count: int) -> Callable[[], object]:
        visits = patients(models.LINE, count)
        risks = jointrisk.predict(models.LINE, visits, **ASKED)
        if mistaken:
            at_mean = jointrisk.plug_in_risk(
                models.LINE, visits, **ASKED, at="mean", given="history"
            )
            risks["risk"] = at_mean["plug_in_risk"]
        return partial(jointrisk.audit, models.LINE, visits, risks)

    return job


def _other_functions() -> Iterator[tuple[str, Job, int | None]]:
    times, known = np.linspace(0.5, 5, 10), [0.3, 0.1]
    plug_in = _calling(jointrisk.plug_in_risk, **ASKED, at="mean", given="survival")
    yield "plug_in_risk", plug_in, 3000
    yield "posterior", _calling(jointrisk.posterior, landmark="s", given="survival"), 3000
    yield "updated_weights, 200 each", _with_effects(jointrisk.updated_weights, landmark="s"), 1000
    yield "layers, 10 times", _calling(jointrisk.layers, effects=known, times=times), 3000
    ratio = _calling(jointrisk.hazard_ratio, effects=known, versus=[0, 0], times=times)
    yield "hazard_ratio, 10 times", ratio, 10_000
    yield "audit, right results", _auditing(mistaken=False), 3000
    yield "audit, plug-in results", _auditing(mistaken=True), 3000
    for name, model in (
        ("rank 2", models.LINE),
        ("rank 4", models.RANK_4),
        ("8 random effects", models.EIGHT_EFFECTS),
        ("competing risks", models.COMPETING),
    ):
        yield f"explain, {name}", _calling(jointrisk.explain, model, **ASKED), None
    yield "derive, rank 4", lambda _: lambda: jointrisk.derive(models.RANK_4).hazard(), None
    described = models.EIGHT_EFFECTS.model_dump(mode="json")
    yield "load_model, 8 random effects", lambda _: partial(jointrisk.load_model, described), None


def _tables(folder: Path) -> Iterator[tuple[str, Job, int | None]]:
    def reading(suffix: str, count: int) -> Callable[[], object]:
        path = folder / f"read.{suffix}"
        getattr(patients(models.LINE, count), f"to_{suffix}")(path, index=False)
        return partial(read_patients, models.LINE, path, "s")

    def writing(format_: Format, count: int) -> Callable[[], object]:
        results = risks(count)

        def write() -> None:
            with opened_output(folder / "written") as stream:
                print_results(results, format_, stream)

        return write

    @cache
    def risks(count: int) -> pd.DataFrame:
        # Any risks have as many digits, and these are quick.
        return jointrisk.predict(models.LINE, patients(models.LINE, count), **ASKED, effects=[0, 0])

    for suffix in ("csv", "parquet"):
        yield f"read patients, {suffix}", partial(reading, suffix), 100_000
    for format_ in Format:
        yield f"write results, {format_}", partial(writing, format_), 100_000


def section(folders: Folders) -> Section:
    jobs = (*_predictions(), *_other_functions(), *_tables(folders.scratch))
    rows = {name: _sized(job, large) for name, job, large in jobs} | command_rows(folders)
    heads = "work", "alone, or one patient", "patients", "their time", "each", "remark"
    return Section("Every function and command", _METHOD, heads, rows)
