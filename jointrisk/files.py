"""Reading a text file, and writing files that appear whole and never in an input's place."""

import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from jointrisk.errors import InputError


def read_text(path: Path, most_bytes: int | None = None) -> str:
    """Return the text of a UTF-8 file, without any byte-order mark."""
    if "\0" in str(path):
        raise InputError(f"{str(path)!r}: is not the name of a file")
    try:
        with path.open("rb") as file:
            # A pipe does not know its size, so the limit is on what is read.
            content = file.read(-1 if most_bytes is None else most_bytes + 1)
        if most_bytes is not None and len(content) > most_bytes:
            raise InputError(f"{path}: is larger than the limit of {most_bytes:,} bytes")
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text; save it as UTF-8") from None


@contextmanager
def opened_output(path: Path | None, inputs: Iterable[Path | None] = ()) -> Iterator[TextIO]:
    """Yield a stream to the file or, without one, standard output.

    Enter it before a long computation, so that a path that cannot be written fails at once.
    """
    if path is None:
        yield sys.stdout
        return
    try:
        if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path}: is an input; write the output to another file")
        if path.is_file() and not os.access(path, os.W_OK):
            raise InputError(f"{path}: is read-only; write the output to another file")
        # A pipe or a device is written to, never replaced.
        in_place = path.exists() and (not path.is_file() or _is_open_stream(path))
        with path.open("a", encoding="utf-8") if in_place else _draft_of(path) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _is_open_stream(path: Path) -> bool:
    """These may lead to a file that the shell is appending to."""
    return str(path) in ("/dev/stdout", "/dev/stderr") or str(path.parent) == "/dev/fd"


@contextmanager
def _draft_of(path: Path) -> Iterator[TextIO]:
    target = Path(os.path.realpath(path))
    with TemporaryDirectory(prefix=".jointrisk-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("w", encoding="utf-8", newline="") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
