"""One generated question to the engines, as plain data that can be saved and replayed."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from jointrisk.model import Model, load_model
from jointrisk.validation.generated.features import structure_of


@dataclass(frozen=True)
class Scenario:
    description: dict[str, Any]
    covariates: dict[str, float | str]
    visits: list[list[Any]]
    """[time, marker, value]"""
    landmark: float
    horizons: list[float]
    points: list[list[float]]
    """[weight, b1, ..., bq]; the first also serves as a known b."""

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @cached_property
    def model(self) -> Model:
        return load_model(self.description)

    @cached_property
    def patients(self) -> pd.DataFrame:
        rows = [{"time": time, marker: value} for time, marker, value in self.visits]
        columns = ["time", *(marker.name for marker in self.model.markers)]
        # A row at time 0, without a measurement, keeps large times from being taken for dates.
        frame = pd.DataFrame([*rows, {"time": 0.0}], columns=columns, dtype=float)
        return frame.assign(id="1", **self.covariates)

    @cached_property
    def effects(self) -> pd.DataFrame:
        names = [f"b{index + 1}" for index in range(self.model.effect_count)]
        return pd.DataFrame(self.points, columns=["weight", *names]).assign(id="1")

    @property
    def end(self) -> float:
        return self.landmark + max(self.horizons)

    def features(self) -> set[str]:
        """Name what the model uses, for the accuracy table."""
        return {name.replace("_", " ", 1) for name in structure_of(self.model)}
