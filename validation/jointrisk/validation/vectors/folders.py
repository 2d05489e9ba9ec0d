"""Folders that appear whole or not at all, and never in the place of anything."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jointrisk.errors import InputError


def holds(folder: Path, files: Mapping[str, str]) -> bool:
    """Whether the folder has these very files already, among any others."""
    paths = {folder / name: text.encode() for name, text in files.items()}
    return all(path.is_file() and path.read_bytes() == data for path, data in paths.items())


def write_folder(folder: Path, files: Mapping[str, str]) -> None:
    """Write into a new folder. An existing one gets the files if none of their names is taken."""
    try:
        existed = folder.is_dir()
        for taken in [folder / name for name in files] if existed else [folder]:
            if os.path.lexists(taken):
                raise InputError(f"{taken}: exists already; choose another folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".tmp", ".jointrisk-", folder if existed else folder.parent) as top:
            (draft := Path(top, "draft")).mkdir()
            for name, text in files.items():
                (draft / name).write_bytes(text.encode())
            for name in files if existed else [""]:
                (draft / name).rename(folder / name)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None


def as_csv(rows: Iterable[Mapping[str, Any]]) -> str:
    """Write the columns in order of first appearance, with an empty cell for None."""
    listed, stream = list(rows), io.StringIO()
    columns = list(dict.fromkeys(name for row in listed for name in row))
    writer = csv.DictWriter(stream, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(listed)
    return stream.getvalue()
