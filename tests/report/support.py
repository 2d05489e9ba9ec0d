"""A small run, and a page as a browser would parse it."""

import shlex
from html.parser import HTMLParser
from pathlib import Path

from jointrisk.cli import app, run
from jointrisk.validation import suite
from jointrisk.validation.examples import all_examples
from jointrisk.validation.report import gathering, requirements
from jointrisk.validation.report.properties import all_properties
from jointrisk.validation.symbolic import statements
from jointrisk.validation.vectors.records import shipped

VECTORS = (
    *("value.value.1", "slope.hazard.1", "slope.posterior_mean.1", "slope.risk.1"),
    *("slope.risk.3", "refusal.negative_horizon"),
)
_every_requirement = requirements.requirements


def _vectors():
    few = [vector for vector in shipped().vectors if vector.id in VECTORS]
    return shipped().model_copy(update={"vectors": few})


def _requirements(*, audit):
    return tuple(r for r in _every_requirement(audit=audit) if r.id.startswith(("EXT-3", "AUD")))


SMALL = {
    (suite, "statements"): lambda: statements()[:2],
    (suite, "all_examples"): lambda: all_examples()[:1],
    (gathering, "shipped"): _vectors,
    (gathering, "all_properties"): lambda: all_properties()[5:7],
    (requirements, "requirements"): _requirements,
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self.blocks = [], {"": ""}, []
        self._section, self._in_block = "", False
        self.feed(Path(path).read_text(encoding="utf-8"))

    @property
    def text(self):
        return "".join(self.sections.values())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "section":
            self._section = dict(attrs)["id"]
            self.sections[self._section] = ""
        elif tag == "pre":
            self._in_block = True
            self.blocks.append("")

    def handle_endtag(self, tag):
        self._in_block &= tag != "pre"
        self.sections[self._section] += " " * (tag in ("td", "th"))

    def handle_data(self, data):
        self.sections[self._section] += data
        if self._in_block:
            self.blocks[-1] += data


def typed(line):
    """Run a command that a report prints, split as a shell splits it."""
    program, *arguments = shlex.split(line)
    assert program == "jointrisk"
    return run(app, arguments)
