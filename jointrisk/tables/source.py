"""A table, and how to read it."""

import io
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, TypeGuard

import pandas as pd

from jointrisk.errors import OptionError

MARK_NAMES = {".": "point", ",": "comma"}


@dataclass(frozen=True, eq=False)
class TableFile:
    """A path or a data frame, and how to read it. It fits wherever a table does.

    `columns` gives the table's own name for any column, as in {"id": "PATID", "time": "years"}; of
    a list of names, the first that the table has is read. `decimal` is "." or ",", and the other
    mark then separates thousands. `missing` lists the codes for a missing number besides an empty
    cell, NA and ".", such as "ND" or -99. `encoding` is that of a text file.
    """

    source: pd.DataFrame | str | os.PathLike[str]
    _: KW_ONLY
    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    missing: Sequence[str | float] = ()
    encoding: str = "utf-8"
    flag_prefix: str | None = field(default=None, repr=False)
    """Set by the command line, so that a message spells an option as it is typed there."""

    def __post_init__(self) -> None:
        if not isinstance(self.source, pd.DataFrame | str | os.PathLike):
            kind = type(self.source).__name__
            raise OptionError("source", f"is a {kind}; give a data frame or a path")
        if not isinstance(self.columns, Mapping) or not all(
            map(_is_names, [*self.columns, *self.columns.values()])
        ):
            raise OptionError("columns", "should map names to names, as in {'id': 'PATID'}")
        if self.decimal not in (None, *MARK_NAMES):
            raise OptionError("decimal", f"should be '.' or ',', not {self.decimal!r:.60}")
        codes = self.missing if pd.api.types.is_list_like(self.missing) else [self.missing]
        object.__setattr__(self, "missing", tuple(str(code).strip() for code in codes))
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding)
        except (LookupError, TypeError, ValueError):
            raise OptionError(
                "encoding", f"{self.encoding!r:.60} is not an encoding such as cp1252 or utf-16"
            ) from None

    @property
    def settings(self) -> dict[str, Any]:
        """What differs from the defaults, fit for JSON: `TableFile(path, **settings)` is alike."""
        settings = {
            "columns": dict(self.columns),
            "decimal": self.decimal,
            "missing": list(self.missing),
            "encoding": self.encoding if self.encoding != "utf-8" else None,
        }
        return {name: value for name, value in settings.items() if value}

    def own_names(self, name: str) -> Sequence[str]:
        """Return what the table may call a column, the preferred name first."""
        own = self.columns.get(name, name)
        return [own] if isinstance(own, str) else own

    def option(self, name: str, value: str) -> str:
        """Spell a setting for a message. The value of `column` is as in "id=PATID"."""
        if self.flag_prefix is not None:
            typed = MARK_NAMES[value] if name == "decimal" else value
            return f"--{name} {shlex.quote(self.flag_prefix + typed)}"
        if name == "column":
            ours, _, own = value.partition("=")
            return f"TableFile(..., columns={ {ours: own}!r})"
        return f"TableFile(..., {name}={[value] if name == 'missing' else value!r})"


TableSource = pd.DataFrame | str | os.PathLike[str] | TableFile


def is_table(source: object) -> TypeGuard[TableSource]:
    return isinstance(source, pd.DataFrame | str | os.PathLike | TableFile)


def as_table_file(source: TableSource, argument: str) -> TableFile:
    """Return any table as a `TableFile`, whose `source` is the bare path or frame."""
    if not is_table(source):
        raise OptionError(argument, f"is a {type(source).__name__}; give a data frame or a path")
    return source if isinstance(source, TableFile) else TableFile(source)


def _is_names(own: object) -> bool:
    names = own if isinstance(own, list | tuple) else [own]
    return bool(names) and all(isinstance(name, str) and name.strip() for name in names)
