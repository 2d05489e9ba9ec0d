"""Large cohorts through the command line: time, memory, and more than one process."""

import hashlib
import os
from functools import cache, partial
from pathlib import Path

import pyarrow as pa  # type: ignore[import-untyped, unused-ignore]
from pyarrow.csv import write_csv  # type: ignore[import-untyped, unused-ignore]

from benchmarks import models
from benchmarks.inputs import simulated_patients
from benchmarks.sections import Folders, Row, Section, duration
from benchmarks.timing import command

SIZES = (100_000, 1_000_000)
_METHOD = """\
`jointrisk predict` as a whole process, from CSV to CSV: a model of rank 2 at the default tolerance,
three horizons, and simulated patients with their own covariates, 2 to 9 visits and landmarks.
Memory is the peak resident size of the largest process. The target is under 2 GB for a million
patients, at the time for each that 100,000 take."""


@cache
def _written(folder: Path, count: int) -> tuple[Path, Path]:
    model, patients = folder / "scale.json", folder / f"scale-{count}.csv"
    model.write_text(models.LINE.model_dump_json(), encoding="utf-8")
    visits = pa.Table.from_pandas(simulated_patients(models.LINE, count), preserve_index=False)
    write_csv(visits, patients)
    return model, patients


def section(folders: Folders, sizes: tuple[int, ...] = SIZES) -> Section:
    first_results: dict[int, bytes] = {}

    def row(count: int, jobs: int) -> list[str]:
        output = folders.scratch / "scale-results.csv"
        options = "--landmark", "s", "--horizon", "0.5,2,4", "--jobs", jobs, "--output", output
        usage = command("predict", *_written(folders.scratch, count), *options, allowed=(0, 3))
        with output.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").digest()
        remarks = ["some rows not ok"] * bool(usage.status)
        if count in first_results:
            if digest != first_results[count]:
                raise RuntimeError(f"--jobs {jobs} changed the results for {count:,} patients")
            remarks.append("the same bytes as one process")
        first_results[count] = digest
        times = usage.cpu, usage.wall, usage.wall / count
        return [*map(duration, times), f"{usage.peak_bytes / 1e9:.2f} GB", "; ".join(remarks)]

    rows: dict[str, Row] = {
        f"{count:,} patients, --jobs {jobs}": partial(row, count, jobs)
        for count in sizes
        for jobs in (1, max(2, os.cpu_count() or 2))
    }
    heads = "work", "CPU time", "wall time", "wall time each", "memory", "remark"
    return Section("Scale", _METHOD, heads, rows)
