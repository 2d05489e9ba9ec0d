"""The checked model, and the engine that the options ask for."""

import os
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from immutabledict import immutabledict

from jointrisk.checks import (
    count_up_to,
    number_between,
    one_of,
    require_baseline_for,
)
from jointrisk.cohort import Cohort
from jointrisk.engine import Engine
from jointrisk.errors import OptionError
from jointrisk.model import Model, ModelSource, load_model

EngineName = Literal["numeric", "reference"]

DEFAULT_RTOL, MIN_RTOL, MAX_RTOL = 1e-12, 1e-15, 0.1
DEFAULT_DIGITS, MAX_DIGITS = 30, 1000


@dataclass(frozen=True)
class Setup:
    """A model and a choice of engine. The engine loads last, so that bad input fails quickly."""

    model: Model
    source: str
    engine_name: EngineName
    accuracy: float
    """rtol for the numeric engine, digits for the reference."""

    @property
    def engine(self) -> Engine:
        # No result depends on metadata, which may hold things that cannot be compared.
        model = self.model.model_copy(update={"metadata": immutabledict()})
        return _engine(model, self.engine_name, self.accuracy)

    def require_baseline_for(self, cohort: Cohort, beyond: float, *, from_zero: bool) -> None:
        require_baseline_for(self.model, cohort, beyond, from_zero=from_zero, source=self.source)


def named_model(source: ModelSource) -> tuple[Model, str]:
    """Return the model, and what messages call it."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "model"
    return load_model(source), name


def set_up(model: ModelSource, engine: EngineName, rtol: float | None, digits: int | None) -> Setup:
    engine = one_of("engine", engine, get_args(EngineName))
    if engine == "numeric" and digits is not None:
        raise OptionError("digits", "applies to the reference engine; the numeric one takes rtol")
    if engine == "reference" and rtol is not None:
        raise OptionError("rtol", "applies to the numeric engine; the reference takes digits")
    accuracy = _checked_rtol(rtol) if engine == "numeric" else _checked_digits(digits)
    return Setup(*named_model(model), engine, accuracy)


def _checked_rtol(rtol: float | None) -> float:
    return DEFAULT_RTOL if rtol is None else number_between("rtol", rtol, MIN_RTOL, MAX_RTOL)


def _checked_digits(digits: int | None) -> float:
    return DEFAULT_DIGITS if digits is None else count_up_to("digits", digits, MAX_DIGITS)


@lru_cache(maxsize=16)
def _engine(model: Model, name: EngineName, accuracy: float) -> Engine:
    """An engine prepares its model once. Each is imported here, so that only one need load."""
    if name == "numeric":
        from jointrisk.numeric.stratified import numeric_engine

        return numeric_engine(model, accuracy)
    from jointrisk.reference import ReferenceEngine

    return ReferenceEngine(model, digits=int(accuracy))
