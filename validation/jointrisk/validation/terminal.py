"""Paragraphs and tables for a terminal. Users' text in them is made printable."""

from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from rich.cells import cell_len, set_cell_size

from jointrisk.text import printable

WIDTH = 100


def wrapped(
    text: str, first: str = "", rest: str | None = None, *, whole_words: bool = False
) -> list[str]:
    """Start the first line with `first`, and the others with `rest` or as many spaces."""
    return wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_on_hyphens=False,
        break_long_words=not whole_words,
    )


def columns(rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Align cells on the left, by the room that they take on a screen."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(map(set_cell_size, row, widths)).rstrip()


def sections(parts: Iterable[Iterable[str]]) -> str:
    """Join lots of lines, with an empty line between those that have any."""
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in parts)))
