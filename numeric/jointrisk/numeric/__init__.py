"""The fast engine: float64 arrays, with an estimate of every value's error."""

from jointrisk.numeric.engine import NumericEngine

__all__ = ["NumericEngine"]
