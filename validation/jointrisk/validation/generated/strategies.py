"""Hypothesis strategies for whole models, histories, landmarks and horizons.

A scenario is drawn in natural units, where follow-up lasts about 10 and markers are about 1, and
then restated in units that range over many orders of magnitude. Most times lie on a lattice, so
that knots, lags, visits and landmarks often coincide.
"""

from collections.abc import Collection

from hypothesis import strategies as st

from jointrisk.validation.generated.numbers import hundredths, mostly
from jointrisk.validation.generated.parts import Builder, Part
from jointrisk.validation.generated.ranges import STATED, WILD, Ranges
from jointrisk.validation.generated.scenario import Scenario


def scenarios(most_effects: int = 4, wild: bool = False) -> st.SearchStrategy[Scenario]:
    """`wild` aims at the edges of float64 and beyond; the default aims at the stated domain."""
    return scenarios_within(WILD if wild else STATED, most_effects, ())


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
    scales = {
        name: draw(ranges.marker_unit) * build.pick(*ranges.marker_unit_factors) for name in names
    }
    markers: list[Part] = []
    sds: list[float] = []
    for name in names:
        marker, own = build.marker(name, scales[name], max(most_effects // len(names), 1))
        markers, sds = [*markers, marker], sds + own

    count = draw(mostly(st.integers(1, 2), st.sampled_from([3, 0]), odds=6))
    terms = [*covariates, *(["age:arm"] * (len(covariates) == 2))]
    terms = list(filter(build.allows_term, terms))
    event = {
        "name": "event",
        "baseline": build.baseline(),
        "coefficients": {term: build.coefficients(term, 2) for term in terms},
        "associations": [
            build.association(scales) for _ in range(count) if build.kinds("association")
        ],
    }
    description = {
        "format": 1,
        "random_covariance": build.covariance(sds),
        "covariates": covariates,
        "bases": bases,
        "markers": markers,
        "events": [event],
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
