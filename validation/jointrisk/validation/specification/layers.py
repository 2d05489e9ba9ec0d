"""A model's derivations, one for each layer, and the letters of its functions.

The reference multiplies a model out, which no one could read for splines. Here it derives each
layer from a stand-in model whose inputs are symbols, so that each formula refers to earlier ones.
"""

from typing import Any

from sympy import Function

from jointrisk.model import Association, Constant, Event, Marker, Model, plain_baselines
from jointrisk.reference import Derivation, derive
from jointrisk.reference.notation import TIME
from jointrisk.validation.specification.pieces import hazard_pieces


def _named(letter: str, position: int, count: int) -> Any:
    """Return a function that has an index only if there are several like it."""
    joint = "," if "_" in letter else "_"
    return Function(letter if count == 1 else f"{letter}{joint}{position + 1}")


class Layers:
    def __init__(self, model: Model, symbolic: bool) -> None:
        self.model, self.symbolic = model, symbolic
        self.whole = derive(model.model_copy(update={"events": ()}), symbolic)
        columns = [(name, j) for name, basis in model.bases.items() for j in range(basis.width)]
        self.columns = {c: _named("phi", at, len(columns))(TIME) for at, c in enumerate(columns)}
        self.strata = [
            (event, " and ".join(f"{by} is {level}" for by, level in stratum.items()), baseline)
            for event in model.events
            for stratum, baseline in plain_baselines(event.baseline)
        ]
        self.baselines = self._derived_for_strata(coefficients={}, associations=())
        self.links = [link for event in model.events for link in event.associations]
        self.log_hazards = self._derived_from_features()
        full = self._derived_for_strata()
        self.constants = full.notation.constants
        self.pieces = [hazard_pieces(full, str(at)) for at in range(len(self.strata))]

    def derived(self, **changes: Any) -> Derivation:
        return derive(self.model.model_copy(update=changes), self.symbolic)

    def _derived_for_strata(self, **changes: Any) -> Derivation:
        """Each stratum stands in as an event, named by its position."""
        events = (
            event.model_copy(update={"name": str(at), "baseline": baseline, **changes})
            for at, (event, _, baseline) in enumerate(self.strata)
        )
        return self.derived(events=tuple(events))

    def _derived_from_features(self) -> Derivation:
        """What each association multiplies stands in as a marker that is one random effect."""
        names = [f"{link.type} of {link.marker} ({at})" for at, link in enumerate(self.links)]
        unused = iter(names)

        def stand_in(event: Event) -> Event:
            links = tuple(
                Association(marker=next(unused), type="value", alpha=link.alpha, by=link.by)
                for link in event.associations
            )
            return event.model_copy(update={"baseline": Constant(rate=1.0), "associations": links})

        marker = Marker(name="m", family="poisson", fixed={}, random=("intercept",))
        return self.derived(
            bases={},
            markers=tuple(marker.model_copy(update={"name": name}) for name in names),
            events=tuple(map(stand_in, self.model.events)),
            random_covariance=((0.0,) * len(names),) * len(names),
        )

    def of_marker(self, letter: str, name: str) -> Any:
        names = [marker.name for marker in self.model.markers]
        return _named(letter, names.index(name), len(names))

    def of_event(self, letter: str, event: Event) -> Any:
        return _named(letter, self.model.events.index(event), len(self.model.events))
