"""The reference engine: SymPy derivations, evaluated in ball arithmetic."""

from jointrisk.reference.derivation import Derivation, derive

__all__ = ["Derivation", "derive"]
