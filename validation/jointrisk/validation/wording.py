"""Counts and long decimals as sentences and tables print them."""

from decimal import Context, Decimal


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def leading_digits(number: str, digits: int = 20) -> str:
    return f"{Context(prec=digits).normalize(Decimal(number)):f}"
