"""The columns that a reader wants, and where a header has them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from unicodedata import normalize

from jointrisk.errors import InputError, suggestion
from jointrisk.tables.source import TableFile

MAX_ROWS = 100_000_000


@dataclass(frozen=True)
class Layout:
    """The columns to read. All others are ignored."""

    labels: Sequence[str]
    numbers: Sequence[str] = ()
    optional: Sequence[str] = ()
    """Those of the labels and numbers that may be absent."""
    more_numbers: str | None = None
    """A regular expression: each further column whose whole name fits is read as numbers too."""
    unread: Sequence[str] = ()
    """Columns that are not needed this time, though the user may have named them."""

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.labels, *self.numbers]))

    def is_number(self, name: str) -> bool:
        return name not in self.labels or name in self.numbers

    def matches(self, header: Sequence[str], file: TableFile) -> dict[str, list[int]]:
        """Find each name's positions: as it is spelt or, failing that, in any case."""
        spelt: dict[str, list[int]] = {}
        for at, cell in enumerate(header):
            spelt.setdefault(cell, []).append(at)
        names = [*self.names, *filter(self._is_more, file.columns)]
        wanted = {name: file.own_names(name) for name in names}
        taken = {own for owns in wanted.values() for own in owns}

        folded: dict[str, list[int]] = {}
        for cell, places in spelt.items():
            if cell not in taken:
                folded.setdefault(_folded(cell), []).extend(places)

        def find(own: str) -> list[int]:
            return spelt.get(own) or sorted(folded.get(_folded(own), []))

        found = {name: next(filter(None, map(find, owns)), []) for name, owns in wanted.items()}
        if self.more_numbers:
            used = {at for places in found.values() for at in places}
            for cell, places in spelt.items():
                if self._is_more(cell) and places[0] not in used:
                    found.setdefault(cell, places)
        return found

    def positions(self, header: Sequence[str], file: TableFile, place: str) -> dict[str, int]:
        plain = not file.columns and not self.more_numbers
        if plain and len(exact := {cell: at for at, cell in enumerate(header)}) == len(header):
            with suppress(KeyError):
                return {name: exact[name] for name in self.names}
        matches = self.matches(header, file)
        readers: dict[int, str] = {}
        for name, found in matches.items():
            if len(found) > 1:
                raise InputError(
                    f"{place}: column {file.own_names(name)[0]!r} is repeated, as columns "
                    f"{found[0] + 1} and {found[1] + 1}; keep one"
                )
            if not found and (name not in self.optional or name in file.columns):
                used = {at for places in matches.values() for at in places}
                free = [cell for at, cell in enumerate(header) if at not in used]
                raise InputError(f"{place}: {self._absent(name, header, free, file)}")
            if found and (other := readers.setdefault(found[0], name)) != name:
                raise InputError(
                    f"{place}: column {header[found[0]]!r} would be read as both {other!r} and "
                    f"{name!r}; give each a column of its own"
                )
        return {name: at for at, name in readers.items()}

    def check_renamed(self, file: TableFile, place: str) -> None:
        """A misspelt name would leave the column of the right name to be read in its place."""
        for name in file.columns:
            valid = list(dict.fromkeys([*self.names, *self.unread]))
            if name not in valid and not self._is_more(name):
                given = file.option("column", f"{name}={file.own_names(name)[0]}")
                raise InputError(
                    f"{place}: {given}: {name!r} is not a column that is read from this table; "
                    f"{suggestion(str(name), valid)}"
                )
            if variables := [own for own in file.own_names(name) if _is_made_of(name, own)]:
                given = file.option("column", f"{name}={variables[0]}")
                raise InputError(f"{place}: {given}: {_uncomputed(name, variables[0])}")

    def _absent(
        self, name: str, header: Sequence[str], free: Sequence[str], file: TableFile
    ) -> str:
        shown = ", ".join(f"{cell!r:.40}" for cell in header[:12]) + ", ..." * (len(header) > 12)
        owns = file.own_names(name)
        lack = f"no column {' or '.join(map(repr, owns))} among {shown or 'none'}"
        # A number column of a similar name, as bili is to log_bili, is often another quantity.
        nearest = [cell for cell in free if _letters(cell) == _letters(owns[0])]
        variables = [cell for cell in header if _is_made_of(name, cell)]
        if variables and not nearest:
            return f"{lack}; {_uncomputed(name, variables[0])}"
        if not self.is_number(name) or name in file.columns:
            nearest += get_close_matches(owns[0], [cell[:100] for cell in free], n=1)
        option = file.option("column", f"{name}={[*nearest, 'NAME'][0]}")
        return f"{lack}; if it has another name, say so with {option}"

    def _is_more(self, name: str) -> bool:
        return bool(self.more_numbers and re.fullmatch(self.more_numbers, name))


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _letters(name: str) -> str:
    """What is left of a name by programs that replace punctuation, as R's read.csv does."""
    return re.sub(r"[\W_]", "", _folded(name))


def _is_made_of(name: str, column: str) -> bool:
    """Whether the name is an expression of R, such as log(bili), with this column in it."""
    arguments = re.fullmatch(r"[\w.]+\((.*)", _folded(name))
    return bool(arguments and _folded(column) in re.findall(r"[^\W\d][\w.]*", arguments[1]))


def _uncomputed(name: str, variable: str) -> str:
    return (
        f"{name!r} is computed from {variable!r}, and a table is read as it stands; add a column "
        "with the computed values, or have `jointrisk import --data` write the table"
    )
