"""A long run in a real terminal: the progress bar, and the ways of stopping it."""

import json
import os
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from jointrisk import predict
from jointrisk.running import progress
from tests.running.support import registry
from tests.shell.support import BASE

pty = pytest.importorskip("pty")

COMMAND = "predict model.json patients.csv --landmark s --horizon 1 --engine reference --digits 40"
IN_ITS_OWN_TERMINAL = """
import fcntl, signal, termios
from jointrisk.cli import main
fcntl.ioctl(0, termios.TIOCSCTTY)
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.{})
main()
"""
PATIENCE = 120


class Run:
    def __init__(self, folder, options, hang_up):
        (folder / "model.json").write_text(json.dumps(BASE))
        registry(5000).to_csv(folder / "patients.csv", index=False)
        (folder / "risks.csv").write_text("earlier")
        self.terminal, theirs = pty.openpty()
        script = IN_ITS_OWN_TERMINAL.format(hang_up)
        self.process = subprocess.Popen(
            [sys.executable, "-c", script, *f"{COMMAND} {options}".split()],
            cwd=folder,
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=theirs,
            start_new_session=True,
            env={**os.environ, "TERM": "xterm"},
        )
        os.close(theirs)
        self.shown = b""
        self.read(until=b"predicting")
        self.children = psutil.Process(self.process.pid).children(recursive=True)

    def read(self, until=None):
        """The terminal closes when the last process that holds it has ended."""
        with suppress(OSError):
            while not (until and until in self.shown):
                assert select.select([self.terminal], [], [], PATIENCE)[0], self.shown
                if not (more := os.read(self.terminal, 4096)):
                    break
                self.shown += more

    def ended(self):
        self.read()
        printed, _ = self.process.communicate(timeout=PATIENCE)
        os.close(self.terminal)
        assert printed == b""
        return self.process.returncode


@pytest.fixture
def started(tmp_path):
    runs = []

    def start(options, hang_up="SIG_IGN"):
        runs.append(Run(tmp_path, options, hang_up))
        return runs[-1]

    yield start
    for run in runs:
        run.process.kill()
        for child in run.children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


@pytest.mark.parametrize(("jobs", "status"), [(1, 130), (2, 130), (2, 143), (2, 129)])
def test_a_stopped_run_leaves_no_message_process_or_file(started, tmp_path, jobs, status):
    run = started(f"--jobs {jobs} --output risks.csv", "SIG_DFL" if status == 129 else "SIG_IGN")
    assert bool(run.children) == (jobs > 1)
    if status == 130:
        os.write(run.terminal, b"\x03")
    else:
        # Only the run that does not ignore the first signal is ended by it.
        run.process.send_signal(signal.SIGHUP)
        if status == 143:
            run.process.send_signal(signal.SIGTERM)
    assert run.ended() == status
    words = re.findall(rb"[A-Za-z]{2,}", re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\^C", b"", run.shown))
    assert set(words) == {b"predicting"}
    assert b"\x1b[?25h" in run.shown, "the cursor stays hidden"
    assert sorted(os.listdir(tmp_path)) == ["model.json", "patients.csv", "risks.csv"]
    assert (tmp_path / "risks.csv").read_text() == "earlier"


def test_workers_do_not_outlive_a_run_that_is_killed(started):
    run = started("--jobs 2")
    run.process.kill()
    assert run.ended() == -signal.SIGKILL


def test_no_bar_goes_to_a_file(monkeypatch, capfd):
    monkeypatch.setattr(progress, "_DELAY", 0)
    predict(BASE, registry(3), landmark=3, horizon=1, engine="reference", digits=5)
    assert capfd.readouterr() == ("", "")
