"""The parts of a generated model and history, each drawn to fit those before it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import product
from math import exp, log, prod
from statistics import geometric_mean
from typing import Any

from hypothesis import strategies as st

from jointrisk.validation.generated.features import KINDS
from jointrisk.validation.generated.numbers import (
    Drawn,
    hundredths,
    knot_lists,
    mostly,
    times,
    times_exactly,
)
from jointrisk.validation.generated.ranges import Ranges

AGE = 50.0
LEVELS = ["a", "b", "c"]

Part = dict[str, Any]


@dataclass
class Builder:
    """Draws the parts of one scenario, and remembers how large each name's columns are."""

    draw: st.DrawFn
    unit: float
    ranges: Ranges
    without: Collection[str]
    """Features to leave out."""
    sizes: dict[str, list[float]]

    def time(self, natural: float) -> float:
        return times_exactly(natural, self.unit)

    def times(self, naturals: Sequence[float]) -> list[float]:
        return [self.time(natural) for natural in naturals]

    def pick(self, *choices: Drawn) -> Drawn:
        return self.draw(st.sampled_from(choices))

    def kinds(self, part: str) -> list[str]:
        return [kind for kind in KINDS[part] if self.allows(f"{part}_{kind}")]

    def allows(self, feature: str) -> bool:
        return feature not in self.without

    def allows_term(self, term: str) -> bool:
        return ":" not in term or self.allows("interaction_term")

    def rarely(self, odds: int = 4) -> bool:
        return self.draw(st.integers(0, odds)) == odds

    def refines(self, feature: str) -> bool:
        return self.allows(feature) and self.rarely(self.ranges.refinement_odds)

    def column_sizes(self, term: str) -> list[float]:
        names = reversed(term.split(":"))
        return [prod(factors) for factors in product(*(self.sizes[name] for name in names))]

    def coefficients(self, term: str, scale: float) -> list[float]:
        return [self.draw(hundredths(-1, 1)) * scale / size for size in self.column_sizes(term)]

    def covariates(self) -> tuple[Part, dict[str, float | str]]:
        described: Part = {}
        values: dict[str, float | str] = {}
        if self.allows("covariate_number") and self.rarely(1):
            scale = self.draw(self.ranges.covariate_unit)
            described["age"], self.sizes["age"] = {"type": "number"}, [AGE * scale]
            values["age"] = self.draw(hundredths(-20, 90)) * scale
        if self.allows("covariate_category") and self.rarely(2):
            levels = LEVELS[: self.pick(2, 3)]
            described["arm"] = {"type": "category", "levels": levels}
            self.sizes["arm"], values["arm"] = [1.0] * (len(levels) - 1), self.pick(*levels[::-1])
        return described, values

    def basis(self) -> tuple[Part, list[float]]:
        """Return a basis and its columns' sizes."""
        span = 6 * self.unit
        kind = self.pick(*self.kinds("basis"))
        if kind == "linear_spline":
            knots = self.times(self.draw(knot_lists(-1, 9, 3, least=1)))
            return {"type": kind, "knots": knots}, [span] * len(knots)
        if kind == "polynomial":
            degree = self.draw(self.ranges.degree)
            center = self.time(self.draw(mostly(st.just(0), times(-1, 6), odds=1)))
            sizes = [span * (1.5 * span) ** power for power in range(degree)]
            return {"type": kind, "degree": degree, "center": center}, sizes
        if kind == "piecewise_polynomial":
            breaks = self.times(self.draw(knot_lists(-1, 9, 2)))
            piece = st.lists(hundredths(-1, 1), min_size=1, max_size=4).map(
                lambda powers: [c / span**power for power, c in enumerate(powers)]
            )
            column = st.lists(piece, min_size=len(breaks) + 1, max_size=len(breaks) + 1)
            columns = self.draw(st.lists(column, min_size=1, max_size=2))
            return {"type": kind, "breaks": breaks, "coefficients": columns}, [1.0] * len(columns)
        first, last = self.pick(0, 0.25, -1), self.pick(14, 10, 7)
        knots = self.draw(knot_lists(0.5, 6, 3))
        degree = 3 if kind == "natural_spline" else self.pick(3, 2, 1, 4)
        if knots and degree > 1 and self.rarely(9):
            knots.append(knots[-1])
        basis = {"type": kind, "knots": self.times(knots), "boundary": self.times([first, last])}
        if kind == "natural_spline":
            return basis, [1.0] * (len(knots) + 1)
        return {**basis, "degree": degree}, [1.0] * (len(knots) + degree)

    def marker(self, name: str, scale: float, most_effects: int) -> tuple[Part, list[float]]:
        """Return a marker and the SDs of its random effects."""
        of_time = ["time", *(["curve"] * ("curve" in self.sizes))]
        covariates = [name for name in ("age", "arm") if name in self.sizes]
        crossed = [f"{a}:{b}" for a in of_time for b in covariates]
        more = [t for t in (*covariates, *crossed, f"time:{of_time[-1]}") if self.allows_term(t)]
        extras = self.draw(st.lists(st.sampled_from(more), max_size=2)) if more else []
        terms = dict.fromkeys(["intercept", *of_time, *extras])
        fixed = {term: self.coefficients(term, scale) for term in terms}
        fixed["intercept"][0] += scale * self.draw(self.ranges.marker_offset)
        choices = [["intercept", "time"]] * 3 + [["intercept"], ["time"]]
        choices += [["intercept", term] for term in of_time[1:] * 3 + crossed]
        choices += [of_time[1:], ["intercept", *of_time], ["intercept", "time", "time:time"]]
        choices = [choice for choice in choices if all(map(self.allows_term, choice))]
        if not self.allows("other_random_terms"):
            choices = choices[:1]
        widths = [sum(len(self.column_sizes(term)) for term in choice) for choice in choices]
        random = self.pick(*(c for c, w in zip(choices, widths, strict=True) if w <= most_effects))
        spread = self.ranges.effect_sd
        sizes = [size for term in random for size in self.column_sizes(term)]
        sds = [float(f"{self.draw(spread) * scale / size:.2g}") for size in sizes]
        sigma = scale * self.draw(self.ranges.sigma)
        return {"name": name, "sigma": sigma, "fixed": fixed, "random": random}, sds

    def in_family(self, marker: Part, family: str) -> Part:
        """Turn a Gaussian marker on a scale of 1 into one of this family."""
        if family == "gaussian":
            return marker
        level = self.draw(mostly(hundredths(-1, 2), hundredths(-8, 8), odds=2))
        fixed = {**marker["fixed"], "intercept": [level]}
        return {
            "name": marker["name"],
            "family": family,
            "fixed": fixed,
            "random": marker["random"],
        }

    def event(self, name: str, terms: Sequence[str], scales: Mapping[str, float]) -> Part:
        count = self.draw(mostly(st.integers(1, 2), st.sampled_from([3, 0]), odds=6))
        stratified = "arm" in self.sizes and self.refines("baseline_stratified")
        return {
            "name": name,
            "baseline": self.strata() if stratified else self.baseline(),
            "coefficients": {term: self.coefficients(term, 2) for term in terms},
            "associations": [
                self.association(scales) for _ in range(count) if self.kinds("association")
            ],
        }

    def covariance(self, sds: Sequence[float]) -> list[list[float]]:
        """Return L L' in exact decimals, so that a singular matrix stays positive semi-definite."""
        diagonal = self.ranges.own_share
        rows = [
            [*(self.draw(hundredths(-0.8, 0.8)) for _ in range(index)), self.draw(diagonal)]
            for index in range(len(sds))
        ]
        root = [
            [Decimal(repr(sd)) * Decimal(repr(entry)) for entry in row]
            for sd, row in zip(sds, rows, strict=True)
        ]
        return [[float(sum(map(Decimal.__mul__, a, b))) for b in root] for a in root]

    def baseline(self) -> Part:
        rate = self.draw(self.ranges.rate) / self.unit
        kind = self.pick(*self.kinds("baseline"))
        if kind == "constant":
            return {"type": kind, "rate": rate}
        if kind == "weibull":
            shape = self.draw(self.ranges.shape)
            rate = max(rate * (5 * self.unit) ** (1 - shape), 1e-300)
            return {"type": kind, "shape": shape, "rate": rate}
        if kind == "gompertz":
            growth = self.draw(hundredths(-1, 0.6)) * self.pick(*self.ranges.growth_factors)
            return {"type": kind, "rate": rate, "growth": growth / self.unit}
        if kind == "piecewise_constant":
            breaks = self.times(self.draw(knot_lists(-1, 12, 4)))
            factor = self.ranges.rate_factor
            rates = [rate * self.draw(factor) for _ in range(len(breaks) + 1)]
            return {"type": kind, "breaks": breaks, "rates": rates}
        return self.spline_baseline(float(Decimal(rate).ln()))

    def spline_baseline(self, log_rate: float) -> Part:
        in_logs = self.refines("log_time")
        degree, last = self.pick(3, 2, 1, 0), self.pick(14, 9)
        first = self.pick(0.25, 1.5e-8, 0.01) if in_logs else self.pick(0, 1.5e-8, 0.25)
        inner = self.draw(knot_lists(0.5, 8, 3))
        spaced = self.rarely()
        back = [k * spaced for k in range(degree, -1, -1)]
        knots = [first / 2**k if in_logs else first - k for k in back] + inner
        knots += [last + k for k in reversed(back)]
        count = len(knots) - degree - 1
        coefficients = [log_rate + self.draw(hundredths(-1.5, 1.5)) for _ in range(count)]
        above = below = ["constant", "polynomial", *["linear"] * self.allows("linear_extension")]
        if in_logs:
            below = [
                rule for rule in above if rule == "constant" or (rule == "linear" and not spaced)
            ]
            # It starts as a Weibull hazard does, so that its tangent has a finite integral.
            power = self.draw(self.ranges.shape) - 1
            coefficients[0] = coefficients[min(1, count - 1)]
            for j in range(count):
                centre = geometric_mean(knots[j + 1 : j + degree + 1] or [knots[j]])
                coefficients[j] += power * log(centre / 5)
        return {
            "type": "log_bspline",
            "knot_vector": self.times(knots),
            "degree": degree,
            "coefficients": coefficients,
            "below": self.pick(*below),
            "above": self.pick(*above),
            **({"scale": "log_time"} if in_logs else {}),
        }

    def strata(self) -> Part:
        levels = LEVELS[: len(self.sizes["arm"]) + 1]
        return {"type": "stratified", "by": "arm", "strata": {at: self.baseline() for at in levels}}

    def association(self, scales: Mapping[str, float]) -> Part:
        marker, kind = self.pick(*scales), self.pick(*self.kinds("association"))
        per_time = {"slope": 3 * self.unit, "cumulative": 1 / (5 * self.unit)}.get(kind, 1)
        covariates = [name for name in ("age", "arm") if name in self.sizes]
        by = self.pick("intercept", "intercept", *covariates) if self.allows("by") else "intercept"
        strength = self.draw(self.ranges.strength)
        alpha = self.coefficients(by, strength * per_time / scales[marker])
        lags = mostly(st.just(0), times(0, 4), odds=3)
        lag = self.time(self.draw(lags)) if self.allows("lag") else 0.0
        link = {"marker": marker, "type": kind, "alpha": alpha, "by": by, "lag": lag}
        if kind in ("cumulative", "average") and self.refines("window"):
            link["window"] = self.time(self.draw(self.ranges.horizon))
        return link

    def visits(
        self, markers: Sequence[Part], scales: Mapping[str, float], landmark: float
    ) -> list[list[Any]]:
        visits = []
        for marker in markers:
            name, (level,) = marker["name"], marker["fixed"]["intercept"]
            level += scales[name] * self.draw(hundredths(-1, 1))
            when = mostly(times(0, landmark), times(0, 12), odds=9)
            pairs = self.draw(st.lists(st.tuples(when, self.ranges.noise), max_size=8))
            if self.ranges.long_histories and self.rarely(15):
                pairs += [(round(landmark * k / 100, 9), (k * 37 % 17 - 8) / 5) for k in range(100)]
            visits += [[self.time(t), name, _measured(marker, level, z)] for t, z in pairs]
        return visits


def _measured(marker: Part, level: float, noise: float) -> float:
    match marker.get("family"):
        case "bernoulli":
            return float(level + 2 * noise > 0)
        case "poisson":
            return float(max(round(exp(level) + noise * exp(level / 2)), 0))
        case _:
            return float(level + noise * marker["sigma"])
