"""The public functions: they take models and tables, and return data frames."""

from jointrisk.api.auditing import audit
from jointrisk.api.distributions import posterior, updated_weights
from jointrisk.api.formulas import derive
from jointrisk.api.known_effects import hazard_ratio, layers
from jointrisk.api.risks import plug_in_risk, predict
from jointrisk.api.validation import validate

__all__ = [
    "audit",
    "derive",
    "hazard_ratio",
    "layers",
    "plug_in_risk",
    "posterior",
    "predict",
    "updated_weights",
    "validate",
]
