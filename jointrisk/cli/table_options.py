"""The options that say how to read a command's tables: --column, --decimal, --missing, --encoding.

A command adds them with a decorator, which names its tables besides the patients', and a keyword
argument `tables`:

    @table_options("effects")
    def predict(patients: ..., *, effects: ..., tables: TableOptions = AS_SAVED) -> None:
        jointrisk.predict(model, tables.of(patients), effects=tables.of(effects, "effects"))

`of` turns a path into a `TableFile`, and None into None. Give `opened_output` the bare paths.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, cast, overload

from typer import Option

from jointrisk.errors import OptionError, suggestion

if TYPE_CHECKING:
    from jointrisk.tables import TableFile

Command = TypeVar("Command", bound=Callable[..., None])

PATIENTS = "patients"
MARKS: dict[str, Literal[".", ","]] = {"point": ".", "comma": ",", ".": ".", ",": ","}
OPTIONS = {
    "column": ("NAME=OWN", "Your own name for a column: id=PATID. May be repeated."),
    "decimal": ("point|comma", "The decimal mark, where the file leaves it open."),
    "missing": ("CODE", "One more code for a missing number: ND, -99. May be repeated."),
    "encoding": ("NAME", "The file's encoding, if not UTF-8: cp1252."),
}


@dataclass(frozen=True)
class TableOptions:
    typed: Mapping[tuple[str, str], Sequence[str]] = field(default_factory=dict)
    """The values for each table and option."""

    @overload
    def of(self, path: Path, table: str = ...) -> "TableFile": ...
    @overload
    def of(self, path: None, table: str = ...) -> None: ...
    def of(self, path: Path | None, table: str = PATIENTS) -> "TableFile | None":
        """Return the file with the options that were typed for this table."""
        if path is None:
            for option in OPTIONS:
                if (table, option) in self.typed:
                    raise OptionError(option, f"is for the table of {table}, and none is given")
            return None
        from jointrisk.tables import TableFile

        columns: dict[str, str | Sequence[str]] = dict(self._columns(table))
        # The other tables may call the id as the patient table does, or as our output does.
        if table in ("effects", "results") and (own := self._columns(PATIENTS).get("id")):
            columns.setdefault("id", [own, "id"])
        decimal = self._single(table, "decimal")
        if decimal is not None and decimal not in MARKS:
            raise OptionError("decimal", f"should be point or comma, not {decimal!r:.60}")
        return TableFile(
            path,
            columns=columns,
            decimal=MARKS[decimal] if decimal else None,
            missing=self.typed.get((table, "missing"), ()),
            encoding=self._single(table, "encoding") or "utf-8",
            flag_prefix="" if table == PATIENTS else f"{table}:",
        )

    def _single(self, table: str, option: str) -> str | None:
        values = self.typed.get((table, option), ())
        if len(set(values)) > 1:
            raise OptionError(option, f"is given twice for the table of {table}")
        return values[0] if values else None

    def _columns(self, table: str) -> dict[str, str]:
        columns: dict[str, str] = {}
        for text in self.typed.get((table, "column"), ()):
            name, _, own = (part.strip() for part in text.partition("="))
            if not name or not own:
                raise OptionError("column", f"should be like id=PATID, not {text!r:.60}")
            if columns.setdefault(name, own) != own:
                raise OptionError("column", f"{name!r} is named twice")
        return columns


AS_SAVED = TableOptions()


def table_options(*others: str) -> Callable[[Command], Command]:
    """Put the options in the place of a command's argument `tables`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_options(*arguments: Any, **named: Any) -> None:
            typed: dict[tuple[str, str], list[str]] = {}
            for option in OPTIONS:
                for text in named.pop(option, None) or ():
                    table, value = _addressed(option, text, [PATIENTS, *others])
                    typed.setdefault((table, option), []).append(value)
            command(*arguments, **{"tables": TableOptions(typed), **named})

        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.name != "tables"]
        parameters = [*own, *(_parameter(option, others) for option in OPTIONS)]
        # Typer reads the options from these two.
        vars(with_options)["__signature__"] = signature.replace(parameters=parameters)
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return cast(Command, with_options)

    return decorate


def _parameter(option: str, others: Sequence[str]) -> inspect.Parameter:
    metavar, help_ = OPTIONS[option]
    if others and option == "column":
        prefixes = " or ".join(f"{table}:" for table in others)
        help_ += (
            " This and the next three options are for the patient table, unless the value "
            f"starts with {prefixes}"
        )
    annotation = Annotated[list[str] | None, Option(f"--{option}", metavar=metavar, help=help_)]
    return inspect.Parameter(
        option, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _addressed(option: str, text: str, tables: Sequence[str]) -> tuple[str, str]:
    """Split "results:risk=p" into its table and its value. A column's own name may hold a colon."""
    table, colon, value = text.partition(":")
    if not colon or not table.isalpha():
        return PATIENTS, text
    if table not in tables:
        raise OptionError(option, f"unknown table {table!r:.60}; {suggestion(table, tables)}")
    return table, value
