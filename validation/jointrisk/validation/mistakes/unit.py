"""What a mistake is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from jointrisk.cohort import Floats
from jointrisk.validation.mistakes.question import Question
from jointrisk.validation.mistakes.subjects import Subject


@dataclass(frozen=True)
class Variant:
    """One definite way of making a mistake."""

    label: str
    compute: Callable[[Question], Floats]
    """Gives (patient, event, horizon)."""
    fitted: int = 0
    """How many numbers were fitted to the results that it is to explain."""
    chosen_from: int = 1
    """How many like it were tried on those results."""
    most_left: float = 0.25
    """The share of a discrepancy that it may leave to other causes and still be named."""

    def risks(self, question: Question) -> Floats:
        """Return (patient, event, horizon), with NaN where there would be no finite answer."""
        with np.errstate(all="ignore"):
            risks = self.compute(question)
        return np.where(np.isfinite(risks), risks, np.nan)


def for_each(label: str, risks: Callable[[Subject], Floats]) -> Variant:
    """Make a variant from a function that answers for one patient."""
    return Variant(label, lambda question: question.each(risks))


@dataclass(frozen=True)
class Target:
    """Results to explain, as (patient, event, horizon), with the most telling patients first."""

    reported: Floats
    """NaN where there is no result."""
    scale: Floats
    """What a difference is measured against."""

    def residuals(self, risks: Floats) -> Floats:
        """Return a flat vector for risks of the first so many patients."""
        reported, scale = self.reported[: len(risks)], self.scale[: len(risks)]
        scaled = ((risks - reported) / scale)[~np.isnan(reported)]
        finite: Floats = np.nan_to_num(scaled.clip(-1e9, 1e9), nan=1e9)
        return finite


@dataclass(frozen=True)
class Mistake:
    name: str
    description: str
    """One sentence about the implementation that makes it."""
    variants: tuple[Variant, ...]
    """The most typical comes first."""
    applies: Callable[[Question], bool] = lambda _: True
    """False where the question offers no occasion for it, or it is not worked out there."""
    search: Callable[[Question, Target], Iterable[Variant]] | None = None
    """Finds the best variants where there are too many to list."""

    def risks(self, question: Question) -> Floats:
        """Return the typical variant's (patient, event, horizon)."""
        return self.variants[0].risks(question) if self.applies(question) else question.right
