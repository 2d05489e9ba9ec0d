"""Each command as a whole process, for the wide section."""

from functools import cache, partial
from io import StringIO
from pathlib import Path

import pandas as pd

import jointrisk
from benchmarks import models
from benchmarks.inputs import simulated_draws, simulated_effects, simulated_patients
from benchmarks.peers import fitted
from benchmarks.sections import ROOT, Folders, Row, duration
from benchmarks.timing import command
from jointrisk.validation.vectors.export import exported_files

_ASKED = "--landmark s --horizon 0.5,2,4"
_PREDICT = f"predict line.json patients-{{n}}.csv {_ASKED} --output out.csv"
_AUDIT = "audit line.json patients-{n}.csv risks-{n}.csv"
_FIT = "jmbayes2_linear_area"
_COMMANDS: dict[str, tuple[str, int | None]] = {
    "--help": ("--help", None),
    "example": ("example", None),
    "schema": ("schema", None),
    "predict": (_PREDICT, 10_000),
    "predict --effects": (f"{_PREDICT} --effects effects-{{n}}.csv --weights-given history", 1000),
    "predict --draws": (f"{_PREDICT} --draws draws.csv --rtol 1e-4", 100),
    "explain": (f"explain line.json patients-{{n}}.csv {_ASKED} --id 0", 10_000),
    "explain --figure": (f"explain line.json patients-1.csv {_ASKED} --figure out.png", None),
    "derive, 8 random effects": ("derive eight.json", None),
    "audit": (_AUDIT, 10_000),
    "audit --report": (f"{_AUDIT} --report audit.html", None),
    "vectors": ("vectors exported", None),
    "score": ("score answers.csv", None),
    "live": ("live --allow-unsupported --function {live}", None),
    "validate": ("validate", None),
    "validate --report": ("validate --report report.html", None),
    "recheck": ("recheck report.json", None),
    "import": ("import {fit} --output imported.json", None),
    "peer": ("peer {fit} --landmark 5 --horizon 1,2,5 --patients 2 --runs 2 --output peer", None),
}
"""What follows `jointrisk`, and the large number of patients n if it has one."""


@cache
def _write_inputs(folder: Path, count: int) -> None:
    visits = simulated_patients(models.LINE, count)
    visits.to_csv(folder / f"patients-{count}.csv", index=False)
    risks = jointrisk.predict(models.LINE, visits, landmark="s", horizon=[0.5, 2, 4])
    risks.to_csv(folder / f"risks-{count}.csv", index=False)
    if count <= 1000:
        effects = simulated_effects(models.LINE, count, 200)
        effects.to_csv(folder / f"effects-{count}.csv", index=False)


@cache
def _write_models_and_answers(folder: Path) -> None:
    for name, model in (("line", models.LINE), ("eight", models.EIGHT_EFFECTS)):
        (folder / f"{name}.json").write_text(model.model_dump_json(), encoding="utf-8")
    simulated_draws(models.LINE, 200).to_csv(folder / "draws.csv", index=False)
    vectors = pd.read_csv(StringIO(exported_files()["vectors.csv"]), dtype=str)
    answers = vectors[["id"]].assign(answer=vectors["expected"])
    answers.to_csv(folder / "answers.csv", index=False)


def command_rows(folders: Folders) -> dict[str, Row]:
    def seconds(line: str, count: int) -> float:
        _write_models_and_answers(folders.scratch)
        _write_inputs(folders.scratch, count)
        if line.startswith("recheck") and not (folders.scratch / "report.json").exists():
            seconds(_COMMANDS["validate --report"][0], count)
        values = {
            "n": count,
            "live": f"{ROOT / 'examples' / 'python' / 'linear_model.py'}:answer",
            "fit": fitted(_FIT, folders.cache.absolute()) if "{fit}" in line else "",
        }
        return command(
            *(word.format(**values) for word in line.split()), folder=folders.scratch
        ).cpu

    def row(line: str, large: int | None) -> list[str]:
        small = duration(seconds(line, 1))
        if large is None:
            return [small]
        total = seconds(line, large)
        return [small, f"{large:,}", duration(total), duration(total / large)]

    return {f"`jointrisk {name}`": partial(row, *each) for name, each in _COMMANDS.items()}
