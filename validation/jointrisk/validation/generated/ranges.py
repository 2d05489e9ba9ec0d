"""How far from the ordinary each generated number may go, in natural units."""

from dataclasses import dataclass, field, replace
from math import e, pi

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from jointrisk.validation.generated.numbers import hundredths, magnitudes, mostly, times

Numbers = SearchStrategy[float]


@dataclass(frozen=True)
class Ranges:
    time_unit: Numbers
    covariate_unit: Numbers
    marker_unit: Numbers
    marker_unit_factors: tuple[float, ...]
    marker_offset: Numbers
    effect_sd: Numbers
    own_share: Numbers
    """The diagonal of the correlations' Cholesky factor: 0 makes D singular."""
    sigma: Numbers
    noise: Numbers
    """In units of sigma."""
    long_histories: bool
    degree: SearchStrategy[int]
    rate: Numbers
    rate_factor: Numbers
    shape: Numbers
    growth_factors: tuple[float, ...]
    strength: Numbers
    landmark: Numbers
    horizon: Numbers
    weight: Numbers
    competing_events: SearchStrategy[int] = field(default=st.just(0))
    family: SearchStrategy[str] = field(default=st.just("gaussian"))
    refinement_odds: int = 4
    """Against a window, strata or log time, where one would fit."""


def _rates(*extremes: Numbers) -> Numbers:
    return mostly(magnitudes(-3, -0.5), magnitudes(-40, -3), magnitudes(-0.5, 3), *extremes, odds=2)


def _shapes(low: float, high: float) -> Numbers:
    return mostly(magnitudes(low, high), st.sampled_from([1, 2, 1.000001, 0.5]))


def _strengths(high: float) -> Numbers:
    return mostly(magnitudes(0, 0.6), magnitudes(-9, 0), magnitudes(0.6, high), odds=3)


def _landmarks(low: float) -> Numbers:
    return mostly(times(0.25, 7), st.just(0), magnitudes(low, -1))


def _horizons(high: float) -> Numbers:
    return mostly(times(0.25, 7), magnitudes(-14, 0), magnitudes(0.8, high))


STATED = Ranges(
    time_unit=mostly(magnitudes(-3, 4), st.sampled_from([1, 365.25, pi])),
    covariate_unit=magnitudes(-3, 3),
    marker_unit=magnitudes(-4, 4),
    marker_unit_factors=(1, e),
    marker_offset=mostly(st.just(0), magnitudes(1, 1.3)),
    effect_sd=magnitudes(-1, 0.1),
    own_share=mostly(st.just(1), st.sampled_from([0.3, 1e-2, 1e-4, 0]), odds=5),
    sigma=magnitudes(-1.3, 0.5),
    noise=mostly(hundredths(-2, 2), hundredths(-30, 30), odds=12),
    long_histories=True,
    degree=mostly(st.integers(1, 3), st.integers(4, 5)),
    rate=_rates(),
    rate_factor=mostly(magnitudes(-1, 1), st.just(0), magnitudes(-6, 0), odds=5),
    shape=_shapes(-1.3, 0.7),
    growth_factors=(1, 1e-9),
    strength=_strengths(1.2),
    landmark=_landmarks(-12),
    horizon=_horizons(1.4),
    weight=mostly(magnitudes(-1, 0), st.just(0), magnitudes(-30, 30)),
)
"""Aims at the numeric engine's stated domain."""

WILD = replace(
    STATED,
    marker_offset=mostly(st.just(0), magnitudes(1, 7)),
    effect_sd=magnitudes(-3, 0.7),
    sigma=magnitudes(-7, 2),
    rate=_rates(magnitudes(-290, -30), magnitudes(3, 30)),
    shape=_shapes(-2.5, 1.3),
    growth_factors=(1, 1e-9, 30),
    strength=_strengths(2.2),
    landmark=_landmarks(-30),
    horizon=_horizons(3),
)
"""Aims at the edges of float64 and beyond."""


def widened(ranges: Ranges) -> Ranges:
    """Add competing events, and binary and count markers."""
    families = st.sampled_from(["poisson", "gaussian", "bernoulli"])
    return replace(ranges, competing_events=st.sampled_from([1, 0, 2, 0]), family=families)


TAME = Ranges(
    time_unit=st.just(1),
    covariate_unit=st.just(1),
    marker_unit=st.just(1),
    marker_unit_factors=(1,),
    marker_offset=st.just(0),
    effect_sd=magnitudes(-1, -0.2),
    own_share=st.just(1),
    sigma=magnitudes(-0.8, 0),
    noise=hundredths(-2, 2),
    long_histories=False,
    degree=st.integers(1, 3),
    rate=magnitudes(-2.5, -1),
    rate_factor=magnitudes(-0.5, 0.5),
    shape=hundredths(1, 2),
    growth_factors=(0.25,),
    strength=st.just(1),
    landmark=mostly(times(0.25, 5), st.just(0)),
    horizon=times(0.25, 5),
    weight=magnitudes(-1, 0),
)
"""Aims at what a fitted model looks like, for testing other people's implementations."""
