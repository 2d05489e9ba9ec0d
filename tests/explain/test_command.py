import json
import shutil
from pathlib import Path

import pytest

import jointrisk
from jointrisk import example
from tests.explain.support import patient
from tests.shell.support import VISITS, described, spline_baseline
from tests.shell.test_manual import blocks

EXPLAIN = "explain model.json patients.csv --landmark 3 --horizon 1,2"


def test_json_is_what_python_gives(command):
    outcome = command(f"{EXPLAIN} --id a --format json")
    found = jointrisk.explain("model.json", "patients.csv", id="a", landmark=3, horizon=[1, 2])
    assert (outcome.status, outcome.out) == (0, found.to_json() + "\n")
    assert json.loads(outcome.out)["format"] == 1
    assert json.loads(outcome.out)["trajectories"][0]["visit_time"] == [0, 2]


def test_own_column_names_and_a_column_of_landmarks(command):
    expected = command(f"{EXPLAIN} --id a").out
    head, *rows = VISITS.splitlines()
    Path("own.csv").write_text("\n".join([f"PAT{head},s", *(f"{row},3" for row in rows)]))
    own = "explain model.json own.csv --landmark s --horizon 1,2 --id a --column id=PATid"
    assert command(own).out == expected


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("", "--id: is needed, as the table has 2 patients"),
        ("--id A", "no patient 'A'; did you mean 'a'?"),
        ("--id a --horizon x", "--horizon: 'x' is not a number"),
        ("--id a --rtol 2", "--rtol: should be from"),
        ("--id a --figure out.gif", "should end in .svg, .png or .pdf"),
        ("--id a --figure nowhere/out.png", "cannot be written"),
        ("--id c --figure out.png", "no patient 'c'"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_file(command, folder, more, message):
    before = set(folder.iterdir())
    outcome = command(f"{EXPLAIN} {more}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert set(folder.iterdir()) == before


def test_what_cannot_be_explained_is_refused():
    with pytest.raises(jointrisk.InputError, match="above 0"):
        jointrisk.explain(described(), patient(), landmark=1, horizon=0)
    with pytest.raises(jointrisk.InputError, match="text or a whole number"):
        jointrisk.explain(described(), patient(), id=1.0, landmark=1, horizon=1)
    model = described(events__0__baseline=spline_baseline(0, 4))
    with pytest.raises(jointrisk.InputError, match="after its last knot"):
        jointrisk.explain(model, patient(), landmark=3, horizon=2)


def test_a_missed_tolerance_exits_with_3(command):
    assert command(f"{EXPLAIN} --id a --rtol 1e-15").status == 3


def test_names_stay_text_in_the_terminal_and_the_figure(tmp_path):
    name = "$\\frac{$\x1b[2J<script>" + "x" * 200
    model = described(time_unit=name, events__0__name=name.replace("\x1b", ""))
    found = jointrisk.explain(model, patient(id=name), landmark=3, horizon=1)
    assert "\x1b" not in str(found)
    found.save_figure(tmp_path / "figure.svg")
    assert "<script>" not in (tmp_path / "figure.svg").read_text()


@pytest.fixture
def with_the_example(folder):
    shutil.copytree(Path(example.MODEL).parent, folder / "jointrisk" / "example")
    (folder / "docs" / "images").mkdir(parents=True)


@pytest.mark.usefixtures("with_the_example")
def test_the_manuals_commands_print_what_it_shows(command):
    for line, shown in zip(blocks("explain.md", "sh"), blocks("explain.md", "text"), strict=True):
        outcome = command(line.replace("\\\n", "").removeprefix("jointrisk "))
        assert outcome.status == 0
        assert all(row in outcome.out for row in shown.splitlines() if row != "...")
    assert Path("docs/images/explain.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_python_runs(folder, capsys):
    exec("\n".join(blocks("explain.md", "python")), {})
    assert Path("patient.pdf").read_bytes().startswith(b"%PDF")
    assert "FINDINGS" in capsys.readouterr().out
