"""One model written out: numbered formulas with captions, for `derive` and for reports.

    for formula in specification(model).formulas:
        print(formula.number, formula.caption, *map(as_text, formula.equations))

`typesetting` prints an equation as text, LaTeX or MathML. Captions and meanings are plain text and
hold users' names, so escape them; equations hold none.
"""

from jointrisk.validation.specification.records import Formula, Meaning, Specification
from jointrisk.validation.specification.writing import numbered, specification

__all__ = ["Formula", "Meaning", "Specification", "numbered", "specification"]
