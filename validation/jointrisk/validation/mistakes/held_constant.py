"""Something held still that the model lets move."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from math import prod
from typing import get_args

import numpy as np
from immutabledict import immutabledict

from jointrisk.cohort import Cohort, Floats, Visits
from jointrisk.model import Association, AssociationType, Marker, Model, NumberCovariate
from jointrisk.validation.mistakes.associations import ahead_only
from jointrisk.validation.mistakes.masses import Masses
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.rewriting import with_associations
from jointrisk.validation.mistakes.subjects import Subject, delays
from jointrisk.validation.mistakes.unit import Mistake, Variant, for_each


def _frozen(one: Subject, length: float) -> Masses:
    return one.masses((np.array([one.landmark]), np.array([length])))


def _frozen_ahead(one: Subject, past: Masses) -> Floats:
    return one.risk_given(past, [_frozen(one, horizon) for horizon in one.horizons])


def _only_the_baseline_moves(one: Subject) -> Floats:
    held = one.terms(np.array([one.landmark]))[:, :, 1:].sum(axis=2)
    windows = (one.fine(one.landmark, horizon) for horizon in one.horizons)
    ahead = [Masses.of(weights, one.terms(times)[:, :, 0] + held) for times, weights in windows]
    return one.risk_given(one.past, ahead)


def _carried(question: Question, types: Collection[AssociationType]) -> Question:
    """Point these associations at new markers that stay at the last measurement."""
    model, cohort = question.model, question.cohort
    markers, covariates, columns = list(model.markers), dict(model.covariates), {}
    visits = dict(cohort.visits)
    # No name in a model file ends in a space, so these are free.
    for name, own in cohort.visits.items():
        last = np.full((len(cohort), 1), np.nan)
        rows = np.flatnonzero(np.diff(own.patient, append=-1))
        last[own.patient[rows], 0] = own.value[rows]
        covariates[f"{name}  "], columns[f"{name}  "] = NumberCovariate(), last
        still = Marker(name=name, sigma=1.0, fixed={f"{name}  ": (1.0,)}, random=())
        markers.append(still.model_copy(update={"name": f"{name} "}))
        visits[f"{name} "] = Visits(own.patient[:0], own.time[:0], own.value[:0])

    def repointed(link: Association) -> Association:
        return link.model_copy(update={"marker": f"{link.marker} "}) if link.type in types else link

    model = with_associations(model, repointed).model_copy(
        update={"markers": tuple(markers), "covariates": immutabledict(covariates)}
    )
    cohort = replace(cohort, covariates={**cohort.covariates, **columns}, visits=visits)
    return Question(model, cohort, question.horizons)


def _throughout(types: Collection[AssociationType], question: Question) -> Floats:
    return _carried(question, types).right


def _steps(link: Association, visited: Floats, values: Floats, times: Floats) -> Floats:
    """Return this feature of the step function through one patient's measurements."""
    if not len(values):
        return np.full(len(times), np.nan)
    starts = np.append(0, visited[1:])
    held = values[np.searchsorted(starts, times, side="right") - 1]
    reach = times.clip(max=link.window or np.inf)
    since = np.maximum(starts, (times - reach)[:, None])
    area = (times[:, None].clip(max=np.append(visited[1:], np.inf)) - since).clip(0) @ values
    average = np.where(times > 0, area / reach, held)
    by_kind: dict[AssociationType, Floats] = {
        "value": held,
        "slope": 0 * held,
        "cumulative": area,
        "average": average,
    }
    return by_kind[link.type]


def _stepped(model: Model, own: Cohort, one: Subject, horizon: float) -> Masses:
    visited = np.concatenate([visits.time for visits in own.visits.values()])
    steps = np.add.outer(visited, delays(model)).ravel().tolist()
    stepped = replace(one, breaks=tuple(sorted({*one.breaks, *steps})))
    times, weights = stepped.fine(one.landmark, horizon)
    log_hazard = one.terms(times)[:, :, 0]
    for at, event in enumerate(model.events):
        for link in event.associations:
            alpha = sum(
                value * prod(own.covariates[name][0, k] for name, k in column.covariates)
                for column, value in model.weighted_columns({link.by: link.alpha})
            )
            visits, lagged = own.visits[link.marker], (times - link.lag).clip(0)
            log_hazard[:, at, 0] += alpha * _steps(link, visits.time, visits.value, lagged)
    return Masses.of(weights, log_hazard)


def _in_steps(question: Question) -> Floats:
    risks = []
    for at, one in enumerate(question.subjects):
        own = question.cohort.part(at, at + 1)
        ahead = [_stepped(question.model, own, one, horizon) for horizon in one.horizons]
        risks.append(one.risk_given(one.past.times(0), ahead))
    return np.array(risks)


FROZEN_HAZARD = Mistake(
    "frozen_hazard",
    "It holds the hazard at its landmark value.",
    (
        for_each("after the landmark", lambda one: _frozen_ahead(one, one.past)),
        for_each(
            "before the landmark too", lambda one: _frozen_ahead(one, _frozen(one, one.landmark))
        ),
        for_each("b given the history alone", lambda one: _frozen_ahead(one, one.past.times(0))),
        for_each("the marker's terms are held while the baseline moves", _only_the_baseline_moves),
    ),
)
LAST_VALUE_CARRIED_FORWARD = Mistake(
    "last_value_carried_forward",
    "It uses the last measurement in place of the marker's trajectory.",
    (
        Variant("a flat trajectory", partial(_throughout, get_args(AssociationType))),
        Variant("for the value only", partial(_throughout, ["value"])),
        Variant(
            "for the value only, after the landmark",
            lambda question: ahead_only(question, _carried(question, ["value"])),
        ),
        Variant("each measurement until the next", _in_steps),
    ),
    applies=lambda question: (
        bool(question.associations)
        and any(len(visits.time) for visits in question.cohort.visits.values())
    ),
)
