"""The field types and limits that every part of a model description uses."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import groupby, pairwise
from typing import Annotated, Any, TypeVar

from immutabledict import immutabledict
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    WrapSerializer,
    model_validator,
)

from jointrisk.errors import suggestion

MAX_DEGREE = 12
MAX_KNOTS = 200
MAX_RANDOM_EFFECTS = 32
MAX_TERM_COLUMNS = 1000
MAX_TERM_DEGREE = 24

Item = TypeVar("Item")


def as_written(number: float) -> Decimal:
    """Return the number that a float stands for: the shortest decimal that prints it."""
    return Decimal(repr(float(number)))


def plain(value: Any) -> Any:
    """Turn NumPy arrays and scalars into lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(value: Any) -> Any:
    value = plain(value)
    return value if isinstance(value, list | tuple) else [value]


def _whole(value: Any) -> Any:
    value = plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def checked_name(text: str) -> str:
    if not text or text != text.strip() or ":" in text or not text.isprintable():
        raise ValueError(f"{text!r} is not a name: use printable text without ':' or outer spaces")
    return text


def _increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    for left, right in pairwise(values):
        if left >= right:
            raise ValueError(f"must increase, but {left!r} is followed by {right!r}")
    return values


def _sorted(values: tuple[float, ...]) -> tuple[float, ...]:
    _increasing(tuple(value for value, _ in groupby(values)))
    return values


class _BareOrList:
    """Says in the JSON Schema that a list of one may be written as a bare value."""

    @staticmethod
    def __get_pydantic_json_schema__(core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        schema = handler(core)
        return {"anyOf": [schema, schema["items"]]}


Number = Annotated[float, Field(strict=True, allow_inf_nan=False), BeforeValidator(plain)]
Positive = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0), BeforeValidator(plain)]
NonNegative = Annotated[
    float, Field(strict=True, allow_inf_nan=False, ge=0), BeforeValidator(plain)
]
Degree = Annotated[int, Field(strict=True, ge=1, le=MAX_DEGREE), BeforeValidator(_whole)]
DegreeFromZero = Annotated[int, Field(strict=True, ge=0, le=MAX_DEGREE), BeforeValidator(_whole)]
Name = Annotated[str, AfterValidator(checked_name)]
Many = Annotated[tuple[Item, ...], BeforeValidator(_listed), _BareOrList]
Named = Annotated[
    Mapping[str, Item],
    AfterValidator(lambda value: immutabledict(value)),
    WrapSerializer(lambda value, serialize: serialize(dict(value))),
]


def _few_knots(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(values) > MAX_KNOTS:
        raise ValueError(f"has {len(values)} values, and the limit is {MAX_KNOTS}")
    return values


Breaks = Annotated[Many[Number], AfterValidator(_few_knots), AfterValidator(_increasing)]
Knots = Annotated[Many[Number], AfterValidator(_few_knots), AfterValidator(_sorted)]


def require_count(place: str, values: Sequence[object], count: int, reason: str) -> None:
    if len(values) != count:
        raise ValueError(f"{place}: needs {count} ({reason}), but has {len(values)}")


def require_distinct(place: str, names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{place}: {name!r} is used twice")
        seen.add(name)


_OTHER_CONVENTIONS = {
    "shape": (
        ("scale", "lambda"),
        "h0(t) is rate * shape * t^(shape - 1), so the scale of R's dweibull gives "
        "rate = scale^-shape",
    ),
    "sigma": (
        ("sigma2", "sigma_sq", "var", "variance", "tau", "precision"),
        "give 'sigma', a standard deviation: the square root of the variance",
    ),
    "rate": (("log_rate", "lograte"), "give 'rate' itself, not its log"),
    "knots": (("df",), "give the fit's own 'knots' and 'boundary'"),
}
"""For a part with this field, keys whose value would be wrong under the nearest name."""


def _on_key(key: str, fields: Collection[str]) -> str:
    for field, (others, advice) in _OTHER_CONVENTIONS.items():
        if field in fields and key.casefold() in others:
            return advice
    return suggestion(key, fields)


class Part(BaseModel):
    """A frozen piece of a model description that knows all its keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}; {_on_key(str(key), cls.model_fields)}")
        return given
