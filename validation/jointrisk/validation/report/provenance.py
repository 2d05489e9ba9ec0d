"""What a run was made with and of: versions, the platform, and SHA-256 hashes."""

import hashlib
import json
import os
import platform
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from jointrisk.errors import InputError
from jointrisk.model import ModelSource, load_model
from jointrisk.tables import TableFile, TableSource
from jointrisk.validation.report.record import Environment, Input, Role
from jointrisk.validation.vectors.questions import spelt_out
from jointrisk.validation.vectors.records import SHIPPED

_LIBRARIES = (
    *("jointrisk", "numpy", "scipy", "sympy", "mpmath", "python-flint"),
    *("pandas", "pyarrow", "pydantic", "matplotlib", "jinja2"),
)
SEEDS = (
    "No value rests on random draws. The search for a counterexample to a symbolic statement "
    "picks its points with the fixed seeds 0 to 19."
)


def environment() -> Environment:
    python = {platform.python_implementation(): platform.python_version()}
    return Environment(
        platform=platform.platform(),
        versions={name: version(name) for name in _LIBRARIES} | python,
        code_sha256=code_sha256(),
        vectors_sha256=file_sha256(SHIPPED),
        seeds=SEEDS,
    )


def code_sha256() -> str:
    """Hash the lines "<SHA-256>  <path>" of the package's files, as sha256sum prints them."""
    lines = (f"{file_sha256(path)}  {name}\n" for name, path in sorted(set(_package_files())))
    return text_sha256("".join(lines))


def _package_files() -> Iterator[tuple[str, Path]]:
    # In a clone, the package is spread over several folders.
    for folder in (Path(each).resolve() for each in sys.modules["jointrisk"].__path__):
        for path in folder.rglob("*"):
            if path.is_file() and "__pycache__" not in path.relative_to(folder).parts:
                yield path.relative_to(folder).as_posix(), path


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def text_sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def described(role: Role, source: ModelSource | TableSource, folder: Path) -> Input:
    """Hash an input. `folder` is the record's."""
    settings = source.settings if isinstance(source, TableFile) else {}
    bare = source.source if isinstance(source, TableFile) else source
    if isinstance(bare, str | os.PathLike):
        path = Path(bare)
        try:
            if path.exists() and not path.is_file():
                raise InputError(f"{path}: is not a plain file, which a report needs for its hash")
            digest, size = file_sha256(path), path.stat().st_size
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        return Input(role, as_text(bare), as_text(seen_from(folder, path)), digest, size, settings)
    if isinstance(bare, pd.DataFrame):
        text = bare.to_csv(lineterminator="\n", index=any(bare.index.names))
    else:
        text = json.dumps(spelt_out(load_model(bare)))
    return Input(role, None, None, text_sha256(text), len(text.encode(errors="replace")), settings)


def as_text(path: str | os.PathLike[str]) -> str:
    """A file's name may hold bytes that are not text, which JSON cannot."""
    return os.fsencode(path).decode(errors="backslashreplace")


def seen_from(folder: Path, path: Path) -> str:
    whole = path.parent.resolve() / path.name
    # Windows has no relative path from one drive to another.
    same_drive = whole.drive == folder.resolve().drive
    return Path(os.path.relpath(whole, folder.resolve()) if same_drive else whole).as_posix()
