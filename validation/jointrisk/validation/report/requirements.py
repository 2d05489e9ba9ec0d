"""The requirements, which live in requirements.toml, and the checks that each one names."""

import fnmatch
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from jointrisk.validation.report.record import Requirement

_FILE = Path(__file__).with_name("requirements.toml")
OF_AUDITS = "AUD-"


def requirements(*, audit: bool) -> tuple[Requirement, ...]:
    """Those on another implementation's results apply only in an audit."""
    tables = tomllib.loads(_FILE.read_text(encoding="utf-8"))
    listed = [{"id": id_, **fields} for id_, fields in tables.items()]
    everything = TypeAdapter(list[Requirement]).validate_python(listed)
    return tuple(each for each in everything if audit or not each.id.startswith(OF_AUDITS))


def traced(requirement: Requirement, ids: Iterable[str]) -> list[str]:
    pattern = re.compile("|".join(map(fnmatch.translate, requirement.checks)) or "(?!)")
    return list(filter(pattern.match, ids))
