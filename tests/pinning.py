"""Pins what an engine does on the way to its answers: the sizes of its rules, and its errors.

A safety factor or a node count can drift a long way before an answer is wrong, and only the long
profile would see it. A pin fails at once. After a change that is meant, run the long profile, then
`REPIN=1 uv run pytest tests/numeric/test_pins.py tests/reference/test_pins.py`.
"""

import json
import os
import sys
from collections import defaultdict

import pytest

from tests.reference.helpers import CASES


class Recorder:
    def __init__(self, monkeypatch):
        self._monkeypatch, self.totals = monkeypatch, defaultdict(float)

    def watch(self, owner, name, figures):
        """Add up the named numbers that figures(result, *arguments) gives for each call."""
        function = getattr(owner, name)

        def watched(*arguments, **options):
            result = function(*arguments, **options)
            for label, number in {"calls": 1, **figures(result, *arguments)}.items():
                self.totals[f"{name} {label}"] += float(number)
            return result

        self._monkeypatch.setattr(owner, name, watched)
        replace_everywhere(self._monkeypatch, name, function, watched)

    def check(self, engine, case, **tolerance):
        path = CASES / "pins" / f"{engine}.json"
        pins = json.loads(path.read_text(encoding="utf-8"))
        if os.environ.get("REPIN"):
            pins[case] = {label: float(f"{total:.6g}") for label, total in self.totals.items()}
            rows = (f"{json.dumps(name)}: {json.dumps(pins[name])}" for name in sorted(pins))
            path.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
        assert self.totals == pytest.approx(pins[case], **tolerance)


def replace_everywhere(monkeypatch, name, old, new):
    """Reach the modules that imported it by name."""
    for title, module in list(sys.modules.items()):
        if title.startswith("jointrisk.") and vars(module).get(name) is old:
            monkeypatch.setattr(module, name, new)
