"""The speed targets: jointrisk and a peer on the same PBC patients, in the same run."""

import json
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from functools import cache, partial
from statistics import median
from typing import Any

import pandas as pd

import jointrisk
from benchmarks import nested_scipy
from benchmarks.inputs import simulated_draws
from benchmarks.peers import Mode, Timing, peer_timing
from benchmarks.sections import ROOT, Folders, Row, Section, UnavailableError, duration, figure
from benchmarks.timing import command, python, timed
from jointrisk import example

CASES = ROOT / "tests" / "cases" / "pbc"
PATIENTS = CASES / "patients.csv"
LANDMARK, HORIZONS = 5.0, [1.0, 2.0, 5.0]
RANK_1, RANK_2, RANK_3 = "jm_piecewise_slope", "jm_weibull_value_slope", "jm_spline_ns_value"
AREA, TWO_MARKERS = "jmbayes2_linear_area", "jmbayes2_two_markers"
RANK_4 = "jmbayes2_ns_value_slope"

_COHORT_SECONDS, _MOST_COPIES = 2.0, 500
_SLOW_PATIENTS = 2
_STARTS = 7
_METHOD = f"""\
CPU time for one patient on one thread: the 20 patients of `tests/cases/pbc`, landmark 5, horizons
1, 2 and 5. A cohort is up to {_MOST_COPIES} copies of them, through `jointrisk.predict` from a data
frame. The reference and SciPy get the first {_SLOW_PATIENTS}. Errors are the worst absolute ones:
against `expected.csv`, as far as its digits go, or with draws against rtol 1e-12. The peers run
fits of the same form with 200 draws and, unless the row says otherwise, fixed parameters; their
errors are those of one run against our answer for their fit. The ratio is their time over ours."""


def _visits(patients: int | None = None) -> pd.DataFrame:
    visits = pd.read_csv(PATIENTS)
    return visits[visits["id"].isin(visits["id"].unique()[:patients])]


def _predictor(case: str, **options: Any) -> Callable[..., pd.DataFrame]:
    model = jointrisk.load_model(CASES / case / "model.json")
    return partial(jointrisk.predict, model, landmark=LANDMARK, horizon=HORIZONS, **options)


def worst_error(case: str, risks: Any) -> str:
    """Compare the risks of the first patients with the case's answers."""
    texts = pd.read_csv(CASES / case / "expected.csv", dtype=str)["risk"][: len(risks)]
    expected = [Decimal(text) for text in texts]
    worst = max(abs(Decimal(risk) - right) for risk, right in zip(risks, expected, strict=True))
    last_digit = max(Decimal(1).scaleb(int(right.as_tuple().exponent)) for right in expected)
    return f"{worst:.1e}" if worst > last_digit else f"< {2 * last_digit:.0e}"


def _with_shortfalls(error: str, found: pd.DataFrame) -> str:
    short = (found["status"] != "ok").mean()
    return error + f"; {short:.0%} of rows not ok" * bool(short)


def _in_a_cohort(predict: Callable[[pd.DataFrame], pd.DataFrame]) -> tuple[float, pd.DataFrame]:
    """Return the time for one patient, and the risks of the first copy."""
    visits = _visits()
    first = predict(visits)
    seconds, copies = timed(partial(predict, visits), 0)[0], 1
    # A small cohort's time is mostly overhead, so its size is settled in two steps.
    for _ in range(2):
        copies = min(_MOST_COPIES, max(1, round(copies * _COHORT_SECONDS / seconds)))
        cohort = pd.concat([visits.assign(id=visits["id"] + 1000 * k) for k in range(copies)])
        seconds, found = timed(partial(predict, cohort), 1)
    return seconds / cohort["id"].nunique(), found[: len(first)]


def _numeric(case: str, rtol: float | None = None) -> Timing:
    seconds, found = _in_a_cohort(_predictor(case, rtol=rtol))
    return Timing("", seconds, _with_shortfalls(worst_error(case, found["risk"]), found))


def _with_draws(case: str) -> Timing:
    draws = simulated_draws(jointrisk.load_model(CASES / case / "model.json"), 200)
    seconds, found = _in_a_cohort(_predictor(case, draws=draws, rtol=1e-4))
    error = (found["risk"] - _predictor(case, draws=draws)(_visits())["risk"]).abs().max()
    return Timing("", seconds, _with_shortfalls(f"{error:.1e}", found))


def _one_at_a_time(case: str, patients: int | None, **options: Any) -> tuple[float, pd.DataFrame]:
    predict, alone = _predictor(case, **options), _visits(patients).groupby("id", sort=False)
    frames = [visits for _, visits in alone]
    # The model is prepared outside the timing, as the peers' fits are.
    predict(frames[0], horizon=0)
    seconds, found = timed(lambda: list(map(predict, frames)))
    return seconds / len(frames), pd.concat(found)


def _alone(case: str) -> Timing:
    seconds, found = _one_at_a_time(case, None)
    return Timing("", seconds, _with_shortfalls(worst_error(case, found["risk"]), found))


def _reference(case: str, digits: int) -> Timing:
    seconds, found = _one_at_a_time(case, _SLOW_PATIENTS, engine="reference", digits=digits)
    error = f"{worst_error(case, found['risk'])}; proved {max(found['error']):.0e}"
    return Timing("", seconds, _with_shortfalls(error, found))


@cache
def _nested_scipy() -> Timing:
    model = json.loads((CASES / RANK_2 / "model.json").read_text(encoding="utf-8"))
    alone = _visits(_SLOW_PATIENTS).groupby("id", sort=False)
    seconds, risks = timed(
        lambda: [r for _, own in alone for r in nested_scipy.risks(model, own, LANDMARK, HORIZONS)]
    )
    return Timing("nested SciPy, rank 2", seconds / _SLOW_PATIENTS, worst_error(RANK_2, risks))


_PREDICT = ["predict", example.MODEL, example.PATIENTS, "--landmark", "5", "--horizon", "1,2,5"]
_LIST_LIBRARIES = """
import sys
from jointrisk.cli import app, run
run(app, sys.argv[1:])
specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
names = [s.name for s in specs if s and "site-packages" in (s.origin or "")]
print(*(name for name in names if not name.startswith(("_", "jointrisk"))))
"""


@cache
def _starts() -> tuple[Timing, Timing]:
    """Alternate the command with a bare import of the very library modules that it loads."""
    listing = [sys.executable, "-c", _LIST_LIBRARIES, *map(str, _PREDICT)]
    printed = subprocess.run(listing, capture_output=True, text=True, check=True).stdout
    modules = sorted(set(printed.splitlines()[-1].split()))
    importing = f"for name in {modules}: __import__(name)"
    pairs = [(command(*_PREDICT).cpu, python("-c", importing).cpu) for _ in range(1 + _STARTS)]
    ours, imports = (median(each) for each in zip(*pairs[1:], strict=True))
    return Timing("", ours, ""), Timing(
        f"importing its {len(modules)} library modules", imports, ""
    )


def _compared(ours: Callable[[], Timing], peer: Callable[[], Timing], target: float) -> Row:
    def row() -> list[str]:
        own = ours()
        cells, goal = [duration(own.seconds), own.error], f"{figure(target)}×"
        try:
            other = peer()
        except UnavailableError as error:
            return [*cells, str(error), "", "", "", goal]
        ratio = other.seconds / own.seconds
        theirs = other.who, duration(other.seconds), other.error
        return [*cells, *theirs, f"{figure(ratio)}×", goal, "yes" if ratio >= target else "no"]

    return row


def section(folders: Folders) -> Section:
    # Timed anew for each row, since a shared machine's speed drifts from minute to minute.
    def package(case: str, mode: Mode) -> Timing:
        return peer_timing(case, mode, PATIENTS, LANDMARK, HORIZONS, folders.cache)

    def against(case: str, target: float, ours: Any = _numeric, mode: Mode = "fixed") -> Row:
        return _compared(partial(ours, case), partial(package, case, mode), target)

    def proving(case: str, digits: int, target: float) -> Row:
        return _compared(partial(_reference, case, digits), _nested_scipy, target)

    rows = {
        f"numeric, rank 1, `{RANK_1}`": against(RANK_1, 1000),
        f"numeric, rank 2, `{RANK_2}`": against(RANK_2, 1000),
        f"numeric, rank 2, `{AREA}`": against(AREA, 200),
        f"numeric, rank 2, `{TWO_MARKERS}`": against(TWO_MARKERS, 200),
        f"numeric, rank 3, `{RANK_3}`": against(RANK_3, 100),
        f"numeric, rank 4, `{RANK_4}`": against(RANK_4, 5),
        f"numeric, rank 4, `{RANK_4}`, rtol 1e-6": against(
            RANK_4, 100, partial(_numeric, rtol=1e-6)
        ),
        f"200 draws, rtol 1e-4, `{AREA}`": against(AREA, 5, _with_draws, "defaults"),
        f"200 draws, rtol 1e-4, `{TWO_MARKERS}`": against(TWO_MARKERS, 5, _with_draws, "defaults"),
        f"one patient alone, `{RANK_2}`": against(RANK_2, 10, _alone, "plug-in"),
        "reference, 30 digits, rank 2": proving(RANK_2, 30, 10),
        "reference, 20 digits, rank 3": proving(RANK_3, 20, 1),
        "reference, 15 digits, rank 4": proving(RANK_4, 15, 1 / 6),
        "start-up: `jointrisk predict` on the example, whole process": _compared(
            lambda: _starts()[0], lambda: _starts()[1], 1 / 1.5
        ),
    }
    heads = (
        "work",
        "our time",
        "our error",
        "peer",
        "its time",
        "its error",
        "ratio",
        "target",
        "met",
    )
    return Section("Targets", _METHOD, heads, rows)
