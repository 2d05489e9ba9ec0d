"""Mutation testing: `python -m tests.mutation ENGINE RECORDS [--sample N] [-- PYTEST ARGUMENTS]`.

Each mutant gets a forked process, which runs the tests that reach its line until one fails. No
file is changed. Verdicts go to RECORDS, and a mutant killed there is not tried again.
"""

import argparse
import hashlib
import json
import os
import pkgutil
import resource
import signal
import sys
import time
from collections import Counter, defaultdict
from importlib import import_module
from multiprocessing import Pipe
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

from tests.mutation.mutants import clear_caches, mutants_of

MOST_BYTES = 6 * 2**30


def forked(work):
    """Return the last thing that `work` yields in a child process, which may crash."""
    reader, writer = Pipe(duplex=False)
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
            for message in work():
                writer.send(message)
        finally:
            os._exit(0)
    writer.close()
    last = None
    try:
        while True:
            last = reader.recv()
    except EOFError:
        reader.close()
        os.waitpid(child, 0)
    return last


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


class Campaign:
    """A pytest plugin that takes over once the tests are collected. Each run has cold caches."""

    def __init__(self, folder, mutants, records):
        self.folder, self.mutants, self.records = str(folder), mutants, records
        self.kills = defaultdict(Counter)

    def pytest_runtestloop(self, session):
        clear_caches()
        surveyed = [(item, *forked(lambda item=item: self.survey(item))) for item in session.items]
        for mutant in self.mutants:
            wanted = {(str(mutant.path), line) for line in mutant.lines or ()}
            tests = [(t, seconds) for t, seconds, run in surveyed if not wanted or wanted & run]
            kills = self.kills[mutant.path]
            tests.sort(key=lambda test: (test[1] + 0.02) / (0.05 + kills[test[0].nodeid]))
            killer = forked(lambda mutant=mutant, tests=tests: self.trial(mutant, tests))
            kills[killer] += 1
            with self.records.open("a", encoding="utf-8") as stream:
                print(json.dumps({"mutant": mutant.name, "killed_by": killer}), file=stream)
        return True

    def survey(self, item):
        """Yield how long the test takes unmutated, and the lines that it runs."""
        lines = set()

        def trace(frame, _event, _argument):
            if not frame.f_code.co_filename.startswith(self.folder):
                return None
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return trace

        started = time.process_time()
        sys.settrace(trace)
        passed = passes(item)
        sys.settrace(None)
        assert passed, f"{item.nodeid} fails without a mutant"
        yield time.process_time() - started, lines

    @staticmethod
    def trial(mutant, tests):
        """Yield each test before it runs, so that a crash or a hang has a name; None at the end."""
        yield "on import"
        mutant.install()
        for item, seconds in tests:
            yield item.nodeid
            signal.setitimer(signal.ITIMER_PROF, 3 + 5 * seconds)
            if not passes(item):
                return
        yield None


def verdicts(records):
    lines = records.read_text(encoding="utf-8").splitlines()
    return {record["mutant"]: record["killed_by"] for record in map(json.loads, lines)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["numeric", "reference"])
    parser.add_argument("records", type=Path)
    parser.add_argument("--sample", type=int, help="try only so many, picked by a hash")
    parser.add_argument("--again", action="store_true", help="retry the recorded survivors")
    parser.add_argument("--matching", default="", help="try only mutants whose name holds this")
    parser.add_argument("tests", nargs="*", help="by default, the engine's own tests")
    options = parser.parse_intermixed_args()

    package = import_module(f"jointrisk.{options.engine}")
    folder = Path(package.__file__).parent
    for module in pkgutil.iter_modules([str(folder)]):
        import_module(f"{package.__name__}.{module.name}")
    everyone = [mutant for path in sorted(folder.glob("*.py")) for mutant in mutants_of(path)]
    chosen = sorted(everyone, key=lambda mutant: hashlib.sha256(mutant.name.encode()).digest())
    chosen = chosen[: options.sample]
    options.records.touch()
    known = verdicts(options.records)
    due = [m for m in chosen if m.name not in known or (options.again and not known[m.name])]
    if due := [mutant for mutant in due if options.matching in mutant.name]:
        tests = options.tests or [f"tests/{options.engine}"]
        arguments = ["-q", "--tb=no", "-p", "no:cacheprovider", *tests]
        if status := pytest.main(arguments, [Campaign(folder, due, options.records)]):
            raise SystemExit(status)

    known, names = verdicts(options.records), {mutant.name for mutant in chosen}
    tried = [mutant.name for mutant in everyone if mutant.name in names & known.keys()]
    survivors = [name for name in tried if not known[name]]
    print(*survivors, sep="\n")
    print(f"{len(everyone)} mutants, {len(tried)} tried, {len(tried) - len(survivors)} killed")


if __name__ == "__main__":
    main()
