"""The validation run, whole or in part."""

from collections.abc import Callable
from dataclasses import replace

from jointrisk.validation.examples import all_examples
from jointrisk.validation.records import Validation
from jointrisk.validation.symbolic import check, statements


def run_suite() -> Validation:
    return run_part(lambda _: True, lambda _: True)


def run_part(wanted: Callable[[str], bool], worth_running: Callable[[str], bool]) -> Validation:
    """Keep the checks whose ids are wanted. An example runs as a whole, if its id is worth it."""
    symbolic = tuple(check(statement) for statement in statements() if wanted(statement.id))
    examples = []
    for result in (example.run() for example in all_examples() if worth_running(example.id)):
        # A crash has the example's own id, and stands for all of its numbers.
        if numbers := tuple(n for n in result.numbers if wanted(n.id) or n.id == result.id):
            examples.append(replace(result, numbers=numbers))
    return Validation(symbolic, tuple(examples))
