"""Patients' ids: any text, though some is a sign of damage."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from jointrisk.tables.labels import as_seen
from jointrisk.tables.numerals import as_number, as_whole_number

SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median):?", re.IGNORECASE)
"""The label of a row that sums up the others."""
_ROUNDED = re.compile(r"\d([.,]\d{1,9}E\+?|[.,]\d{14}e\+)[1-9]\d")
"""How Excel and SAS, and R, print a whole number whose digits they have not all kept."""


def fault_in_ids(ids: Sequence[str]) -> tuple[str, str] | None:
    """Return an id that is not one whole patient, and why."""
    if "." in ids:
        return ".", "{} is how SAS and Stata write a missing id; every row needs a value here"
    if len(ids) > 1 and SUMMARY.fullmatch(ids[-1]):
        return ids[-1], "{} looks like a summary of the rows above; remove it, or rename it"
    # Searching all ids at once spares nearly every table the loops.
    joined = "".join(ids)
    if "\n" in joined or "\r" in joined:
        broken = next(id_ for id_ in ids if "\n" in id_ or "\r" in id_)
        return broken, "{} holds a line break; look for a stray quote"
    may_be_rounded = ("E" in joined or "e+" in joined) and ("." in joined or "," in joined)
    if may_be_rounded and (rounded := next(filter(_ROUNDED.fullmatch, ids), None)):
        return rounded, "{} has lost digits, which may join patients; save the ids as text"
    if as_seen(joined) != joined:
        first_seen: dict[str, str] = {}
        for id_ in ids:
            if (twin := first_seen.setdefault(as_seen(id_), id_)) != id_:
                return id_, f"{id_!a:.60} and {twin!a:.60} look the same; spell each id one way"
    return None


def doubt_about_ids(ids: Sequence[str]) -> str | None:
    """Any text is an id, but some is more likely an accident of editing or joining files."""
    last, joined = ids[-1], "".join(ids)
    if len(ids) > 1 and 1 < last.count(" ") == joined.count(" "):
        return f"{last!r:.60} is read as a patient; if it is a note below the table, remove it"
    if len(ids) > 1 and "NA" in ids and joined.replace("NA", "", 1).isdecimal():
        return "'NA' is read as a patient; if R wrote it for a missing id, mend or remove its rows"
    if ".0" in joined or "e+" in joined:
        distinct = set(ids)
        for id_ in ids:
            if (twin := as_whole_number(id_)) != id_ and twin in distinct:
                return f"the ids {twin!r} and {id_!r} are read as two patients"
    return None


def respelt(ids: Sequence[str], known: Collection[str]) -> list[str]:
    """Spell ids as another table does, where one has 100000 and the other 1e+05 or 100000.0.

    An id is left as it is if either table has its number in two spellings.
    """
    ours, theirs = Counter(map(as_whole_number, ids)), Counter(map(as_whole_number, known))
    spelling = {
        whole: id_ for id_ in known if ours[whole := as_whole_number(id_)] == theirs[whole] == 1
    }
    return [spelling.get(as_whole_number(id_), id_) for id_ in ids]


def nearest_id(id_: str, known: Iterable[str]) -> str:
    """Return the end of a message about an id that another table lacks."""
    number = as_number(id_)
    for other in known:
        if other.casefold() == id_.casefold() or as_number(other) == number:
            return (
                f"; it has {other!r:.60}, but ids are text and must match as typed, so have R or "
                "the spreadsheet read the column as text"
            )
    return ""
