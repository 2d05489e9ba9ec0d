"""The acceptance criteria, which a protocol file can fix before a run."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from jointrisk.errors import InputError, suggestion
from jointrisk.files import read_text
from jointrisk.validation.vectors.records import shipped

MAX_TEXT_BYTES = 100_000

Share = Annotated[float, Field(ge=0, le=1)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class InstallationCriteria(_Table):
    """What both engines are held to on the test vectors."""

    rtol: Annotated[float, Field(ge=1e-14, le=1e-3)] = 1e-11
    digits: Annotated[int, Field(ge=6, le=30)] = 14
    vectors_version: Annotated[int, Field(ge=1)] | None = None
    leave_out: list[str] = []
    """Features of the vectors."""


class AuditCriteria(_Table):
    """The options of `jointrisk.audit` that bear on its verdict."""

    rtol: Share = 1e-6
    atol: Share = 0.0
    threshold: list[Share] = []
    margin: Share = 0.01
    se_factor: Annotated[float, Field(ge=1, le=100)] = 2.5
    partial: bool = False
    confirm: Annotated[int, Field(ge=1, le=1_000_000)] = 5
    sample_size: Annotated[int, Field(ge=0)] | None = None


class Protocol(_Table):
    format: Literal[1]
    title: str = ""
    installation: InstallationCriteria = InstallationCriteria()
    audit: AuditCriteria = AuditCriteria()

    def pinned(self, source: str) -> Self:
        """Name the version of the vectors, so that a later release repeats the same ones."""
        vectors, asked = shipped(), self.installation
        if (asked.vectors_version or 0) > vectors.version:
            raise InputError(
                f"{source}: installation.vectors_version: is {asked.vectors_version}, but this "
                f"release has the vectors up to version {vectors.version}"
            )
        for name in asked.leave_out:
            if name not in vectors.features:
                raise InputError(
                    f"{source}: installation.leave_out: unknown feature {name!r:.60}; "
                    f"{suggestion(name, vectors.features)}"
                )
        version = {"vectors_version": asked.vectors_version or vectors.version}
        return self.model_copy(update={"installation": asked.model_copy(update=version)})


def load_protocol(path: Path | None) -> Protocol:
    """Without a file, the criteria are the defaults."""
    if path is None:
        return Protocol(format=1).pinned("protocol")
    try:
        return Protocol.model_validate(tomllib.loads(read_text(path, MAX_TEXT_BYTES))).pinned(
            str(path)
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: cannot be read as TOML: {error}") from None
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error, Protocol)}") from None


def first_problem(error: ValidationError, root: type[BaseModel]) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        table: Any = root
        for step in first["loc"][:-1]:
            table = table.model_fields[step].annotation
        return f"{place}: unknown key; {suggestion(str(first['loc'][-1]), table.model_fields)}"
    if first["type"] == "missing":
        return f"{place}: is missing"
    return f"{place}: {first['msg'].removeprefix('Input ')}, not {first['input']!r:.60}"
