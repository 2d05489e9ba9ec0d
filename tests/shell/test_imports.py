"""Imports run one way, and a command loads no more than it needs."""

import ast
import subprocess
import sys

import jointrisk
from tests.shell.support import ROOT

SHARED = {"errors", "model", "cohort", "engine", "strata"}
ENGINES = {"numeric", "reference"}
PLUMBING = {"tables", "checks", "text", "example", "files", "draws", "running"}
BELOW_VALIDATION = {*SHARED, *ENGINES, *PLUMBING}
MAY_IMPORT = {
    "errors": set(),
    "text": set(),
    "example": set(),
    "model": {"errors", "files"},
    **dict.fromkeys(["cohort", "engine", "strata", "checks", *ENGINES], SHARED),
    "files": {"errors"},
    "tables": {*SHARED, "text", "files"},
    **dict.fromkeys(["draws", "running", "rfits"], BELOW_VALIDATION),
    "validation": BELOW_VALIDATION,
    "api": {*BELOW_VALIDATION, "validation", "rfits"},
    "testing": {*BELOW_VALIDATION, "validation"},
    "cli": {*BELOW_VALIDATION, "validation", "api", "testing", "rfits"},
    "__init__": {"errors", "model", "tables", "api"},
    "__main__": {"cli"},
}


def parts_imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file}: a relative import would escape this test"
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, part, *_ = f"{prefix}{alias.name}.".split(".")
                if package == "jointrisk":
                    yield part if part and part not in jointrisk.__all__ else "api"


def test_imports_run_one_way():
    seen = set()
    for folder in (ROOT / "jointrisk", *ROOT.glob("*/jointrisk")):
        for file in folder.rglob("*.py"):
            part = file.relative_to(folder).parts[0].removesuffix(".py")
            assert set(parts_imported(file)) <= {part, *MAY_IMPORT[part]}, file
            seen.add(part)
    assert seen == set(MAY_IMPORT)


def test_help_loads_no_numerical_library_and_the_numeric_path_no_sympy():
    script = """
import sys
from jointrisk.cli import app, run
assert run(app, ["--help"]) == 0
assert not {"numpy", "pandas", "pydantic"} & set(sys.modules)
assert run(app, ["example"]) == 0
assert not {"sympy", "mpmath", "flint", "jointrisk.reference"} & set(sys.modules)
assert not {"hypothesis", "jointrisk.testing", "jointrisk.validation.vectors"} & set(sys.modules)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
