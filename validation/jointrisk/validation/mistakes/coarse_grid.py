"""The hazard integrated with too few nodes: a search among the usual rules and ways to use them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import pairwise, product
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject
from jointrisk.validation.mistakes.time_rules import Breaks, Kind, Rule
from jointrisk.validation.mistakes.unit import Mistake, Target, Variant

Span = Literal[
    "over each window",
    "from time 0 to each end",
    "from one horizon to the next",
    "from time 0 to the last end and interpolated",
    "from the landmark to the last end and interpolated",
]
Layout = tuple[Span, bool]
"""Where the rule is laid, and whether it gives the survival that updates the weights too."""

_LAYOUTS: list[Layout] = list(product(get_args(Span), (True, False)))
_EVEN: tuple[Kind, ...] = ("trapezoid", "left rectangle", "right rectangle", "midpoint", "Simpson")
_COUNTS = (*range(1, 41), 49, 50, 60, 64, 80, 99, 100, 128, 160, 199, 200, 256)
_NEARBY = 1.15
"""Counts within this factor of a promising one are tried too."""
_STEPS = (
    *(digit * 10.0**power for power in range(-2, 3) for digit in (1, 2, 2.5, 5)),
    *(1 / 52, 1 / 12, 1 / 8, 1 / 3, 3, 6, 7, 12, 30, 90, 365, 365.25),
)
_MOST_PER_PIECE = 10
_SCREENED_PATIENTS, _SHORTLIST = 4, 5
_ROUGH, _FINE = 3e-2, 1e-5


def _rules(longest: float) -> tuple[Rule, ...]:
    counted = [
        *(Rule(kind, count) for kind, count in product(_EVEN, _COUNTS)),
        *(Rule("Gauss", order=order) for order in (*range(2, 22), 24, 25, 30, 32, 40, 50, 64)),
        *(Rule("Kronrod", order=order) for order in (5, 7, 9, 11, 15, 21, 31, 41, 51, 61)),
        *(Rule("Gauss", count, order) for count, order in product(range(2, 6), repeat=2)),
    ]
    small = (rule for rule in counted if rule.count * (rule.order or 1) <= _MOST_PER_PIECE)
    return (
        *counted,
        *(replace(rule, per_piece=True) for rule in small),
        *(Rule(kind, count) for kind, count in product(_EVEN[:4], (500, 1000))),
        *(Rule(k, step=step) for k, step in product(_EVEN, _STEPS) if 1 < longest / step <= 1500),
    )


def _nearby(rule: Rule) -> list[Rule]:
    counts = np.geomspace(rule.count / _NEARBY, rule.count * _NEARBY, 31).round()
    return [replace(rule, count=int(count)) for count in np.union1d(counts, rule.count - 1 or 1)]


@lru_cache(maxsize=32)
def _joined(
    rules: tuple[Rule, ...], start: float, length: float, breaks: Breaks, until: float
) -> tuple[Floats, csr_array]:
    """Return the distinct times of all the rules, and their weights as (rule, time)."""
    times, weights = zip(*(rule.on(start, length, breaks, until) for rule in rules), strict=True)
    distinct, column = np.unique(np.concatenate(times), return_inverse=True)
    cells = np.repeat(np.arange(len(rules)), list(map(len, times))), column
    return distinct, csr_array((np.concatenate(weights), cells), shape=(len(rules), len(distinct)))


def _risks(
    one: Subject, right: Floats, rules: tuple[Rule, ...], layouts: Sequence[Layout], rtol: float
) -> Floats:
    """Return (layout, rule, event, horizon), for the one event."""
    grid = one.grid(one.past, one.ahead, rtol)

    last = float(one.horizons.max())

    @cache
    def integrals(start: float, length: float, until: float = np.inf) -> Floats:
        times, weights = _joined(rules, start, length, one.breaks, until)
        along, across = grid.factors(one.masses((times, np.ones(len(times)))))
        own = (slice(*pair) for pair in pairwise(weights.indptr))
        parts = ((weights.indices[part], weights.data[part]) for part in own)
        return np.array([(along[:, nodes] * weight) @ across[nodes] for nodes, weight in parts])

    def from_zero(span: Span, horizon: float) -> Floats:
        if span == "from time 0 to the last end and interpolated":
            return integrals(0.0, one.landmark + last, one.landmark + horizon)
        return integrals(0.0, one.landmark + horizon)

    def ahead(span: Span, horizon: float) -> Floats:
        if span == "over each window":
            return integrals(one.landmark, horizon)
        if span == "from the landmark to the last end and interpolated":
            return integrals(one.landmark, last, one.landmark + horizon)
        if span == "from one horizon to the next":
            ends = np.unique(np.append(0, one.horizons[one.horizons <= horizon]))
            steps = (integrals(one.landmark + a, b - a) for a, b in pairwise(ends))
            return sum(steps, integrals(0.0, 0.0))
        return from_zero(span, horizon) - from_zero(span, 0.0)

    @cache
    def at_nodes(span: Span) -> list[Floats]:
        return [-np.expm1(-ahead(span, horizon)) for horizon in one.horizons]

    risks = []
    for span, updates in layouts:
        weights = grid.weights_after(from_zero(span, 0.0)) if updates else grid.weights
        risks.append([(weights * each).sum(axis=(1, 2)) for each in at_nodes(span)])
    # The grid's own error cancels, so that a small error of the rule still shows.
    correction = np.nan_to_num(right / grid.risks(one.ahead), nan=1.0)
    corrected: Floats = np.swapaxes(risks, 1, 2)[:, :, None] * correction
    return corrected


def _with_rule(rule: Rule, layout: Layout, question: Question) -> Floats:
    pairs = zip(question.subjects, question.right, strict=True)
    return np.array([_risks(one, right, (rule,), [layout], _FINE)[0, 0] for one, right in pairs])


def _variant(rule: Rule, layout: Layout, chosen_from: int = 1) -> Variant:
    label = f"{rule}, {layout[0]}{'' if layout[1] else ', with exact weights of b'}"
    # The right rule fits almost exactly, and a wrong rectangle rule imitates any shift in time.
    most_left = 0.01 if "rectangle" in rule.kind else 0.05
    return Variant(label, partial(_with_rule, rule, layout), 0, chosen_from, most_left)


def _shortlist(
    question: Question, target: Target, rules: tuple[Rule, ...]
) -> list[tuple[Layout, Rule]]:
    few = zip(question.subjects[:_SCREENED_PATIENTS], question.right, strict=False)
    risks = np.stack([_risks(one, right, rules, _LAYOUTS, _ROUGH) for one, right in few], axis=2)
    choices = list(product(_LAYOUTS, rules))
    misfits = [np.linalg.norm(target.residuals(each)) for each in np.concatenate(risks)]
    # Rules that coincide on these windows would crowd the others off the list.
    _, distinct = np.unique(np.log(misfits).round(6), return_index=True)
    return [choices[index] for index in distinct[:_SHORTLIST]]


def _search(question: Question, target: Target) -> Iterator[Variant]:
    rules = _rules(question.cohort.landmark.max() + question.horizons.max())
    promising = [rule for _, rule in _shortlist(question, target, rules)]
    finer = (each for rule in promising if not rule.step for each in _nearby(rule))
    for layout, rule in _shortlist(question, target, tuple(dict.fromkeys([*promising, *finer]))):
        yield _variant(rule, layout, len(rules) * len(_LAYOUTS))


COARSE_TIME_GRID = Mistake(
    "coarse_time_grid",
    "It integrates the hazard with too few nodes.",
    (
        _variant(Rule("midpoint", 2), ("over each window", True)),
        _variant(Rule("Kronrod", order=15), ("from time 0 to each end", True)),
    ),
    # An incidence nests two integrals, and the ways of laying rules on both are not searched.
    applies=lambda question: len(question.model.events) == 1,
    search=_search,
)
