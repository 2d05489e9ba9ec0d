"""Tests of another implementation: the vectors, the scoring of answers, and live testing."""

import os
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

from jointrisk.checks import finite_number
from jointrisk.errors import OptionError
from jointrisk.validation.live.peer import Implementation, Peer, launcher
from jointrisk.validation.vectors.answers import AnswersSource, read_answers
from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.features import FEATURES, checked_features
from jointrisk.validation.vectors.junit import as_junit
from jointrisk.validation.vectors.layout import as_json, as_table, verdict_line
from jointrisk.validation.vectors.questions import Question
from jointrisk.validation.vectors.records import shipped
from jointrisk.validation.vectors.report import Allowance, Check, Report
from jointrisk.validation.vectors.scoring import declared_unsupported, score

__all__ = [
    "FEATURES",
    "Check",
    "Report",
    "as_json",
    "as_junit",
    "as_table",
    "assert_conforms",
    "check_live",
    "questions",
    "score_answers",
]

MAX_TIMEOUT = 86_400


def questions() -> dict[str, Question]:
    """Return each vector's question by its id, as a live implementation would get it."""
    vectors = shipped()
    return {vector.id: deepcopy(vectors.question(vector.question)) for vector in vectors.vectors}


def score_answers(
    answers: AnswersSource,
    *,
    rtol: float = 1e-6,
    atol: float = 0.0,
    unsupported: Iterable[str] = (),
    allow_unsupported: bool = False,
    known_failures: Iterable[str] = (),
    vectors_version: int | None = None,
) -> Report:
    """Score a CSV or JSON file, a data frame with `id` and `answer`, or a mapping between the two.

    An answer is a number, "refused" or "unsupported". Vectors that need a feature in `unsupported`
    are left out, and do not pass. `allow_unsupported` and `known_failures` (ids, each of which must
    fail) decide `Report.acceptable`, and leave the verdict as it is. `vectors_version` leaves out
    the vectors that later versions added.
    """
    criteria, lacking = Criteria.checked(rtol, atol), checked_features("unsupported", unsupported)
    chosen = shipped().as_of(vectors_version)
    replies = read_answers(answers, {vector.id for vector in shipped().vectors})
    for vector in chosen.vectors:
        if reply := declared_unsupported(vector.features, lacking):
            replies[vector.id] = reply
    criteria = criteria.given_the_digits_of(replies.values())
    checks = tuple(score(chosen.vectors, replies, criteria))
    return Report(chosen.version, criteria, _allowance(allow_unsupported, known_failures), checks)


def check_live(
    implementation: Implementation,
    *,
    rtol: float = 1e-6,
    atol: float = 0.0,
    unsupported: Iterable[str] = (),
    allow_unsupported: bool = False,
    known_failures: Iterable[str] = (),
    vectors_version: int | None = None,
    timeout: float = 10.0,
    search: int = 100,
    seed: int = 0,
    save_to: str | os.PathLike[str] = "jointrisk-case",
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    """Put the vectors, the invariance checks and `search` generated cases to an implementation.

    It is a function from a question to a number, that function's name as "file.py:function" or
    "module:function", or the words of a command that speaks JSON lines. It runs in a process of
    its own, with `timeout` seconds for each question. A disagreement that the search finds is
    shrunk and saved in `save_to`. The rest is as in `score_answers`.
    """
    criteria, lacking = Criteria.checked(rtol, atol), checked_features("unsupported", unsupported)
    if not 0 < finite_number("timeout", timeout) <= MAX_TIMEOUT:
        raise OptionError("timeout", f"should be above 0 and at most {MAX_TIMEOUT} seconds")
    for option, value in (("search", search), ("seed", seed)):
        if finite_number(option, value) < 0 or value % 1:
            raise OptionError(option, f"should be a whole number from 0, not {value}")
    peer = Peer(launcher(implementation), float(timeout), lacking)
    # Imported here, so that scoring a file loads neither Hypothesis nor an engine.
    from jointrisk.validation.live.session import run_live

    return run_live(
        peer,
        shipped().as_of(vectors_version),
        criteria,
        _allowance(allow_unsupported, known_failures),
        cases=int(search),
        seed=int(seed),
        save_to=Path(save_to),
        progress=progress,
    )


def assert_conforms(implementation: Implementation, **options: Any) -> Report:
    """Run `check_live`, and raise AssertionError with its report unless that is acceptable."""
    __tracebackhide__ = True
    report = check_live(implementation, **options)
    if not report.acceptable:
        raise AssertionError(f"{verdict_line(report)}\n\n{as_table(report)}")
    return report


def _allowance(unsupported: bool, known_failures: Iterable[str]) -> Allowance:
    ids = [known_failures] if isinstance(known_failures, str) else known_failures
    return Allowance(bool(unsupported), frozenset(ids))
