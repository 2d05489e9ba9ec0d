"""A model's formulas in order, from its bases to the prediction."""

from collections.abc import Iterable
from dataclasses import replace

from jointrisk.model import Model
from jointrisk.validation.specification.hazards import hazards
from jointrisk.validation.specification.layers import Layers
from jointrisk.validation.specification.markers import bases, markers
from jointrisk.validation.specification.meanings import meanings
from jointrisk.validation.specification.prediction import prediction
from jointrisk.validation.specification.records import Formula, Specification


def specification(model: Model, symbolic: bool = False) -> Specification:
    """Write a model out with its numbers, or with a symbol for each fitted parameter."""
    layers = Layers(model, symbolic)
    written = (each for part in (bases, markers, hazards, prediction) for each in part(layers))
    return Specification(numbered(written), tuple(meanings(layers)))


def numbered(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
    return tuple(replace(each, number=at) for at, each in enumerate(formulas, start=1))
