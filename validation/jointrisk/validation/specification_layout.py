"""The name under which the command line imports `specification.layout`."""

from jointrisk.validation.specification.layout import as_latex, as_text

__all__ = ["as_latex", "as_text"]
