"""The check of another implementation's risks."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jointrisk.api.engines import named_model
from jointrisk.api.inputs import Numbers
from jointrisk.checks import count_up_to, finite_numbers, number_between, require_baseline
from jointrisk.errors import OptionError
from jointrisk.model import ModelSource
from jointrisk.tables import TableSource, read_patients, read_results

if TYPE_CHECKING:
    from jointrisk.validation.audit import Audit

MAX_SE_FACTOR, MAX_CONFIRMED = 100, 1_000_000


def audit(
    model: ModelSource,
    patients: TableSource,
    results: TableSource | Sequence[TableSource],
    *,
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
    """
    options = (
        number_between("rtol", rtol, 0, 1),
        number_between("atol", atol, 0, 1),
        number_between("margin", margin, 0, 1),
        number_between("se_factor", se_factor, 1, MAX_SE_FACTOR),
        [number_between("threshold", x, 0, 1) for x in finite_numbers("threshold", threshold)],
        bool(partial),
        count_up_to("confirm", confirm, MAX_CONFIRMED),
    )
    sources = (
        results if isinstance(results, Sequence) and not isinstance(results, str) else [results]
    )
    if not sources:
        raise OptionError("results", "needs at least one table")
    checked, name = named_model(model)
    everyone = read_patients(checked, patients, math.inf)
    table = read_results(checked, sources, everyone.ids)
    latest = max(zip(table.landmark.tolist(), table.horizon.tolist(), strict=True), key=sum)
    require_baseline(checked, 0.0, *latest, name)

    # Imported last, so that bad input fails quickly and a prediction never loads SymPy.
    from jointrisk.validation.audit import Options, run_audit

    return run_audit(checked, everyone, table, Options(*options))
