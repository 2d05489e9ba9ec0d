"""Our own examples: a linear spline and a quadratic, each through three associations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from jointrisk.engine import Engine
from jointrisk.validation.examples.independent import Real, compared, integral, mp, real
from jointrisk.validation.examples.readings import Reading, read
from jointrisk.validation.examples.running import Example, one_patients_points, patients
from jointrisk.validation.models import Fields, one_marker_model
from jointrisk.validation.records import NumberResult

RATE, LANDMARK, HORIZON, CENTRE, KNOT = 0.02, 2, 3, 2, 3
END = LANDMARK + HORIZON
WEIGHTS = (0.25, 0.5, 0.25)
ALPHAS = {"value": 0.6, "slope": 1.5, "cumulative": 0.15}
_FEATURES = {"value": "m", "slope": "m'", "cumulative": "∫m"}


@dataclass(frozen=True)
class Shape:
    """m(t) = b0 + b1 (t - 2) + b2 f(t), both as a model's terms and worked out by hand."""

    name: str
    last_term: str
    bases: Mapping[str, Fields]
    draws: tuple[tuple[float, float, float], ...]
    by_hand: Mapping[str, Callable[[Real], Real]]
    """f, f' and the integral of f from 0."""

    def feature(self, association: str, b: Sequence[Real], t: Real) -> Real:
        columns = {
            "value": (1, t - CENTRE),
            "slope": (0, 1),
            "cumulative": (t, t**2 / 2 - CENTRE * t),
        }
        return mp.fdot(b, (*columns[association], self.by_hand[association](t)))


SHAPES = (
    Shape(
        "linear-spline",
        f"(t - {KNOT})+",
        {
            "centred": {"type": "polynomial", "degree": 1, "center": CENTRE},
            "bend": {"type": "linear_spline", "knots": [KNOT]},
        },
        ((1.0, 0.1, -0.3), (1.2, 0.25, 0.15), (1.5, 0.4, 0.35)),
        {
            "value": lambda t: max(t - KNOT, 0),
            "slope": lambda t: int(t >= KNOT),
            "cumulative": lambda t: max(t - KNOT, 0) ** 2 / 2,
        },
    ),
    Shape(
        "quadratic",
        f"(t - {CENTRE})²",
        {"centred": {"type": "polynomial", "degree": 2, "center": CENTRE}},
        ((1.0, 0.1, -0.08), (1.2, 0.25, 0.0), (1.5, 0.4, 0.06)),
        {
            "value": lambda t: (t - CENTRE) ** 2,
            "slope": lambda t: 2 * (t - CENTRE),
            "cumulative": lambda t: ((t - CENTRE) ** 3 + CENTRE**3) / 3,
        },
    ),
)


def _layers(shape: Shape, association: str, engine: Engine) -> dict[str, Reading]:
    each, effects = patients(len(shape.draws), LANDMARK), np.array(shape.draws)
    one, points = patients(1, LANDMARK), one_patients_points(shape.draws, WEIGHTS, "history")
    end, horizons = np.array([END], dtype=float), np.array([HORIZON], dtype=float)
    curves, hazards = engine.trajectories(each, effects, end), engine.hazards(each, effects, end)
    feature = {"value": curves.value, "slope": curves.slope, "cumulative": curves.integral}
    weights = engine.updated_weights(one, points)
    values = {
        "risk": read(engine.risk(one, horizons, points), 0, 0, 0),
        "plug-in": read(engine.plug_in_risk(one, horizons, points, "mean", "survival"), 0, 0, 0),
    }
    for draw in range(len(shape.draws)):
        values[f"feature-{draw + 1}"] = read(feature[association], draw, 0, 0)
        values[f"cumulative-hazard-{draw + 1}"] = read(hazards.cumulative_hazard, draw, 0, 0)
        values[f"weight-{draw + 1}"] = read(weights, draw)
    return values


def _by_quadrature(shape: Shape, association: str) -> dict[str, tuple[str, Real]]:
    def cumulative_hazard(b: Sequence[Real], *points: int) -> Real:
        alpha = real(ALPHAS[association])
        relative = integral(lambda t: mp.exp(alpha * shape.feature(association, b, t)), [*points])
        return real(RATE) * relative

    draws = [[real(x) for x in draw] for draw in shape.draws]
    before = [cumulative_hazard(b, 0, LANDMARK) for b in draws]
    within = [cumulative_hazard(b, LANDMARK, KNOT, END) for b in draws]
    masses = [real(weight) * mp.exp(-h) for weight, h in zip(WEIGHTS, before, strict=True)]
    weights = [mass / sum(masses) for mass in masses]
    features = [shape.feature(association, b, real(END)) for b in draws]
    expected = {
        f"{name}-{draw}": (f"{quantity}, draw {draw}", value)
        for name, quantity, values in (
            ("feature", f"{_FEATURES[association]} at {END}", features),
            ("cumulative-hazard", f"H(0, {END})", map(mp.fadd, before, within)),
            ("weight", "updated weight", weights),
        )
        for draw, value in enumerate(values, start=1)
    }
    mean = [mp.fdot(weights, effect) for effect in zip(*draws, strict=True)]
    at_mean = cumulative_hazard(mean, LANDMARK, KNOT, END)
    return expected | {
        "risk": ("risk", 1 - mp.fdot(weights, [mp.exp(-h) for h in within])),
        "plug-in": ("plug-in at the updated mean", 1 - mp.exp(-at_mean)),
    }


def _numbers(shape: Shape, association: str, prefix: str) -> list[NumberResult]:
    model = one_marker_model(
        ["intercept", *shape.bases],
        {association: ALPHAS[association]},
        {"type": "constant", "rate": RATE},
        bases=shape.bases,
        covariance=np.eye(len(shape.draws[0])).tolist(),
    )
    layers = partial(_layers, shape, association)
    return compared(prefix, model, layers, _by_quadrature(shape, association))


def examples() -> Iterator[Example]:
    for shape in SHAPES:
        for association, alpha in ALPHAS.items():
            yield Example(
                f"{shape.name}.{association}",
                "ours",
                f"A {shape.name.replace('-', ' ')} with a {association} association",
                f"m = b0 + b1 (t - {CENTRE}) + b2 {shape.last_term}; h = {RATE} exp({alpha} "
                f"{_FEATURES[association]}) a month; landmark {LANDMARK}, horizon {HORIZON}; draws "
                f"{', '.join(map(str, shape.draws))} with weights {WEIGHTS} given the history.",
                partial(_numbers, shape, association),
            )
