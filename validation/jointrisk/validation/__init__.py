"""The evidence that this installation computes what it says: proofs and worked examples."""

from jointrisk.validation.records import Validation
from jointrisk.validation.suite import run_suite

__all__ = ["Validation", "run_suite"]
