"""SymPy equations as plain text, LaTeX or MathML, with their numbers rounded.

Equations hold our own symbols only. Users' names are in captions, which `latex_text` escapes.
"""

from jointrisk.validation.typesetting.latex import as_latex, latex_text
from jointrisk.validation.typesetting.mathml import as_mathml
from jointrisk.validation.typesetting.terms import EFFECTS, rounded
from jointrisk.validation.typesetting.text import as_text

__all__ = ["EFFECTS", "as_latex", "as_mathml", "as_text", "latex_text", "rounded"]
