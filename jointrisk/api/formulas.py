"""The model's formulas, from the reference engine."""

from typing import TYPE_CHECKING

from jointrisk.model import ModelSource, load_model

if TYPE_CHECKING:
    from jointrisk.reference import Derivation


def derive(model: ModelSource, symbolic: bool = False) -> "Derivation":
    """Return the model's formulas as SymPy expressions, with its numbers or with symbols."""
    from jointrisk import reference

    return reference.derive(load_model(model), symbolic=symbolic)
