"""Replays a text's arithmetic with its own rounding, and finds where that leaves the exact path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal

from jointrisk.validation.examples.readings import Reading, recorded
from jointrisk.validation.examples.running import judged
from jointrisk.validation.records import NumberResult, Printed, Replayed


@dataclass(frozen=True)
class Arithmetic:
    """What a text writes beside a figure: a formula in earlier figures."""

    written: str
    """With {} for each operand."""
    formula: Callable[..., Reading]
    operands: tuple[str, ...]


@dataclass(frozen=True)
class Figure:
    id: str
    quantity: str
    printed: str
    shown: Arithmetic | None = None
    from_rounded: bool = True
    """Whether the text computes from the operands as it prints them, or keeps their digits."""


@dataclass
class Replay:
    """One engine's exact value of every figure, and the rounded figures made from them so far."""

    source: str
    exact: Mapping[str, Reading]
    figures: dict[str, Decimal] = field(default_factory=dict)

    def as_shown(self, shown: Arithmetic) -> Decimal:
        return shown.formula(*(Reading(self.figures[name]) for name in shown.operands)).value

    def advance(self, figure: Figure) -> Replayed:
        """Work out the next figure."""
        exact, shown, unrounded = self.exact[figure.id], figure.shown, None
        value = self.as_shown(shown) if shown and figure.from_rounded else exact.value
        self.figures[figure.id] = _rounded(value, figure)
        if shown:
            operands = (self.exact[name] for name in shown.operands)
            unrounded = recorded(self.source, shown.formula(*operands))
        return Replayed(self.source, _spelled(value, figure), unrounded)


def _rounded(value: Decimal, figure: Figure) -> Decimal:
    """Round half up to the places printed. A percentage stays a fraction until it is spelled."""
    places = len(figure.printed.removesuffix("%").partition(".")[2]) + 2 * _is_percent(figure)
    return value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def _is_percent(figure: Figure) -> bool:
    return figure.printed.endswith("%")


def _spelled(value: Decimal, figure: Figure) -> str:
    rounded = _rounded(value, figure)
    return f"{rounded:%}" if _is_percent(figure) else str(rounded)


def _printed(figure: Figure, replay: Replay, replays: tuple[Replayed, ...]) -> Printed:
    replayed = _spelled(replay.figures[figure.id], figure)
    correct = _spelled(replay.exact[figure.id].value, figure)
    remarks = []
    if shown := figure.shown:
        written = shown.written.format(*(replay.figures[name] for name in shown.operands))
        result = _spelled(replay.as_shown(shown), figure)
        if replayed != correct:
            remarks.append(f"exact rounds to {correct}; the text takes {written}, already rounded")
        if replayed != result:
            remarks.append(f"needs unrounded operands; {written} as shown gives {result}")
    return Printed(figure.printed, replayed, correct, tuple(remarks), replays)


def replay_figures(
    prefix: str, figures: Sequence[Figure], exact: Mapping[str, Mapping[str, Reading]]
) -> list[NumberResult]:
    """Replay the figures in order, once from each engine's exact values."""
    replays = {source: Replay(source, values) for source, values in exact.items()}
    results = []
    for figure in figures:
        replayed = tuple(replay.advance(figure) for replay in replays.values())
        printed = _printed(figure, replays["reference"], replayed)
        readings = {source: values[figure.id] for source, values in exact.items()}
        results.append(judged(f"{prefix}.{figure.id}", figure.quantity, readings, printed))
    return results
