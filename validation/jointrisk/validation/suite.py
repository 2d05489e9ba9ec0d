"""The whole validation run."""

from jointrisk.validation.examples import all_examples
from jointrisk.validation.records import Validation
from jointrisk.validation.symbolic import check, statements


def validate() -> Validation:
    """Run the symbolic checks and the worked examples. A failed check is a result, not an error."""
    return Validation(
        symbolic=tuple(map(check, statements())),
        examples=tuple(example.run() for example in all_examples()),
    )
