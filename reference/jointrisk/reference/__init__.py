"""The reference engine: SymPy derivations, evaluated in ball arithmetic."""

from jointrisk.reference.derivation import Derivation, derive
from jointrisk.reference.engine import ReferenceEngine

__all__ = ["Derivation", "ReferenceEngine", "derive"]
