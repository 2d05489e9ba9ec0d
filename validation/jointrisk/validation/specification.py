"""One model written out: numbered formulas with captions, for `derive` and for reports.

    for formula in specification(model).formulas:
        print(formula.number, formula.caption, *map(as_text, formula.equations))

`typesetting` prints an equation as text, LaTeX or MathML. Captions and meanings are plain text and
hold users' names, so escape them; equations hold none.

The reference multiplies a model out, which no one could read for splines. Here it derives each
layer from a stand-in model whose inputs are symbols, so that each formula refers to earlier ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sympy import (
    Add,
    Expr,
    Function,
    ImmutableMatrix,
    Integral,
    MatrixSymbol,
    Max,
    Min,
    S,
    Symbol,
    exp,
)

from jointrisk.model import (
    Association,
    CategoryCovariate,
    Constant,
    Event,
    LogBSpline,
    Marker,
    Model,
    plain_baselines,
)
from jointrisk.reference import Derivation, derive, formulas
from jointrisk.reference.notation import HORIZON, LANDMARK, TIME, exact
from jointrisk.validation.pieces import (
    Formula,
    by_piece,
    closed_form_formulas,
    equation,
    hazard_pieces,
)
from jointrisk.validation.typesetting import EFFECTS, rounded

__all__ = ["Formula", "Meaning", "Specification", "specification"]

_U = Symbol("u", positive=True)
_HISTORY, _SURVIVORS = Function("p")(EFFECTS), Function("p_s")(EFFECTS)


@dataclass(frozen=True)
class Meaning:
    symbol: Symbol
    text: str
    value: Expr | None = None
    """A parameter's fitted value, where the formulas have its symbol."""


@dataclass(frozen=True)
class Specification:
    formulas: tuple[Formula, ...]
    symbols: tuple[Meaning, ...]


def specification(model: Model, symbolic: bool = False) -> Specification:
    """Write a model out with its numbers, or with a symbol for each fitted parameter."""
    writer = _Writer(model, symbolic)
    written = [*writer.bases(), *writer.markers(), *writer.hazards(), *writer.prediction()]
    numbered = (replace(each, number=at) for at, each in enumerate(written, start=1))
    return Specification(tuple(numbered), tuple(writer.meanings()))


def _named(letter: str, position: int, count: int) -> Any:
    """Return a function that has an index only if there are several like it."""
    joint = "," if "_" in letter else "_"
    return Function(letter if count == 1 else f"{letter}{joint}{position + 1}")


class _Writer:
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

    def _derived(self, **changes: Any) -> Derivation:
        return derive(self.model.model_copy(update=changes), self.symbolic)

    def _derived_for_strata(self, **changes: Any) -> Derivation:
        """Each stratum stands in as an event, named by its position."""
        events = (
            event.model_copy(update={"name": str(at), "baseline": baseline, **changes})
            for at, (event, _, baseline) in enumerate(self.strata)
        )
        return self._derived(events=tuple(events))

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
        return self._derived(
            bases={},
            markers=tuple(marker.model_copy(update={"name": name}) for name in names),
            events=tuple(map(stand_in, self.model.events)),
            random_covariance=((0.0,) * len(names),) * len(names),
        )

    def _marker(self, letter: str, name: str) -> Any:
        names = [marker.name for marker in self.model.markers]
        return _named(letter, names.index(name), len(names))

    def _event(self, letter: str, event: Event) -> Any:
        return _named(letter, self.model.events.index(event), len(self.model.events))

    def bases(self) -> Iterator[Formula]:
        for name, basis in self.model.bases.items():
            equations = [
                equation(
                    self.columns[name, j],
                    by_piece(column.breaks, column.pieces(), self.whole.notation.constants),
                )
                for j, column in enumerate(self.whole.bases[name])
            ]
            kind = basis.type.replace("bspline", "B-spline").replace("_", " ")
            yield Formula("basis", f"The columns of the basis {name} ({kind}).", tuple(equations))

    def markers(self) -> Iterator[Formula]:
        model = self.model
        # Each basis stands in as a covariate with as many columns.
        as_covariates = {
            name: CategoryCovariate(levels=tuple(map(str, range(basis.width + 1))))
            for name, basis in model.bases.items()
        }
        plain = self._derived(bases={}, covariates={**model.covariates, **as_covariates}, events=())
        columns = {plain.notation.covariates[c]: column for c, column in self.columns.items()}
        for marker in model.markers:
            latent = self._marker("m", marker.name)(TIME)
            yield Formula(
                "trajectory",
                f"The latent trajectory of {marker.name}.",
                (equation(latent, plain.trajectory(marker.name).xreplace(columns)),),
            )
            yield self._measurement(marker, latent)
        if model.effect_count:
            size = model.effect_count
            yield Formula(
                "random_effects",
                "The random effects b are normal, with mean 0 and covariance D.",
                (equation(MatrixSymbol("D", size, size), ImmutableMatrix(self.whole.prior)),),
            )

    def _measurement(self, marker: Marker, latent: Expr) -> Formula:
        if marker.family == "gaussian":
            noisy = latent + self.whole.noise[marker.name] * Symbol("epsilon")
            return Formula(
                "measurement",
                f"A measurement of {marker.name}; each has its own standard normal noise.",
                (equation(self._marker("y", marker.name)(TIME), noisy),),
            )
        mean = formulas.cumulant(marker.family, _U).diff(_U).xreplace({_U: latent})
        return Formula(
            "measurement",
            f"The mean of a measurement of {marker.name}, which is {marker.family.title()}.",
            (equation(self._marker("mu", marker.name)(TIME), mean),),
        )

    def _feature(self, link: Association) -> Expr:
        at = Max(TIME - exact(link.lag), 0) if link.lag else TIME
        if link.type in ("value", "slope"):
            return self._marker("m" if link.type == "value" else "m′", link.marker)(at)
        window = None if link.window is None else exact(link.window)
        start = S.Zero if window is None else Max(TIME - exact(link.lag) - window, 0)
        area = Integral(self._marker("m", link.marker)(_U), (_U, start, at))
        if link.type == "cumulative":
            return area
        return area / (at if window is None else Min(at, window))

    def hazards(self) -> Iterator[Formula]:
        features = dict(
            zip(self.log_hazards.notation.effects, map(self._feature, self.links), strict=True)
        )
        for event in self.model.events:
            own = [at for at, (owner, *_) in enumerate(self.strata) if owner is event]
            baseline, hazard = self._event("h_0", event)(TIME), self._event("h", event)
            yield from (self._baseline(at, baseline) for at in own)
            exponent = self.log_hazards.pieces(event.name)[0].exponent.xreplace(features)
            kinds = {link.type for link in event.associations}
            yield Formula(
                "hazard",
                f"The hazard of {event.name}."
                + " A prime is the derivative in time." * ("slope" in kinds)
                + " An average over no time is the value at time 0." * ("average" in kinds),
                (equation(hazard(TIME, EFFECTS), baseline * exp(exponent, evaluate=False)),),
            )
            yield from closed_form_formulas(
                event.name,
                hazard,
                self._event("H", event),
                [(self.strata[at][1], self.pieces[at]) for at in own],
                self.constants,
                # Stand-ins for strata number their coefficients anew.
                written_out=len(self.strata) == len(self.model.events),
            )

    def _baseline(self, at: int, name: Expr) -> Formula:
        event, stratum, baseline = self.strata[at]
        caption = f"The baseline hazard of {event.name}{stratum and ' where '}{stratum}."
        pieces = hazard_pieces(self.baselines, str(at))
        if not isinstance(baseline, LogBSpline):
            values = [piece.baseline_hazard for piece, _ in pieces]
            value = by_piece([start for _, (start, _) in pieces[1:]], values, {})
            return Formula("baseline", caption, (equation(name, value),))
        first = sum(len(b.coefficients) for *_, b in self.strata[:at] if isinstance(b, LogBSpline))
        thetas = [each for each in self.baselines.notation.parameters if "theta" in each.name]
        weights = thetas[first:] if self.symbolic else map(exact, baseline.coefficients)
        splines = (Function(f"N_{j + 1}")(TIME) for j in range(len(baseline.coefficients)))
        total = Add(*(weight * spline for weight, spline in zip(weights, splines, strict=False)))
        caption += _spline_in_words(baseline)
        return Formula("baseline", caption, (equation(name, exp(total, evaluate=False)),))

    def prediction(self) -> Iterator[Formula]:
        events, end = self.model.events, LANDMARK + HORIZON
        closed = all(piece.has_closed_form for pieces in self.pieces for piece, _ in pieces)

        def of_all(start: Expr, end: Expr) -> Expr:
            return Add(*(self._event("H", event)(start, end, EFFECTS) for event in events))

        survival = Function("S")
        yield Formula(
            "survival",
            f"Survival{' from all events' * (len(events) > 1)} at a known b.",
            (equation(survival(TIME, EFFECTS), formulas.survival(of_all(S.Zero, TIME))),),
            closed,
        )
        known = [self._event("r", event)(EFFECTS) for event in events]
        if len(events) == 1:
            risks = [formulas.conditional_risk(of_all(LANDMARK, end))]
        else:
            hazards = (self._event("h", event)(_U, EFFECTS) for event in events)
            so_far = of_all(LANDMARK, _U)
            risks = [formulas.incidence(each, so_far, _U, LANDMARK, end) for each in hazards]
        yield Formula(
            "risk_at_known_effects",
            "The risk within the horizon at a known b, given survival to the landmark."
            + " With competing events it is each one's cumulative incidence." * (len(events) > 1),
            tuple(map(equation, known, risks)),
            closed and len(events) == 1,
        )
        predictions = [self._event("R", event)(LANDMARK, HORIZON) for event in events]
        effects = self.whole.notation.effects
        if not any(piece.exponent.has(*effects) for pieces in self.pieces for piece, _ in pieces):
            yield Formula(
                "prediction",
                "The dynamic prediction. No hazard depends on b, so there is nothing to average.",
                tuple(map(equation, predictions, known)),
                closed and len(events) == 1,
            )
            return
        yield self._given_history()
        weight = _HISTORY * survival(LANDMARK, EFFECTS)
        yield Formula(
            "landmark_update",
            "The landmark update: the density of b given survival to the landmark too.",
            (equation(_SURVIVORS, weight / Integral(weight, EFFECTS)),),
            False,
        )
        averages = (Integral(risk * _SURVIVORS, EFFECTS) for risk in known)
        yield Formula(
            "prediction",
            "The dynamic prediction: the risk averaged over that density.",
            tuple(map(equation, predictions, averages)),
            False,
        )

    def _given_history(self) -> Formula:
        if any(marker.family != "gaussian" for marker in self.model.markers):
            weight = Function("L")(EFFECTS) * Function("p_0")(EFFECTS)
            return Formula(
                "given_history",
                "The density of b given the measurements up to the landmark: their likelihood L "
                "times the normal density of the random effects, normalised.",
                (equation(_HISTORY, weight / Integral(weight, EFFECTS)),),
                False,
            )
        size, visits = self.model.effect_count, Symbol("n", integer=True, positive=True)
        prior, design = MatrixSymbol("D", size, size), MatrixSymbol("Z", visits, size)
        mean, covariance = formulas.gaussian_posterior(prior, design, MatrixSymbol("e", visits, 1))
        spread = MatrixSymbol("V", size, size)
        return Formula(
            "given_history",
            "Given the measurements up to the landmark, the density p of b is normal with "
            "covariance V and mean M. Each measurement has a row in Z (the factors of b in its "
            "trajectory) and in e (its value less the fixed part), both over its noise SD.",
            (
                equation(spread, covariance),
                equation(MatrixSymbol("M", size, 1), mean.subs(covariance, spread)),
            ),
            True,
        )

    def meanings(self) -> Iterator[Meaning]:
        model, notation = self.model, self.whole.notation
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
        if self.symbolic:
            yield from self._parameters()

    def _parameters(self) -> Iterator[Meaning]:
        model = self.model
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
            (self.whole, ("beta", "sigma", "d")),
            (self.baselines, ("lambda", "k", "g", "theta")),
            (self.log_hazards, ("gamma", "alpha")),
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


def _spline_in_words(baseline: LogBSpline) -> str:
    logs = baseline.scale == "log_time"
    knots = ", ".join(rounded(exact(knot)) for knot in baseline.knot_vector)
    rules = {
        None: "is not defined",
        "constant": "keeps its value at the end",
        "linear": "follows its tangent at the end",
        "polynomial": "continues its end piece",
    }
    first, last = (rounded(exact(end)) for end in baseline.span)
    return (
        f" The functions N are the B-splines of degree {baseline.degree} in "
        f"{'log t, on the logs of' if logs else 't, on'} the knots {knots}. Before {first} their "
        f"weighted sum {rules[baseline.below]}; after {last} it {rules[baseline.above]}."
    )
