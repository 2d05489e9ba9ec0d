"""Output files that appear whole or not at all, and never in the place of an input."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from jointrisk.errors import InputError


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
        # A pipe or a device is written to, never replaced.
        in_place = path.exists() and not path.is_file()
        with path.open("w", encoding="utf-8") if in_place else _draft_of(path) as stream:
            yield stream
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextmanager
def _draft_of(path: Path) -> Iterator[TextIO]:
    target = Path(os.path.realpath(path))
    with TemporaryDirectory(prefix=".jointrisk-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("w", encoding="utf-8", newline="") as stream:
            yield stream
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
