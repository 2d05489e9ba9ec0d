"""Hypothesis strategies for whole models, histories, landmarks and horizons.

A scenario is drawn in natural units, where follow-up lasts about 10 and markers are about 1, and
then restated in units that range over many orders of magnitude. Most times lie on a lattice, so
that knots, lags, visits and landmarks often coincide.
"""

from collections.abc import Collection
from dataclasses import replace

from hypothesis import strategies as st

from jointrisk.validation.generated.features import REFINEMENTS, structure_of
from jointrisk.validation.generated.numbers import hundredths
from jointrisk.validation.generated.parts import Builder, Part
from jointrisk.validation.generated.ranges import STATED, WILD, Ranges, widened
from jointrisk.validation.generated.scenario import Scenario


def scenarios(
    most_effects: int = 4, wild: bool = False, wide: bool = False, refined: bool = False
) -> st.SearchStrategy[Scenario]:
    """`wild` aims at the edges of float64 and beyond; the default aims at the stated domain.

    `wide` adds competing events, and binary and count markers. `refined` keeps only the
    models with a window, strata, log time or a linear extension, and makes those common.
    """
    ranges = WILD if wild else STATED
    ranges = widened(ranges) if wide else ranges
    if not refined:
        return scenarios_within(ranges, most_effects, ())
    others = ("baseline_constant", "baseline_gompertz", "baseline_piecewise_constant")
    common = scenarios_within(replace(ranges, refinement_odds=1), most_effects, others)
    return common.filter(lambda scenario: REFINEMENTS & structure_of(scenario.model))


@st.composite
def scenarios_within(
    draw: st.DrawFn, ranges: Ranges, most_effects: int, without: Collection[str]
) -> Scenario:
    """Draw a scenario that uses none of the features in `without`. One baseline must remain."""
    unit = draw(ranges.time_unit)
    build = Builder(draw, unit, ranges, without, {"intercept": [1.0], "time": [6 * unit]})
    covariates, values = build.covariates()
    bases = {}
    if build.kinds("basis") and draw(st.integers(0, 2)) > 0:
        bases["curve"], build.sizes["curve"] = build.basis()

    names = ["y", "z"][: 1 + (build.allows("two_markers") and build.rarely())]
    families = {name: draw(ranges.family) for name in names}
    scales = {
        name: draw(ranges.marker_unit) * build.pick(*ranges.marker_unit_factors)
        if families[name] == "gaussian"
        else 1.0
        for name in names
    }
    markers: list[Part] = []
    sds: list[float] = []
    for name in names:
        marker, own = build.marker(name, scales[name], max(most_effects // len(names), 1))
        markers, sds = [*markers, build.in_family(marker, families[name])], sds + own

    terms = [*covariates, *(["age:arm"] * (len(covariates) == 2))]
    terms = list(filter(build.allows_term, terms))
    rivals = [f"rival {index + 1}" for index in range(draw(ranges.competing_events))]
    events = [build.event(name, terms, scales) for name in ["event", *rivals]]
    description = {
        "format": 1,
        "random_covariance": build.covariance(sds),
        "covariates": covariates,
        "bases": bases,
        "markers": markers,
        "events": events,
    }

    landmark = draw(ranges.landmark)
    point = st.tuples(ranges.weight, *(hundredths(-3, 3).map(sd.__mul__) for sd in sds)).map(list)
    points = draw(st.lists(point, min_size=2, max_size=4))
    points[0][0] = points[0][0] or 1.0
    return Scenario(
        description,
        values,
        build.visits(markers, scales, landmark),
        build.time(landmark),
        build.times(draw(st.lists(ranges.horizon, min_size=1, max_size=3))),
        points,
    )
