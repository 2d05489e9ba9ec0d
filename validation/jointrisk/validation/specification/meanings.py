"""What each symbol of a model's formulas stands for."""

from collections.abc import Iterator

from jointrisk.model import CategoryCovariate, Model
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME
from jointrisk.validation.specification.layers import Layers
from jointrisk.validation.specification.records import Meaning


def meanings(layers: Layers) -> Iterator[Meaning]:
    model, notation = layers.model, layers.whole.notation
    yield Meaning(TIME, f"time{f' ({model.time_unit})' * bool(model.time_unit)}")
    yield Meaning(LANDMARK, "the landmark")
    yield Meaning(HORIZON, "the horizon, a length of time after the landmark")
    effects = iter(notation.effects)
    for marker in model.markers:
        for term in marker.random:
            for column in _column_names(model, term):
                yield Meaning(next(effects), f"random effect of {marker.name}: {column}")
    for (name, index), symbol in notation.covariates.items():
        covariate = model.covariates[name]
        if isinstance(covariate, CategoryCovariate):
            yield Meaning(symbol, f"1 if {name} is {covariate.levels[index + 1]}, else 0")
        else:
            yield Meaning(symbol, name)
    if layers.symbolic:
        yield from _parameters(layers)


def _parameters(layers: Layers) -> Iterator[Meaning]:
    model = layers.model
    owners = {
        "beta": [
            f"{marker.name}: {column}"
            for marker in model.markers
            for term in marker.fixed
            for column in _column_names(model, term)
        ],
        "gamma": [
            f"{event.name}: {column}"
            for event in model.events
            for term in event.coefficients
            for column in _column_names(model, term)
        ],
        "alpha": [
            f"{event.name}: {link.type} of {link.marker}"
            + f", times {column}" * (link.by != "intercept")
            for event in model.events
            for link in event.associations
            for column in _column_names(model, link.by)
        ],
    }
    for source, letters in (
        (layers.whole, ("beta", "sigma", "d")),
        (layers.baselines, ("lambda", "k", "g", "theta")),
        (layers.log_hazards, ("gamma", "alpha")),
    ):
        for symbol, value in source.notation.parameters.items():
            letter, _, index = symbol.name.partition("_")
            if letter in letters:
                ours = owners.get(letter)
                text = ours[int(index) - 1] if ours else source.notation.meanings[symbol]
                yield Meaning(symbol, text, value)


def _column_names(model: Model, term: str) -> list[str]:
    count = len(model.columns(term))
    return [term] if count == 1 else [f"{term}, column {j + 1}" for j in range(count)]
