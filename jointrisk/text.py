"""Users' text, made harmless for terminals and spreadsheets."""

import re

# Quotes that were there already count, so that every text has its own guarded form.
_FORMULA = re.compile(r"'*[=+\-@\t\r＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would act on or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def guard_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguard_formula(cell: str) -> str:
    """Undo `guard_formula`."""
    return cell[1:] if guard_formula(cell[1:]) == cell and cell else cell
