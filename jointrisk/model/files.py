"""Model descriptions from TOML, JSON or Python, and their JSON Schema."""

import json
import os
import re
import tomllib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from jointrisk.errors import InputError, InputWarning, OptionError
from jointrisk.files import read_text
from jointrisk.model.consistency import repeated_associations
from jointrisk.model.fields import require_distinct
from jointrisk.model.joint import Model
from jointrisk.model.limits import MAX_NESTING
from jointrisk.model.messages import on_description, on_syntax
from jointrisk.model.stray_keys import lost_in_metadata

MAX_FILE_BYTES = 2_000_000
_KEY = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.){0,1000}+"|'[^'\n]{0,1000}+')"""
_DOTTED_KEYS = rf"(?:\.[ \t]*+{_KEY}[ \t]*+)++"
_INSTEAD = {
    ".rds": "`jointrisk import` makes one from a fit in R",
    **dict.fromkeys(
        [".csv", ".tsv", ".parquet"],
        "the model and a table seem swapped: the model comes first, before the tables",
    ),
}

ModelSource = Model | Mapping[str, Any] | str | os.PathLike[str]


def load_model(source: ModelSource) -> Model:
    """Return the checked model in a .toml or .json file, or in a mapping of the same structure."""
    if isinstance(source, Model):
        return source
    if isinstance(source, Mapping):
        return _checked("model", dict(source))
    if not isinstance(source, str | os.PathLike):
        advice = "give a path or a mapping, before any table"
        raise OptionError("model", f"is a {type(source).__name__}; {advice}")
    name, path = os.fspath(source), Path(source)
    description = _parsed(path)
    model = _checked(name, description)
    if path.suffix.lower() != ".toml":
        return model
    # These are slips of typing. In a program's JSON the same things are meant.
    if lost := lost_in_metadata(model, description):
        raise InputError(f"{name}: {lost}")
    for repeat in repeated_associations(model):
        warnings.warn(f"{name}: {repeat}", InputWarning, stacklevel=2)
    return model


def model_schema() -> dict[str, Any]:
    """Return the JSON Schema of a model file. `load_model` also checks how the parts fit."""
    schema = Model.model_json_schema()
    for part in schema["$defs"].values():
        # In Python the class implies the type; a file has to name it.
        if "const" in part["properties"].get("type", {}):
            del part["properties"]["type"]["default"]
            part["required"] = ["type", *part.get("required", [])]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require_distinct("key", [key for key, _ in pairs])
    return dict(pairs)


def _parsed(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix not in (".toml", ".json"):
        advice = f"; {_INSTEAD[suffix]}" if suffix in _INSTEAD else ""
        raise InputError(f"{path}: the name of a model file ends in .toml or .json{advice}")
    text = read_text(path, MAX_FILE_BYTES)
    try:
        if suffix == ".toml":
            return _from_toml(text)
        return json.loads(text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply to be a model") from None
    except ValueError as error:
        cause = on_syntax(error, text)
        raise InputError(f"{path}: cannot be read as {suffix[1:].upper()}: {cause}") from None


def _from_toml(text: str) -> Any:
    # tomllib's time and memory grow with the square of the number of dots in a key.
    if any(run.count(".") > 2 * MAX_NESTING for run in re.findall(_DOTTED_KEYS, text)):
        raise RecursionError
    return tomllib.loads(text)


def _checked(source: str, description: Any) -> Model:
    try:
        return Model.model_validate(description)
    except ValidationError as error:
        raise InputError(f"{source}: {on_description(error, description)}") from None
