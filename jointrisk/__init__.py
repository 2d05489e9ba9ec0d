"""Dynamic predictions from fitted joint models, with a stated numerical error."""

import pkgutil

# The two engines and the validation suite live in their own top-level folders.
__path__ = pkgutil.extend_path(__path__, __name__)

from jointrisk.errors import InputError
from jointrisk.model import Model, load_model, model_schema

__all__ = ["InputError", "Model", "load_model", "model_schema"]
