"""Dynamic predictions from fitted joint models, with a stated numerical error."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING

# The two engines and the validation suite live in their own top-level folders.
__path__ = pkgutil.extend_path(__path__, __name__)

from jointrisk.errors import AccuracyWarning, InputError, InputWarning

_HOMES = {
    "Model": "model",
    "TableFile": "tables.source",
    "audit": "api.auditing",
    "audit_report": "api.reporting",
    "derive": "api.formulas",
    "explain": "api.explaining",
    "hazard_ratio": "api.known_effects",
    "import_fit": "api.r_fits",
    "layers": "api.known_effects",
    "load_model": "model",
    "model_schema": "model",
    "package_predictions": "api.r_fits",
    "plug_in_risk": "api.risks",
    "posterior": "api.distributions",
    "predict": "api.risks",
    "recheck": "api.rechecking",
    "updated_weights": "api.distributions",
    "validate": "api.validation",
    "validation_report": "api.reporting",
}

__all__ = ["AccuracyWarning", "InputError", "InputWarning", *_HOMES]

if TYPE_CHECKING:
    from jointrisk.api.auditing import audit as audit
    from jointrisk.api.distributions import posterior as posterior
    from jointrisk.api.distributions import updated_weights as updated_weights
    from jointrisk.api.explaining import explain as explain
    from jointrisk.api.formulas import derive as derive
    from jointrisk.api.known_effects import hazard_ratio as hazard_ratio
    from jointrisk.api.known_effects import layers as layers
    from jointrisk.api.r_fits import import_fit as import_fit
    from jointrisk.api.r_fits import package_predictions as package_predictions
    from jointrisk.api.rechecking import recheck as recheck
    from jointrisk.api.reporting import audit_report as audit_report
    from jointrisk.api.reporting import validation_report as validation_report
    from jointrisk.api.risks import plug_in_risk as plug_in_risk
    from jointrisk.api.risks import predict as predict
    from jointrisk.api.validation import validate as validate
    from jointrisk.model import Model as Model
    from jointrisk.model import load_model as load_model
    from jointrisk.model import model_schema as model_schema
    from jointrisk.tables.source import TableFile as TableFile
else:

    def __getattr__(name: str) -> object:
        # Loading on first use keeps pandas and pydantic out of `jointrisk --help`.
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return __all__
