"""Draws of a model's parameters: one model for each, and the average of their risks."""

from jointrisk.draws.parameters import parameters_of
from jointrisk.draws.reading import Draws, read_draws
from jointrisk.draws.summary import GUARD_DIGITS, Summary, summarised

__all__ = ["GUARD_DIGITS", "Draws", "Summary", "parameters_of", "read_draws", "summarised"]
