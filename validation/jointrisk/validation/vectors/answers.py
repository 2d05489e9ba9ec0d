"""A file of another implementation's answers to the vectors."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from jointrisk.errors import InputError, suggestion
from jointrisk.files import read_text
from jointrisk.tables import Layout, TableSource, read_table
from jointrisk.tables.cells import spelt
from jointrisk.tables.numerals import MISSING
from jointrisk.validation.vectors.replies import Reply, as_decimal

AnswersSource = TableSource | Mapping[str, object]

Entry = tuple[str, str, str]
"""The place, the id and the answer."""

_WORDS = {"refused": Reply("refused"), "unsupported": Reply("unsupported")}


def read_answers(source: AnswersSource, ids: Collection[str]) -> dict[str, Reply]:
    """Read `id` and `answer` from a table, a JSON file or a mapping. A gap is left out."""
    replies, places = {}, dict[str, str]()
    for place, id_, text in _entries(source):
        if id_ not in ids:
            raise InputError(
                f"{place}: no vector has the id {id_!r:.60}; {suggestion(id_[:60], sorted(ids))}"
            )
        if id_ in places:
            raise InputError(f"{place}: {id_!r} is answered twice; keep one answer")
        places[id_] = place
        if (number := as_decimal(text)) is not None:
            replies[id_] = Reply("answered", values=(number,))
        elif text.casefold() in _WORDS:
            replies[id_] = _WORDS[text.casefold()]
        elif text not in MISSING:
            raise InputError(
                f"{place}: {id_}: {text!r:.60} is not a number such as -0.25 or 1.5e-9, "
                "`refused` or `unsupported`"
            )
    return replies


def _entries(source: AnswersSource) -> Iterator[Entry]:
    if isinstance(source, Mapping):
        return (("answers", str(id_), _text(answer)) for id_, answer in source.items())
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json":
        return _from_json(Path(source))
    table = read_table(source, Layout(["id"], ["answer"]), "answers")
    cells = enumerate(zip(table.columns["id"], table.columns["answer"], strict=True))
    return ((f"{table.source}: {table.place(row)}", spelt(i), spelt(a)) for row, (i, a) in cells)


def _text(answer: object) -> str:
    return "" if answer is None else str(answer).strip()


class _Members(list[tuple[str, Any]]):
    """A JSON object, with any repeated keys."""


def _from_json(path: Path) -> Iterator[Entry]:
    match parsed := _parsed(path):
        case _Members():
            yield from ((str(path), id_.strip(), _text(answer)) for id_, answer in parsed)
        case list():
            for index, row in enumerate(parsed):
                place = f"{path}: item {index + 1}"
                keys = [key for key, _ in row] if isinstance(row, _Members) else []
                if keys.count("id") != 1 or keys.count("answer") > 1:
                    raise InputError(f"{place}: should be an object with one `id` and one `answer`")
                yield place, _text(dict(row)["id"]), _text(dict(row).get("answer"))
        case _:
            raise InputError(f"{path}: should be an object that maps each id to its answer")


def _parsed(path: Path) -> object:
    """Numbers stay text, so that their digits can be counted."""
    try:
        text = read_text(path)
        return json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_Members)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: cannot be read as JSON: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply to hold answers") from None
