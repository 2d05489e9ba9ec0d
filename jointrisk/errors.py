"""What jointrisk raises and warns about."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message is one line: the source, the place and the cause."""


class OptionError(InputError):
    """A wrong argument, kept apart from its cause so that the command line can respell it."""

    def __init__(self, option: str, cause: str) -> None:
        super().__init__(option, cause)
        self.option, self.cause = option, cause

    def __str__(self) -> str:
        return f"{self.option}: {self.cause}"


class InputWarning(UserWarning):
    """The input was used, but perhaps not as it was meant."""


class AccuracyWarning(UserWarning):
    """Some rows did not reach the accuracy asked for; their `status` column says why."""


def suggestion(given: str, valid: Iterable[str]) -> str:
    """Return the end of a message about a wrong name: the nearest valid one, or some of them."""
    names = list(valid)
    folded = {name.casefold(): name for name in names}
    if nearest := get_close_matches(given[:200].casefold(), folded, n=1):
        return f"did you mean {folded[nearest[0]]!r}?"
    if not names:
        return "none is defined"
    return f"expected one of {', '.join(map(repr, names[:12]))}{', ...' * (len(names) > 12)}"
