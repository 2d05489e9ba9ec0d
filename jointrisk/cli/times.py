"""The options --landmark and --horizon, as they are typed."""

import os
import re
from itertools import takewhile
from typing import Annotated

from typer import Option

from jointrisk.errors import OptionError

Landmark = Annotated[
    list[str],
    Option(metavar="TIME", help="When to predict from, or the column with each patient's own."),
]
Horizons = Annotated[
    list[str], Option(metavar="LENGTHS", help="Lengths of time after the landmark: 1,2,5.")
]


def landmark_of(texts: list[str]) -> float | str:
    """Typer would keep only the last of a repeated option."""
    text, *others = dict.fromkeys(texts)
    if others:
        raise OptionError("landmark", "is given more than once; run the command for each landmark")
    names_column = re.match(r"[^\W\d]", text) and text.lower() not in ("nan", "inf")
    return text if names_column else _number("landmark", text)


def horizons_of(texts: list[str]) -> list[float]:
    return [_number("horizon", text) for listed in texts for text in listed.split(",")]


def refuse_spaced_horizons(arguments: list[str]) -> None:
    """Typer would take the 2 of `--horizon 1 2` for the name of a file."""
    own = list(takewhile(lambda word: word != "--", arguments))
    for at in (at for at, word in enumerate(own) if word == "--horizon"):
        words = list(takewhile(re.compile(r"[0-9.,]+").fullmatch, own[at + 1 :]))
        if len(words) > 1 and not os.path.exists(words[1]):
            listed = ",".join(filter(None, (word.strip(",") for word in words)))
            raise OptionError("horizon", f"takes a list without spaces, as in --horizon {listed}")


def _number(option: str, text: str) -> float:
    try:
        # Python would read 1_5 as 15.
        return float(text.replace("_", "?"))
    except ValueError:
        raise OptionError(option, f"{text!r} is not a number such as 5 or 0.5") from None
