"""What the user can do about a verdict."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10

import numpy as np

from jointrisk.draws import Draws
from jointrisk.tables.cells import spelt
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.comparison import Comparison
from jointrisk.validation.audit.decoys import Decoy
from jointrisk.validation.audit.records import Diagnosis, Fault
from jointrisk.validation.audit.spread import could_be_counts, spreads
from jointrisk.validation.mistakes import MISTAKES

_UNLUCKY = 0.05
"""The chance that a correct sampler is still undecided after the draws advised."""
_FEWEST_DRAWS = 10
_ENOUGH_RUNS = 5
_NEARLY_ALL = 0.05
"""A share of the discrepancy that is too small to ask about."""
_CASES_FOR_A_LEAD = 3
_SUPPLY = (
    "add a column `se` with each risk's Monte Carlo standard error (the SD of the draws over the "
    f"square root of their number), or give {_ENOUGH_RUNS} or more runs with different seeds, as "
    "several files or with a column `run`; or say with --sample-size (sample_size=) how many "
    "draws each averages. Hold the model's parameters fixed, or give their draws with --draws."
)
ON_SAMPLE_SIZE = (
    "Say with --sample-size (sample_size=) how many simulated risks each result averages. If none "
    "were simulated, say 0, and the results are held to the tolerance."
)


def more_draws(found: Comparison) -> float | None:
    """Return the factor on the draws with which a correct sampler would pass, if any would do."""
    room = found.criteria.margin - found.error - 2 * found.rounding
    if not (room > 0).all():
        return None
    luck = found.criteria.se_factor * found.quantile(_UNLUCKY / (2 * len(room)))
    return max(2.0, float(((found.margin_limit + luck) * found.own_se / room).max() ** 2))


def rounded_up(count: float) -> int:
    unit = 10 ** max(floor(log10(max(count, 1))) - 1, 0)
    return int(ceil(count / unit) * unit)


def on_draws(found: Comparison, factor: float | None, draws: int | None) -> Iterator[str]:
    freedom = found.criteria.degrees_of_freedom
    if freedom is not None and freedom + 1 < _ENOUGH_RUNS:
        yield f"So few runs hardly show their own spread. To decide more, {_SUPPLY}"
    elif factor is None:
        yield "More draws alone would not decide: print more digits, or widen the margin."
    elif (found.distance > found.criteria.margin + found.row_limit * found.own_se).any():
        yield (
            "Only the noise of the parameters' draws can explain the differences. Give the very "
            "draws that the results used, or more of them."
        )
    else:
        in_all = f" (worth {draws:,} independent ones for each risk)" if draws else ""
        yield f"About {rounded_up(factor):,} times as many draws would decide{in_all}."


def on_counts(found: Comparison) -> Iterator[str]:
    if (size := found.criteria.sample_size) and could_be_counts(found.risk, found.rounding, size):
        yield (
            f"As printed, every risk could be a count of simulated events out of {size:,}, so it "
            "was allowed a count's noise. If each is a mean of risks, print more digits for a "
            "sharper audit."
        )


def on_leads(diagnoses: Sequence[Diagnosis]) -> Iterator[str]:
    if best := " or ".join(each.name for each in diagnoses if each.rank == 1):
        yield (
            f"As a lead, {best} would explain the differences, which are too large for independent "
            "simulations. If these were independent, audit again with --se-factor 1."
        )


def on_parameters(draws: Draws | None) -> Iterator[str]:
    if draws and draws.undrawn:
        yield f"In {draws.source}, {draws.caveat}."


def on_faults(faults: Sequence[Fault]) -> Iterator[str]:
    kinds = {fault.kind for fault in faults}
    if "missing" in kinds:
        yield "If rows were left out on purpose, audit those present with --partial (partial=True)."
    if "repeated" in kinds:
        yield "If the repeats are runs of a simulation, tell them apart with a column `run`."


def on_discrepancy(
    asked: Asked, found: Comparison, diagnoses: Sequence[Diagnosis], decoy: Decoy | None
) -> Iterator[str]:
    unexplained = not diagnoses or diagnoses[0].share_left > _NEARLY_ALL
    if not diagnoses:
        yield f"None of the {len(MISTAKES)} known mistakes explains the discrepancy."
        if decoy and decoy.share_left <= _NEARLY_ALL and len(asked.cases) >= _CASES_FOR_A_LEAD:
            unexplained = False
            yield f"As a lead, {decoy.cause} would account for nearly all of it."
        elif len(asked.model.events) > 1:
            yield "With competing events, coarse_time_grid is not tried; check with a finer grid."
    if asked.draws:
        yield (
            "Mistakes were worked out at the mean of the draws, and carried over to the mean risk "
            "approximately. That may miss a small one, such as coarse_time_grid. Results with the "
            "parameters held fixed, audited without --draws, give a sharper diagnosis."
        )
    if found.criteria.sample_size_assumed:
        yield ON_SAMPLE_SIZE
    if found.risk.max() > 1 and np.allclose(found.risk / 100, found.truth, rtol=0.2, atol=1e-2):
        yield "The risks look like percentages; give probabilities."
    elif unexplained and not _noise_is_known(asked, found):
        yield from _on_noise(asked, found)
    yield from _on_landmarks(asked, found)


def _noise_is_known(asked: Asked, found: Comparison) -> bool:
    """Runs show it. With draws of the parameters, the spread over b is only a part of it."""
    criteria = found.criteria
    return criteria.monte_carlo and bool(criteria.degrees_of_freedom or asked.draws)


def _on_noise(asked: Asked, found: Comparison) -> Iterator[str]:
    sd, _ = spreads(asked, found.severity)
    scatter = ((found.risk - found.truth) / sd)[sd > 0]
    size = np.sqrt(np.mean(scatter**2)) if len(scatter) else np.inf
    everywhere = np.mean(found.outside[found.truth > 0]) > 0.5 if found.truth.any() else False
    if everywhere and size**2 < 1 / _FEWEST_DRAWS and abs(scatter.mean()) < 0.7 * size:
        draws = f"{rounded_up(1 / max(size**2, 1e-30)):,}"
        yield f"The differences scatter as the noise of about {draws} draws would" + (
            ". If the results rest on so few independent ones, their standard errors are too "
            f"small; {_ENOUGH_RUNS} or more runs with different seeds would show it."
            if found.criteria.monte_carlo
            else ", but without standard errors the results were held to the tolerance. If they "
            f"are simulated, {_SUPPLY}"
        )
    elif not found.criteria.monte_carlo:
        yield f"The results were taken as exact. If they are simulated, {_SUPPLY}"


def _on_landmarks(asked: Asked, found: Comparison) -> Iterator[str]:
    """A landmark at a visit loses that visit if it is rounded down in print."""
    at = int(found.severity.argmax())
    patient, landmark = asked.results.patient[at], asked.results.landmark[at]
    for visits in asked.everyone.visits.values():
        times = visits.time[visits.patient == patient]
        if len(near := times[(times > landmark) & (times <= landmark * (1 + 1e-4))]):
            yield (
                f"The landmark {spelt(landmark)} of patient {asked.everyone.ids[patient]!r} falls "
                f"just before the visit at {spelt(near[0])}, which therefore does not count. If it "
                "was rounded, print it in full."
            )
            return
