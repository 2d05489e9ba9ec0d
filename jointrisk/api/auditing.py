"""The check of another implementation's risks."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jointrisk.api.engines import named_model
from jointrisk.api.inputs import Numbers
from jointrisk.checks import (
    count_up_to,
    finite_number,
    finite_numbers,
    number_between,
    require_baseline,
)
from jointrisk.draws import read_draws
from jointrisk.errors import OptionError
from jointrisk.model import ModelSource
from jointrisk.strata import strata_of
from jointrisk.tables import TableSource, read_patients, read_results

if TYPE_CHECKING:
    from jointrisk.validation.audit import Audit

Results = TableSource | Sequence[TableSource]

MAX_SE_FACTOR, MAX_CONFIRMED = 100, 1_000_000
MIN_SAMPLE_SIZE = 30
"""The mean of fewer simulated risks is far from normal."""


def audit(
    model: ModelSource,
    patients: TableSource,
    results: Results,
    *,
    draws: TableSource | None = None,
    sample_size: int | None = None,
    rtol: float = 1e-6,
    atol: float = 0.0,
    threshold: Numbers = (),
    margin: float = 0.01,
    se_factor: float = 2.5,
    partial: bool = False,
    confirm: int = 5,
) -> "Audit":
    """Judge another implementation's risks and, if they are wrong, name the mistake.

    `results` has the columns id, landmark, horizon and risk, and event where the model has several.

    A column se or run, or a list of tables, marks Monte Carlo results: they pass when errors beyond
    `margin` are ruled out, with standard errors that may be `se_factor` times too small. Other
    results are held to `rtol` and `atol`. `threshold` names decision thresholds, `partial` excuses
    missing rows, and `confirm` is how many of the worst rows the reference recomputes. A failure is
    a result, not an error.

    With `draws`, a table of the parameters' draws, the right risk is the mean over them.
    `sample_size` is the number of simulated risks that each result averages, if it has no standard
    error, and 0 if it is exact. With `draws`, results that look simulated are taken to average 200.
    """
    options = (
        number_between("rtol", rtol, 0, 1),
        number_between("atol", atol, 0, 1),
        number_between("margin", margin, 0, 1),
        number_between("se_factor", se_factor, 1, MAX_SE_FACTOR),
        [number_between("threshold", x, 0, 1) for x in finite_numbers("threshold", threshold)],
        bool(partial),
        count_up_to("confirm", confirm, MAX_CONFIRMED),
        _checked_sample_size(sample_size),
    )
    sources = result_tables(results)
    checked, name = named_model(model)
    drawn = None if draws is None else read_draws(checked, draws)
    everyone = read_patients(checked, patients, math.inf)
    table = read_results(checked, sources, everyone.ids, everyone.visits.values())
    for stratum, rows in strata_of(checked, everyone.take(table.patient)):
        windows = zip(table.landmark[rows].tolist(), table.horizon[rows].tolist(), strict=True)
        require_baseline(checked, 0.0, *max(windows, key=sum), name, stratum)

    # Imported last, so that bad input fails quickly and a prediction never loads SymPy.
    from jointrisk.validation.audit import Options, run_audit

    return run_audit(checked, everyone, table, Options(*options), drawn)


def result_tables(results: Results) -> Sequence[TableSource]:
    if isinstance(results, str) or not isinstance(results, Sequence):
        return [results]
    if not results:
        raise OptionError("results", "needs at least one table")
    return results


def _checked_sample_size(size: int | None) -> int | None:
    if size is None:
        return None
    if (number := finite_number("sample_size", size)) and (number % 1 or number < MIN_SAMPLE_SIZE):
        raise OptionError(
            "sample_size",
            f"should be 0 for exact results, or a whole number from {MIN_SAMPLE_SIZE}, not {size}",
        )
    return int(min(number, 1e18))
