"""Implementations to test: the Python example, changed in one way or another."""

from contextlib import closing

from examples.python.linear_model import answer
from jointrisk.testing import questions
from jointrisk.validation.live.peer import Peer, launcher

PATIENT = 120.0
"""Seconds: a timeout that a loaded machine does not reach."""

QUESTION = questions()["value.risk.1"]
RISKS_ONLY = ["risk", "baseline_weibull", "association_value"]


def supporting(*features):
    def declare(function):
        function.supports = [*RISKS_ONLY, *features]
        return function

    return declare


def peer_of(implementation, timeout=PATIENT):
    return closing(Peer(launcher(implementation), timeout))


def with_rows(question, rows):
    return answer(question | {"patients": rows})


def failures(report):
    return {check.id: check.outcome for check in report.failures}
