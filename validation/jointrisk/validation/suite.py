"""The whole validation run."""

from jointrisk.validation.examples import all_examples
from jointrisk.validation.records import Validation
from jointrisk.validation.symbolic import check, statements


def run_suite() -> Validation:
    return Validation(
        symbolic=tuple(map(check, statements())),
        examples=tuple(example.run() for example in all_examples()),
    )
