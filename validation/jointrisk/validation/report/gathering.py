"""Runs the checks of the installation, and keeps what they measure."""

import re
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase

from threadpoolctl import threadpool_limits

from jointrisk.errors import InputError
from jointrisk.validation import suite
from jointrisk.validation.records import Value, crash
from jointrisk.validation.report.properties import all_properties
from jointrisk.validation.report.protocol import InstallationCriteria
from jointrisk.validation.report.record import NOT_REACHED, REFUSED, Evidence, VectorResult
from jointrisk.validation.vectors.answering import Numeric, Reference, answer
from jointrisk.validation.vectors.questions import Question
from jointrisk.validation.vectors.records import Vector, shipped


def gather(criteria: InstallationCriteria, only: str = "*") -> Evidence:
    """`only` is a pattern for the ids of the checks."""

    def wanted(id_: str) -> bool:
        return fnmatchcase(id_, only)

    vectors = shipped().as_of(criteria.vectors_version).vectors
    # The matrices are too small for threads, which would only add CPU time.
    with threadpool_limits(limits=1, user_api="blas"):
        found = suite.run_suite() if only == "*" else suite.run_part(wanted, _may_match(only))
        return Evidence(
            found.symbolic,
            found.examples,
            tuple(_answered(each, criteria) for each in vectors if wanted(f"vector.{each.id}")),
            tuple(each.run() for each in all_properties() if wanted(each.id)),
        )


def _may_match(pattern: str) -> Callable[[str], bool]:
    """Tell whether a pattern can match an id that begins with an example's."""
    fixed = re.split(r"[*?[]", pattern)[0]
    return lambda start: start.startswith(fixed) or fixed.startswith(f"{start}.")


def _answered(vector: Vector, criteria: InstallationCriteria) -> VectorResult:
    truth = vector.expected, vector.error or "0", vector.scale or "0"
    result = VectorResult(f"vector.{vector.id}", vector.layer, vector.difficulty, *truth, ())
    if set(vector.features) & set(criteria.leave_out):
        return result
    question = shipped().question(vector.question)
    answers = (
        _answer("reference", question, Reference(criteria.digits)),
        _answer("numeric", question, Numeric(criteria.rtol / 10)),
    )
    return replace(result, answers=answers)


def _answer(source: str, question: Question, using: Numeric | Reference) -> Value:
    try:
        found = answer(question, using)
    except InputError:
        return Value(source, "", "", REFUSED)
    except Exception as error:
        return Value(source, "", "", crash(error))
    return Value(source, str(found.value), str(found.error), "ok" if found.reached else NOT_REACHED)
