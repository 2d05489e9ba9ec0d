"""The formulas of the bases, trajectories, measurements and random effects."""

from collections.abc import Iterator

from sympy import Expr, ImmutableMatrix, MatrixSymbol, Symbol

from jointrisk.model import CategoryCovariate, Marker
from jointrisk.reference import formulas
from jointrisk.reference.notation import TIME
from jointrisk.validation.specification.layers import Layers
from jointrisk.validation.specification.pieces import by_piece
from jointrisk.validation.specification.records import INNER_TIME, Formula, equation


def bases(layers: Layers) -> Iterator[Formula]:
    for name, basis in layers.model.bases.items():
        equations = [
            equation(
                layers.columns[name, j],
                by_piece(column.breaks, column.pieces(), layers.whole.notation.constants),
            )
            for j, column in enumerate(layers.whole.bases[name])
        ]
        kind = basis.type.replace("bspline", "B-spline").replace("_", " ")
        yield Formula("basis", f"The columns of the basis {name} ({kind}).", tuple(equations))


def markers(layers: Layers) -> Iterator[Formula]:
    model = layers.model
    # Each basis stands in as a covariate with as many columns.
    as_covariates = {
        name: CategoryCovariate(levels=tuple(map(str, range(basis.width + 1))))
        for name, basis in model.bases.items()
    }
    plain = layers.derived(bases={}, covariates={**model.covariates, **as_covariates}, events=())
    columns = {plain.notation.covariates[c]: column for c, column in layers.columns.items()}
    for marker in model.markers:
        latent = layers.of_marker("m", marker.name)(TIME)
        yield Formula(
            "trajectory",
            f"The latent trajectory of {marker.name}.",
            (equation(latent, plain.trajectory(marker.name).xreplace(columns)),),
        )
        yield _measurement(layers, marker, latent)
    if model.effect_count:
        size = model.effect_count
        yield Formula(
            "random_effects",
            "The random effects b are normal, with mean 0 and covariance D.",
            (equation(MatrixSymbol("D", size, size), ImmutableMatrix(layers.whole.prior)),),
        )


def _measurement(layers: Layers, marker: Marker, latent: Expr) -> Formula:
    if marker.family == "gaussian":
        noisy = latent + layers.whole.noise[marker.name] * Symbol("epsilon")
        return Formula(
            "measurement",
            f"A measurement of {marker.name}; each has its own standard normal noise.",
            (equation(layers.of_marker("y", marker.name)(TIME), noisy),),
        )
    mean = (
        formulas.cumulant(marker.family, INNER_TIME).diff(INNER_TIME).xreplace({INNER_TIME: latent})
    )
    return Formula(
        "measurement",
        f"The mean of a measurement of {marker.name}, which is {marker.family.title()}.",
        (equation(layers.of_marker("mu", marker.name)(TIME), mean),),
    )
