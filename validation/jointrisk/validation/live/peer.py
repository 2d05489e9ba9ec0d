"""The implementation under test: it is started again after a fault, up to a point."""

import os
import sys
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from jointrisk.errors import InputError, OptionError
from jointrisk.validation.live import protocol, serving
from jointrisk.validation.live.child import Child, Fault, Launch, command, forked
from jointrisk.validation.vectors.features import features_of
from jointrisk.validation.vectors.questions import Question, patient_ids
from jointrisk.validation.vectors.replies import Reply
from jointrisk.validation.vectors.scoring import declared_unsupported

Implementation = serving.Function | str | Sequence[str | os.PathLike[str]]
"""A function, its name as "file.py:function" or "module:function", or the words of a command."""

MOST_HANGS, MOST_RESTARTS = 3, 30
STARTING_FACTOR = 3
"""The greeting may take this many timeouts, since it includes loading the program."""


def launcher(implementation: Implementation) -> Launch:
    if os.name != "posix":
        raise InputError("live testing needs Linux, macOS or WSL; here, score a file of answers")
    if callable(implementation):
        return forked(implementation)
    if isinstance(implementation, str):
        source, _, name = implementation.rpartition(":")
        if not source or not name.isidentifier():
            raise OptionError(
                "function", f"{implementation!r:.60} should be FILE.py:FUNCTION or MODULE:FUNCTION"
            )
        if source.endswith(".py") and not Path(source).is_file():
            raise OptionError("function", f"{source}: no such file")
        return command([sys.executable, "-P", serving.__file__, implementation])
    if not isinstance(implementation, Sequence) or not implementation:
        raise InputError("give a function, its name as FILE.py:FUNCTION, or the words of a command")
    return command([os.fspath(word) for word in implementation])


class Peer:
    def __init__(self, launch: Launch, timeout: float, unsupported: Collection[str] = ()) -> None:
        self.unsupported = frozenset(unsupported)
        self._launch, self._timeout = launch, timeout
        self._child: Child | None = None
        self._numbers = count()
        self.renew_patience()

    def renew_patience(self, restarts: int = MOST_RESTARTS) -> None:
        self._hangs_left, self._restarts_left = MOST_HANGS, restarts

    def start(self) -> Reply | None:
        """Greet it and learn what it supports. Return the fault, if there is one."""
        try:
            self._started()
        except Fault as fault:
            self._kill()
            return Reply(fault.kind, fault.detail)
        return None

    def ask(self, question: Question, needs: Collection[str] | None = None) -> Reply:
        needed = features_of(question) if needs is None else needs
        if lacking := declared_unsupported(needed, self.unsupported):
            return lacking
        if not self._hangs_left or not self._restarts_left:
            cause = "broken down too often" if self._hangs_left else f"hung {MOST_HANGS} times"
            return Reply("not_asked", f"it had {cause}")
        try:
            message = self._exchange(self._started(), question, self._timeout)
        except Fault as fault:
            self._kill()
            self._restarts_left -= 1
            self._hangs_left -= fault.kind == "hang"
            return Reply(fault.kind, fault.detail)
        return protocol.reply_in(message, patient_ids(question))

    def close(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None

    def _started(self) -> Child:
        if not self._child:
            self._child = Child(self._launch)
            seconds = STARTING_FACTOR * self._timeout
            greeting = self._exchange(self._child, protocol.GREETING, seconds)
            self.unsupported |= protocol.unsupported_in(greeting)
        return self._child

    def _exchange(self, child: Child, question: Question, seconds: float) -> dict[str, object]:
        number = next(self._numbers)
        line = child.exchange(protocol.request(number, question), seconds)
        return protocol.message_in(line, number)

    def _kill(self) -> None:
        if self._child:
            self._child.kill()
        self._child = None
