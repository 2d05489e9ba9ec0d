"""The check of this installation."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jointrisk.validation.records import Validation


def validate() -> "Validation":
    """Run the symbolic checks and the worked examples. A failed check is a result, not an error."""
    # Imported here, so that a numeric prediction never loads SymPy.
    from jointrisk.validation.suite import run_suite

    return run_suite()
