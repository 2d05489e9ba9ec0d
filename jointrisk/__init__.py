"""Dynamic predictions from fitted joint models, with a stated numerical error."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

# The two engines and the validation suite live in their own top-level folders.
__path__ = pkgutil.extend_path(__path__, __name__)

from jointrisk.errors import AccuracyWarning, InputError, InputWarning

__all__ = [
    "AccuracyWarning",
    "InputError",
    "InputWarning",
    "Model",
    "audit",
    "derive",
    "hazard_ratio",
    "layers",
    "load_model",
    "model_schema",
    "plug_in_risk",
    "posterior",
    "predict",
    "updated_weights",
    "validate",
]

if TYPE_CHECKING:
    from jointrisk.api import (
        audit,
        derive,
        hazard_ratio,
        layers,
        plug_in_risk,
        posterior,
        predict,
        updated_weights,
        validate,
    )
    from jointrisk.model import Model, load_model, model_schema
else:

    def __getattr__(name: str) -> object:
        # Loading on first use keeps pandas and pydantic out of `jointrisk --help`.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "model" if name in ("Model", "load_model", "model_schema") else "api"
        return getattr(import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return __all__
