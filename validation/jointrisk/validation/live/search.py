"""Hypothesis looks for a question on which the implementation disagrees, and shrinks it."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from tempfile import TemporaryDirectory

from hypothesis import Phase, Verbosity, assume, find, settings
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from hypothesis.errors import NoSuchExample, Unsatisfiable

from jointrisk.validation.live.peer import Peer
from jointrisk.validation.live.tame import is_ordinary, tame_questions
from jointrisk.validation.vectors.answering import Answer, Numeric, Reference, answer
from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.features import features_of
from jointrisk.validation.vectors.questions import Question
from jointrisk.validation.vectors.replies import Reply
from jointrisk.validation.vectors.report import Check, Outcome
from jointrisk.validation.vectors.scoring import shown

MOST_SHRINKING_QUESTIONS = 300
SPARE_DIGITS = 3


@dataclass(frozen=True)
class Disagreement:
    question: Question
    reply: Reply
    expected: Answer
    """From the reference."""


class _Enough(BaseException):
    """Ends the search. Hypothesis would take an Exception for one more failure to shrink."""


@dataclass
class _Hunt:
    peer: Peer
    criteria: Criteria
    screen: Numeric
    seen: dict[str, Outcome | None] = field(default_factory=dict)
    """Each question is asked once, so that an erratic peer looks steady to Hypothesis."""
    failures: list[tuple[Question, Reply, Outcome]] = field(default_factory=list)
    shrinking_questions: int = 0

    def fails(self, question: Question) -> bool:
        key = json.dumps(question)
        if key not in self.seen:
            self.seen[key] = self._outcome(question)
        assume(self.seen[key])
        return bool(self.failures) and self.seen[key] == self.failures[0][2]

    def _outcome(self, question: Question) -> Outcome | None:
        """Return None for a question that is not fit to be asked."""
        needs = features_of(question)
        if needs & self.peer.unsupported or not is_ordinary(question):
            return None
        if not (expected := answer(question, self.screen)).reached:
            return None
        self.shrinking_questions += bool(self.failures)
        reply = self.peer.ask(question, needs)
        outcome = _outcome_of(reply, expected, self.criteria)
        failed = Check("", "", outcome).standing == "failed"
        if failed and (not self.failures or outcome == self.failures[0][2]):
            self.failures.append((question, reply, outcome))
        if outcome == "not_asked" or self.shrinking_questions >= MOST_SHRINKING_QUESTIONS:
            raise _Enough
        return outcome


def search(
    peer: Peer, criteria: Criteria, cases: int, seed: int
) -> tuple[Check, Disagreement | None]:
    """The numeric engine screens each case, and the reference confirms the one reported."""
    if (questions := tame_questions(peer.unsupported)) is None:
        return _check("unsupported", "it needs a kind of risk and a kind of baseline"), None
    digits = math.ceil(-math.log10(max(criteria.rtol, criteria.atol))) + SPARE_DIGITS
    hunt = _Hunt(peer, criteria, Numeric(10.0 ** -min(digits, 12)))
    options = settings(
        settings.get_profile("default"),
        max_examples=cases,
        phases=(Phase.generate, Phase.shrink),
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
    )
    peer.renew_patience(restarts=MOST_SHRINKING_QUESTIONS)
    with _hypothesis_files_elsewhere(), suppress(NoSuchExample, Unsatisfiable, _Enough):
        find(questions, hunt.fails, settings=options, random=Random(seed))
    if not hunt.failures:
        return _without_a_failure(Counter(hunt.seen.values()), seed), None
    question, reply, _ = min(reversed(hunt.failures), key=lambda each: len(json.dumps(each[0])))
    return _confirmed(question, reply, answer(question, Reference(min(digits, 30))), criteria)


def _check(outcome: Outcome, detail: str, answer: str | None = None) -> Check:
    return Check("search", "search", outcome, detail, answer)


def _outcome_of(reply: Reply, expected: Answer, criteria: Criteria) -> Outcome:
    if reply.kind != "answered":
        return reply.kind
    truth = expected.value
    return criteria.judge(reply.values[0], truth, expected.error, truth, True).outcome


def _without_a_failure(outcomes: Counter[Outcome | None], seed: int) -> Check:
    detail = f"{outcomes['pass']} generated cases agreed with the numeric engine (seed {seed})"
    if outcomes["undecided"]:
        return _check("undecided", f"{detail}, and {outcomes['undecided']} had too few digits")
    if outcomes["unsupported"]:
        return _check("unsupported", f"{detail}, and {outcomes['unsupported']} were unsupported")
    return _check("pass" if outcomes["pass"] else "undecided", detail)


def _confirmed(
    question: Question, reply: Reply, expected: Answer, criteria: Criteria
) -> tuple[Check, Disagreement | None]:
    if reply.values and not expected.reached:
        return _check("undecided", "the reference could not decide a disagreement"), None
    outcome = _outcome_of(reply, expected, criteria)
    given = shown(reply.values[0]) if reply.values else None
    detail = reply.detail
    if given:
        detail = f"gave {given} for {expected.value} ± {expected.error:e}, by the reference"
    if outcome in ("pass", "undecided"):
        outcome = "undecided"
        detail = f"the numeric engine disagreed, but the reference did not confirm it: {detail}"
    return _check(outcome, detail, given), Disagreement(question, reply, expected)


@contextmanager
def _hypothesis_files_elsewhere() -> Iterator[None]:
    """Even without a database, Hypothesis keeps caches in the working directory."""
    before = storage_directory(intent_to_write=False)
    with TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            # Older versions of Hypothesis return the path itself.
            set_hypothesis_home_dir(str(getattr(before, "path", before)))
