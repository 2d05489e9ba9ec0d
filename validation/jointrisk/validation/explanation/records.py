"""An explanation as plain frozen data that JSON can hold. NaN, or null there, is "not computed"."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import TypeAdapter

from jointrisk.files import opened_output
from jointrisk.model import Family

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Risk:
    """The dynamic prediction, beside the shortcuts that are taken for it."""

    event: str
    horizon: float
    risk: float
    error: float
    status: str
    plug_in_mean: float
    """The risk at the mean of b given the history and survival."""
    plug_in_mode: float
    not_reweighted: float
    """The average over b given the history alone."""
    not_reweighted_error: float
    """A rough estimate."""


@dataclass(frozen=True)
class RiskCurve:
    event: str
    horizon: Numbers
    risk: Numbers
    plug_in_mean: Numbers
    not_reweighted: Numbers


@dataclass(frozen=True)
class Distribution:
    mean: float
    sd: float
    quantiles: Numbers
    """At 2.5%, 50% and 97.5%."""
    at: Numbers
    density: Numbers
    """Empty, like `at`, if the quantity does not depend on b."""


@dataclass(frozen=True)
class Update:
    """A feature of a trajectory at the landmark, before and after allowing for survival to it."""

    quantity: Literal["slope", "value"]
    """The value only where the slope is the same for every b, and the value is not."""
    population_sd: float
    """Before any measurement."""
    before: Distribution
    after: Distribution


@dataclass(frozen=True)
class Trajectory:
    """A marker's measurements, and its latent m(t) given the history and survival."""

    marker: str
    family: Family
    visit_time: Numbers
    visit_value: Numbers
    time: Numbers
    mean: Numbers
    sd: Numbers
    extrapolated: tuple[bool, ...]
    """Before the marker's first measurement or after its last."""
    update: Update


@dataclass(frozen=True)
class Refinement:
    """One pair of rules. Its two errors add up to its risk less the engine's."""

    time_nodes: int
    effect_nodes: int
    risk: float
    time_error: float
    effect_error: float


@dataclass(frozen=True)
class Convergence:
    event: str
    horizon: float
    refinements: tuple[Refinement, ...]


@dataclass(frozen=True)
class Finding:
    name: str
    subject: str
    """The marker, basis or event that it is about; empty for the patient as a whole."""
    message: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """Print it for the terminal's text."""

    id: str
    landmark: float
    time_unit: str
    rank: int
    rtol: float
    survival_to_landmark: float
    """Its probability given the marker history alone."""
    risks: tuple[Risk, ...]
    findings: tuple[Finding, ...]
    trajectories: tuple[Trajectory, ...]
    curves: tuple[RiskCurve, ...]
    convergence: tuple[Convergence, ...]
    shortfalls: tuple[str, ...]
    """What did not reach its accuracy, and why."""
    format: Literal[1] = 1

    def __repr__(self) -> str:
        from jointrisk.validation.explanation.layout import as_text

        return as_text(self)

    def to_json(self) -> str:
        return TypeAdapter(Explanation).dump_json(self, indent=2).decode()

    def figure(self) -> "Figure":
        """Return a matplotlib figure that pyplot does not know of."""
        from jointrisk.validation.explanation.drawing import drawn

        return drawn(self)

    def save_figure(self, path: str | os.PathLike[str]) -> None:
        """Write the figure as SVG, PNG or PDF, as the name ends."""
        from jointrisk.validation.plotting import format_of, rendered

        format_ = format_of(Path(path))
        with opened_output(Path(path)) as stream:
            stream.buffer.write(rendered(self.figure(), format_))
