"""Whatever the other side does is an outcome."""

import os
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from jointrisk import InputError
from jointrisk.testing import as_junit, as_table, assert_conforms, check_live
from jointrisk.validation.live import child, peer
from tests.live.support import PATIENT, QUESTION, answer, failures, peer_of, supporting

GREETS = """read line; echo '{"id": 0}'; read line; """


def reply_of(implementation):
    with peer_of(implementation) as other:
        return other.ask(QUESTION)


def raises(error):
    def function(question):
        raise error

    return function


@pytest.mark.parametrize(
    "value", [0.25, np.float32(0.25), np.array([0.25]), Decimal("0.25"), "2.5e-1", {"1": 0.25}]
)
def test_a_function_may_answer_with_any_kind_of_number_and_print(value):
    def function(question):
        print("noise")
        os.write(1, b"more noise\n")
        return value

    assert reply_of(function).values == (Decimal("0.25"),)


@pytest.mark.parametrize(
    ("function", "kind", "detail"),
    [
        (raises(ValueError("no")), "refused", "ValueError: no (test_faults.py"),
        (raises(NotImplementedError("later")), "unsupported", "later"),
        (raises(KeyError("lag")), "error", "KeyError: 'lag'"),
        (lambda _: os._exit(7), "crash", "exited with status 7"),
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), "crash", "was killed"),
        *((lambda _, v=v: v, "garbage", "a number") for v in (None, True, "x", [1, 2], {"2": 1})),
    ],
)
def test_what_a_function_does_instead_of_answering(function, kind, detail):
    reply = reply_of(function)
    assert reply.kind == kind
    assert detail in reply.detail


@pytest.mark.parametrize(
    ("script", "kind", "detail"),
    [
        ("""printf '\\n{"id": 1, "answer": [0.5]}\\r\\n'""", "answered", ""),
        ("""echo '{"id": 1, "refused": "why"}'""", "refused", "why"),
        ("""echo '[1] 0.5'""", "garbage", "is not a JSON object"),
        ("""printf '\\377\\n'""", "garbage", "is not a JSON object"),
        ("""echo '{"id": 2, "answer": 0.5}'""", "garbage", "the question's id"),
        ("""echo '{"id": 1, "answer": 0.5, "error": ""}'""", "garbage", "one of"),
        ("echo last words >&2; exit 3", "crash", "last words"),
        ("yes | tr -d '\\n'", "flood", "without end"),
        ("yes >&2", "flood", "without end"),
    ],
)
def test_what_a_command_writes(monkeypatch, script, kind, detail):
    monkeypatch.setattr(child, "MAX_CHATTER_BYTES", 100_000)
    reply = reply_of(["sh", "-c", GREETS + script])
    assert reply.kind == kind
    assert detail in reply.detail


@pytest.mark.parametrize(
    ("script", "outcome"),
    [("exit 1", "crash"), ("""read line; echo '{"id": 0, "supports": ["rsk"]}'""", "garbage")],
)
def test_a_program_that_does_not_start_fails(script, outcome):
    assert failures(check_live(["sh", "-c", script], timeout=PATIENT)) == {"start": outcome}


def test_after_a_crash_the_other_questions_are_still_asked():
    @supporting()
    def crashes_at_horizon_0(question):
        return answer(question) if question["horizon"] else os._exit(1)

    report = check_live(crashes_at_horizon_0, search=0, timeout=PATIENT, allow_unsupported=True)
    assert failures(report) == {"value.risk.8": "crash"}
    assert report.counts["undecided"] == 0


def test_hangs_are_reported_and_then_no_longer_waited_for(monkeypatch):
    monkeypatch.setattr(peer, "STARTING_FACTOR", PATIENT / 0.05)
    report = check_live(supporting()(lambda _: time.sleep(3600)), search=0, timeout=0.05)
    assert list(failures(report).values()) == ["hang"] * peer.MOST_HANGS
    assert report.counts["passed"] == 0 < report.counts["undecided"]


def test_no_process_is_left_behind():
    reading, writing = os.pipe()
    script = ["sh", "-c", "sleep 60; echo still here"]
    reply = reply_of(lambda _: subprocess.Popen(script, stdout=writing).pid)
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert (reply.kind, pipe.read()) == ("answered", b"")


def test_its_text_stays_text_in_the_terminal_and_in_xml():
    nasty = "\x1b[2J\x00\ud800</failure>]]>&"
    report = check_live(supporting()(raises(RuntimeError(nasty))), search=0, timeout=PATIENT)
    spelt_out = r"\x1b[2J\x00\ud800</failure>]]>&"
    assert spelt_out in as_table(report)
    assert spelt_out in ElementTree.fromstring(as_junit(report).encode()).find(".//failure").text


def test_the_assertion_fails_with_the_report():
    with pytest.raises(AssertionError, match=r"(?s)^verdict: fail.*first wrong layer: risk"):
        assert_conforms(supporting()(lambda _: 0.123), search=0, timeout=PATIENT)


def test_the_assertion_does_not_take_unsupported_for_a_pass():
    with pytest.raises(AssertionError, match="verdict: inconclusive"):
        assert_conforms(
            raises(NotImplementedError()), search=0, allow_unsupported=True, timeout=PATIENT
        )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give one implementation"),
        ("--function a:b -- true", "give one implementation"),
        ("--function mine.py", "should be FILE.py:FUNCTION"),
        ("--function absent.py:f", "no such file"),
        ("--function mine.py:g", "has no function 'g'"),
        ("--function absent.inner:f", "no module is named"),
        ("-- ./absent", "cannot be run"),
        ("--search -1 -- true", "--search"),
    ],
)
def test_bad_usage_gets_one_line(command, arguments, cause):
    Path("mine.py").write_text("def f(question): return 0")
    outcome = command(f"live --timeout {PATIENT} {arguments}")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err


@pytest.mark.parametrize("timeout", [0, -1, float("inf"), "1"])
def test_a_timeout_is_a_positive_number(timeout):
    with pytest.raises(InputError, match="timeout"):
        check_live(answer, timeout=timeout)
