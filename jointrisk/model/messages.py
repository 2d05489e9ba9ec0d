"""What to tell the author of a model that cannot be read: the key, and what to change."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from jointrisk.errors import suggestion
from jointrisk.model.stray_keys import on_misplaced

_FROM_R = "from R, use jsonlite's auto_unbox = TRUE and digits = NA"
_AROUND = 30
_MOST_ERRORS = 5
_NUMBER_STYLE = "write one number, such as 0.5 or 1.5e-3"
_SYNTAX = {
    # Each pattern is matched in the line, with ‸ where the parser stopped.
    r"\{[^}]*‸\s*$": "in TOML, keep { } on one line, or give the table a [header]",
    r",\s*‸[}\]]|‸,\s*[}\]]": "remove the last comma",
    r"\w‸:\w": 'put a term with ":" in quotes',
    r"‸-?\.\d|= *-?\d+‸[.,]|\d‸[A-Za-z(]|\d +‸\(": _NUMBER_STYLE,
    r"\d +‸[-\d]": "separate numbers with commas, and write a matrix as [[1, 0], [0, 1]]",
    r"‸(c|exp|log|sqrt)\(": "nothing is computed; write a number, or a list in [ ]",
    r"[=:\[,{]\s*‸['A-Za-z]": "text needs double quotes",
}


def on_syntax(error: ValueError, text: str) -> str:
    """Quote the place, since a parser gives only its line and column."""
    cause = f"{error!s:.200}"
    if not (at := re.search(r"line (\d+),? column (\d+)\)?( \(char \d+\))?$", cause)):
        return cause
    line, column = text.split("\n")[int(at[1]) - 1].rstrip("\r"), int(at[2]) - 1
    before, after = line[:column], line[column:][:_AROUND]
    if not (near := (before[-_AROUND:] + after).strip()):
        return cause
    cause += f", near {near!r:.100}"
    if cause.startswith(("Duplicate", "Cannot")):
        return cause
    if after and not after[0].isascii():
        name = unicodedata.name(after[0], "character").lower()
        return f"{cause}; retype the {name} {after[0]!r} in plain ASCII"
    marked = f"{before[-200:]}‸{after}"
    advice = (advice for pattern, advice in _SYNTAX.items() if re.search(pattern, marked))
    return "; ".join([cause, *advice][:2])


def on_description(error: ValidationError, description: Any) -> str:
    """A key in the wrong table causes several errors, and explains them all."""
    messages = [_message(each, description) for each in error.errors()[:_MOST_ERRORS]]
    misplaced = (on_misplaced(message, description) for message in messages)
    return next(filter(None, misplaced), messages[0])


def _message(error: Mapping[str, Any], description: Any) -> str:
    place, cause = _place(error["loc"], description), _cause(error)
    # A check that spans several keys starts its message with the key at fault.
    joint = "." if re.match(r"[a-z_]+(\[\d+\])?: ", cause) else ": "
    return " ".join((f"{place}{joint}{cause}" if place else cause).splitlines())


def _place(location: tuple[int | str, ...], node: Any) -> str:
    """Spell out a location as the user wrote it, without pydantic's own steps."""
    place = ""
    for position, step in enumerate(location):
        if isinstance(step, int):
            if isinstance(node, list | tuple):
                place, node = f"{place}[{step}]", node[step]
        elif isinstance(node, Mapping) and step in node:
            place, node = f"{place}.{step}", node[step]
        elif position == len(location) - 1 and isinstance(node, Mapping):
            place += "" if node.get("type") == step else f".{step}"
    return place.removeprefix(".")


def _cause(error: Mapping[str, Any]) -> str:
    context = error.get("ctx", {})
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "missing":
            return "is missing"
        case "union_tag_not_found":
            return "type: is missing"
        case "union_tag_invalid":
            valid = re.findall(r"'(\w+)'", context["expected_tags"])
            return f"type: unknown type {context['tag']!r}; {suggestion(context['tag'], valid)}"
        case "model_type" | "model_attributes_type" | "dict_type":
            expected = "should be a table of keys and values"
        case _:
            expected = error["msg"].removeprefix("Input ")
    cause = f"{expected}, not {error['input']!r:.60}"
    return f"{cause}; {advice}" if (advice := _instead(error["input"], expected)) else cause


def _instead(given: Any, expected: str) -> str:
    """Advise on the shapes that R, MATLAB and spreadsheets give to what was meant."""
    table = "a table" in expected
    match given:
        case None | [] | {} if not given:
            return "if there is none, leave the key out"
        case str() if re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", given) and not table:
            return "remove the quotes"
        case [int() | float(), *_] if table:
            return "name each value; from R, use as.list() on a named vector"
        case [_]:
            return f"remove the brackets; {_FROM_R}"
        case _:
            return ""
