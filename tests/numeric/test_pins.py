"""The error estimates and grids that the long profile tested are the ones in use."""

import numpy as np
import pytest

from jointrisk.numeric import (
    averaging,
    counts,
    grid_plan,
    grid_sums,
    history,
    incidence,
    mode,
    posterior_risk,
    rounding,
    survivors,
    time_rule,
)
from jointrisk.validation.generated.scenario import Scenario
from tests.numeric.test_grid import along_axes, made_up
from tests.pinning import Recorder
from tests.properties.layers import ask, questions
from tests.properties.long_run import digest, read_records
from tests.reference.helpers import CASES

SCENARIOS = read_records(CASES / "pins" / "scenarios.jsonl")


def sizes(source, *names):
    arrays = {name: np.abs(getattr(source, name)) for name in names}
    return {name: array[np.isfinite(array)].sum() for name, array in arrays.items()}


def pair(result, *_):
    return {str(place): np.nansum(np.minimum(part, 1)) for place, part in enumerate(result)}


def of_stated(result, *_):
    share = np.minimum(result.error / np.abs(result.value), 1)
    return {"small": share[share < 1e-6].sum(), "all": np.nansum(share)}


def of_time(time, hazards, panels, probes, size, target, sway=0):
    errors = sizes(time, "quadrature_error", "rounding_error")
    # On its own it may be so small that the real rounding shows.
    errors["quadrature_error"] += errors["rounding_error"]
    asked = {"target": np.log(target[target > 0]).sum(), "sway": np.nansum(sway)}
    return {"nodes": time.rule.edges[-1], "probes": probes.shape[1], **errors, **asked}


def of_plan(plan, shape, cost, *_):
    inputs = sizes(shape, "curvature", "strength", "narrowing", "mass") | vars(cost)
    return sizes(plan, "counts", "hermite", "extent", "spans") | inputs


@pytest.fixture
def recorder(monkeypatch, coarse_eps):
    """With coarse rounding, the real rounding of this or another machine changes no figure."""
    recorder = Recorder(monkeypatch)
    for owner, name, figures in [
        (rounding, "judged", of_stated),
        (history.Measurements, "history", lambda h, *_: sizes(h, "shift_error", "scale_error")),
        (time_rule, "adapt", of_time),
        (mode, "_newton_step", lambda *_: {}),
        (survivors, "about_mode", lambda subjects, *_: sizes(subjects, "level_size")),
        (counts, "count_errors", pair),
        (posterior_risk, "weight_errors", pair),
        (grid_plan, "plan_grids", of_plan),
        (grid_plan, "vouched_error", lambda error, *_: {"sum": np.nansum(np.minimum(error, 1))}),
        (grid_sums, "risk_sums", lambda sums, *_: sizes(sums, "hazard_shift")),
        (grid_sums, "moment_sums", lambda sums, *_: sizes(sums, "hazard_shift")),
        (incidence, "incidences", lambda i, *_: sizes(i, "error") | {"panels": len(i.panels)}),
    ]:
        recorder.watch(owner, name, figures)
    return recorder


@pytest.mark.parametrize("fields", SCENARIOS, ids=digest)
def test_a_generated_model(fields, recorder):
    scenario = Scenario(**fields)
    for question in questions(scenario).values():
        ask(scenario, *question, rtol=1e-5)
    recorder.check("numeric", digest(fields), rel=5e-4, abs=2e-13)


@pytest.mark.parametrize(("rank", "strongest"), [(2, 4), (3, 1), (5, 0.1)])
@pytest.mark.parametrize("average", [averaging.average_risks, averaging.average_moments])
def test_made_up_grids(average, rank, strongest, recorder):
    average(made_up(20, rank, strongest), 1e-6)
    recorder.check("numeric", f"{average.__name__}, rank {rank}", rel=5e-4, abs=0)


@pytest.mark.parametrize("slopes", [(3000, 0.1), (40, 19), (0.9, 0.8, 0.7, 0.6, 0.5, 0.4)], ids=str)
def test_grids_at_the_limits_on_work(slopes, recorder):
    averaging.average_risks(along_axes(*slopes), 1e-12)
    recorder.check("numeric", f"slopes {slopes}", rel=5e-4, abs=0)
