"""The lines that pass between jointrisk and an implementation."""

import json
from collections.abc import Sequence
from typing import Any

from jointrisk.errors import OptionError
from jointrisk.validation.live.child import Fault
from jointrisk.validation.live.serving import NOT_FOUND
from jointrisk.validation.vectors.features import FEATURES, checked_features
from jointrisk.validation.vectors.questions import Question
from jointrisk.validation.vectors.replies import NoNumber, Reply, as_decimal

GREETING = {"protocol": 1}

MOST_QUOTED = 300
_WITHOUT_A_NUMBER: tuple[NoNumber, ...] = ("refused", "unsupported", "error")


def request(number: int, question: Question) -> bytes:
    """The id is a count, and not the vector's, which would tell what answer is expected."""
    return json.dumps({"id": number, **question}, separators=(",", ":")).encode() + b"\n"


def message_in(line: bytes, number: int) -> dict[str, Any]:
    """Parse a reply, with its numbers as text. One to another question is garbage."""
    try:
        text = line.decode("utf-8-sig")
        message = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        problem = "is not a JSON object in UTF-8; print anything else to standard error"
    elif not isinstance(id_ := message.get("id"), str) or id_.removesuffix(".0") != str(number):
        problem = f"does not have the question's id, {number}"
    else:
        return message
    raise Fault("garbage", f"the line {line.decode(errors='replace')!r:.120} {problem}")


def unsupported_in(greeting: dict[str, Any]) -> frozenset[str]:
    if NOT_FOUND in greeting:
        raise OptionError("function", str(greeting[NOT_FOUND])[:MOST_QUOTED])
    supports = greeting.get("supports", list(FEATURES))
    if not isinstance(supports, list | str):
        raise Fault("garbage", "`supports` should be a list of features")
    try:
        return frozenset(FEATURES) - checked_features("supports", supports)
    except OptionError as error:
        raise Fault("garbage", str(error)) from None


def reply_in(message: dict[str, Any], ids: Sequence[str]) -> Reply:
    """Read the reply to a question about these patients, or about none."""
    kinds = [kind for kind in _WITHOUT_A_NUMBER if kind in message]
    if len(kinds) + ("answer" in message) != 1:
        return Reply(
            "garbage", "the reply needs one of `answer`, `refused`, `unsupported`, `error`"
        )
    if kinds:
        return Reply(kinds[0], str(message[kinds[0]])[:MOST_QUOTED])
    answer, count = message["answer"], max(len(ids), 1)
    if isinstance(answer, dict) and answer.keys() == set(ids):
        answer = [answer[id_] for id_ in ids]
    listed = answer if isinstance(answer, list) else [answer]
    numbers = [as_decimal(each) if isinstance(each, str) else None for each in listed]
    values = tuple(number for number in numbers if number is not None)
    if len(values) == len(listed) == count:
        return Reply("answered", values=values)
    wanted = "a number" if count == 1 else f"{count} numbers, one for each patient"
    return Reply("garbage", f"the answer {message['answer']!r:.120} should be {wanted}")
