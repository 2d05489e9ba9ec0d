"""The columns that a reader wants, and where a header has them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from jointrisk.errors import InputError, suggestion
from jointrisk.tables.absent import advice_on, folded, is_made_of, uncomputed
from jointrisk.tables.kinds import Kind, swap_advice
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
    kind: Kind | None = None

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

        any_case: dict[str, list[int]] = {}
        for cell, places in spelt.items():
            if cell not in taken:
                any_case.setdefault(folded(cell), []).extend(places)

        def find(own: str) -> list[int]:
            return spelt.get(own) or sorted(any_case.get(folded(own), []))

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
                raise InputError(f"{place}: {self._absent(name, header, file)}")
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
            if variables := [own for own in file.own_names(name) if is_made_of(name, own)]:
                given = file.option("column", f"{name}={variables[0]}")
                raise InputError(f"{place}: {given}: {uncomputed(name, variables[0])}")

    def _absent(self, name: str, header: Sequence[str], file: TableFile) -> str:
        used = {at for places in self.matches(header, file).values() for at in places}
        free = [cell for at, cell in enumerate(header) if at not in used]
        advice = advice_on(name, header, free, file, is_number=self.is_number(name))
        shown = ", ".join(f"{cell!r:.40}" for cell in header[:12]) + ", ..." * (len(header) > 12)
        owns = " or ".join(map(repr, file.own_names(name)))
        if swap := swap_advice(header, self.kind):
            advice = f"{swap}; or, {advice}"
        return f"no column {owns} among {shown or 'none'}; {advice}"

    def _is_more(self, name: str) -> bool:
        return bool(self.more_numbers and re.fullmatch(self.more_numbers, name))
