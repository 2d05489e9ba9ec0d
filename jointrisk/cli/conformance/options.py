"""The options that `score` and `live` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from jointrisk.files import read_text

Rtol = Annotated[float, Option(help="The relative tolerance.")]
Atol = Annotated[float, Option(help="An absolute tolerance, added to it.")]
Unsupported = Annotated[
    list[str] | None,
    Option(metavar="FEATURES", help="Leave out what needs these features. It does not pass."),
]
AllowUnsupported = Annotated[
    bool, Option("--allow-unsupported", help="Exit with 0 although some checks are unsupported.")
]
KnownFailures = Annotated[
    Path | None, Option(metavar="FILE", help="Ids, one a line. Exit with 0 if exactly these fail.")
]
VectorsVersion = Annotated[
    int | None, Option(metavar="N", help="Leave out the vectors that later versions added.")
]
Format = Annotated[Literal["table", "json"], Option("--format", help="JSON lists every check.")]
JUnit = Annotated[Path | None, Option(metavar="FILE", help="Also write JUnit XML here.")]


def features_in(lists: Iterable[str] | None) -> list[str]:
    return [name for listed in lists or () for name in listed.replace(",", " ").split()]


def ids_in(path: Path | None) -> list[str]:
    lines = read_text(path).splitlines() if path else []
    return [id_ for line in lines if (id_ := line.partition("#")[0].strip())]
