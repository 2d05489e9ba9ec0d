"""The hazard integrated with too few nodes: a search among the usual rules and ways to use them."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise, product
from typing import Literal, get_args

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.grids import Grid
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.time_rules import Breaks, Kind, Nodes, Rule
from jointrisk.validation.mistakes.unit import Mistake, Target, Variant

Span = Literal["over each window", "from time 0 to each end", "from one horizon to the next"]
Layout = tuple[Span, bool]
"""Where the rule is laid, and whether it gives the survival that updates the weights too."""

_LAYOUTS: list[Layout] = list(product(get_args(Span), (True, False)))
_EVEN: tuple[Kind, ...] = ("trapezoid", "left rectangle", "right rectangle", "midpoint", "Simpson")
_ROUND_COUNTS = (30, 32, 40, 50, 60, 64, 80, 100, 128, 200, 256, 500, 1000)
_COUNTS = sorted({*range(1, 26), *_ROUND_COUNTS, *(count - 1 for count in _ROUND_COUNTS)})
_STEPS = (
    *(digit * 10.0**power for power in range(-2, 3) for digit in (1, 2, 2.5, 5)),
    *(1 / 52, 1 / 12, 1 / 8, 1 / 3, 3, 6, 7, 12, 30, 90, 365, 365.25),
)
_MOST_PER_PIECE = 10
_SCREENED_PATIENTS, _SHORTLIST = 4, 5
_ROUGH, _FINE = 3e-2, 1e-5


def _rules(longest: float) -> tuple[Rule, ...]:
    counted = [
        *(Rule(k, n) for k, n in product(_EVEN, _COUNTS) if k != "Simpson" or n % 2 == 0),
        *(Rule("Gauss", count) for count in _COUNTS if 1 < count <= 64),
        *(Rule("Kronrod", count) for count in (5, 7, 9, 11, 15, 21, 31, 41, 51, 61)),
    ]
    return (
        *counted,
        *(Rule(r.kind, r.count, per_piece=True) for r in counted if r.count <= _MOST_PER_PIECE),
        *(Rule(k, step=step) for k, step in product(_EVEN, _STEPS) if 1 < longest / step <= 1500),
    )


@lru_cache(maxsize=32)
def _joined(
    rules: tuple[Rule, ...], start: float, length: float, breaks: Breaks
) -> tuple[Nodes, list[slice]]:
    times, weights = zip(*(rule.on(start, length, breaks) for rule in rules), strict=True)
    own = [slice(*pair) for pair in pairwise(np.cumsum([0, *map(len, times)]))]
    return (np.concatenate(times), np.concatenate(weights)), own


def _risks(
    one: Subject, right: Floats, rules: tuple[Rule, ...], layouts: Sequence[Layout], rtol: float
) -> Floats:
    """Return (layout, rule, horizon)."""
    grid = Grid.around(one.past, one.ahead, rtol)

    @cache
    def integrals(start: float, length: float) -> Floats:
        nodes, own = _joined(rules, start, length, one.breaks)
        along, across = grid.factors(one.masses(nodes))
        return np.array([along[:, part] @ across[part] for part in own])

    def ahead(span: Span, horizon: float) -> Floats:
        if span == "over each window":
            return integrals(one.landmark, horizon)
        if span == "from time 0 to each end":
            return integrals(0.0, one.landmark + horizon) - integrals(0.0, one.landmark)
        ends = np.unique(np.append(0, one.horizons[one.horizons <= horizon]))
        steps = (integrals(one.landmark + a, b - a) for a, b in pairwise(ends))
        return sum(steps, integrals(0.0, 0.0))

    risks = []
    for span, updates in layouts:
        weights = grid.weights_after(integrals(0.0, one.landmark)) if updates else grid.weights
        at_nodes = (-np.expm1(-ahead(span, horizon)) for horizon in one.horizons)
        risks.append([(weights * each).sum(axis=(1, 2)) for each in at_nodes])
    # The grid's own error cancels, so that a small error of the rule still shows.
    correction = np.nan_to_num(right / grid.risks(one.ahead), nan=1.0)
    corrected: Floats = np.swapaxes(risks, 1, 2) * correction
    return corrected


def _with_rule(rule: Rule, layout: Layout, question: Question) -> Floats:
    pairs = zip(question.subjects, question.right[:, 0], strict=True)
    return np.array([_risks(one, right, (rule,), [layout], _FINE)[0, 0] for one, right in pairs])


def _variant(rule: Rule, layout: Layout, chosen_from: int = 1) -> Variant:
    label = f"{rule}, {layout[0]}{'' if layout[1] else ', with exact weights of b'}"
    return Variant(label, partial(_with_rule, rule, layout), chosen_from=chosen_from)


def _search(question: Question, target: Target) -> Iterator[Variant]:
    rules = _rules(question.cohort.landmark.max() + question.horizons.max())
    few = zip(question.subjects[:_SCREENED_PATIENTS], question.right[:, 0], strict=False)
    risks = np.stack([_risks(one, right, rules, _LAYOUTS, _ROUGH) for one, right in few], axis=2)
    choices = list(product(_LAYOUTS, rules))
    misfits = [np.linalg.norm(target.residuals(each)) for each in np.concatenate(risks)]
    # Rules that coincide on these windows would crowd the others off the list.
    _, distinct = np.unique(np.log(misfits).round(6), return_index=True)
    for index in distinct[:_SHORTLIST]:
        layout, rule = choices[index]
        yield _variant(rule, layout, len(choices))


COARSE_TIME_GRID = Mistake(
    "coarse_time_grid",
    "It integrates the hazard with too few nodes.",
    (
        _variant(Rule("midpoint", 2), ("over each window", True)),
        _variant(Rule("Kronrod", 15), ("from time 0 to each end", True)),
    ),
    search=_search,
)
