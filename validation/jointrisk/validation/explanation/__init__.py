"""What one patient's prediction rests on: the diagnostics behind `jointrisk explain`."""

from jointrisk.validation.explanation.findings import RULES
from jointrisk.validation.explanation.records import Explanation
from jointrisk.validation.explanation.running import run_explanation

__all__ = ["RULES", "Explanation", "run_explanation"]
