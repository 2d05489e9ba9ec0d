"""A child process that trades lines with us, and that can be ended whatever it does."""

import os
import selectors
import signal
import subprocess
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NoReturn

from jointrisk.errors import InputError
from jointrisk.validation.live.serving import Function, serve

MAX_REPLY_BYTES = 100_000
MAX_CHATTER_BYTES = 100_000_000
"""Of standard error, for one question."""
LAST_WORDS_BYTES = 400
GRACE_SECONDS = 1.0

Wait = Callable[[], int]
Launch = Callable[[int, int, int], tuple[int, Wait]]
"""Starts a process group on three descriptors. Gives its id, and a wait for the exit status."""


class Fault(Exception):
    """The child can no longer be talked to."""

    def __init__(self, kind: Literal["crash", "hang", "flood", "garbage"], detail: str) -> None:
        super().__init__(detail)
        self.kind, self.detail = kind, detail


def command(words: Sequence[str]) -> Launch:
    def launch(stdin: int, stdout: int, stderr: int) -> tuple[int, Wait]:
        try:
            process = subprocess.Popen(
                words, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"{words[0]}: cannot be run: {error.strerror}") from None
        return process.pid, process.wait

    return launch


def forked(function: Function) -> Launch:
    """A fork sees closures and patches, and its hang or crash cannot take the caller down."""

    def launch(stdin: int, stdout: int, stderr: int) -> tuple[int, Wait]:
        if not (pid := os.fork()):
            _become_server(function, (stdin, stdout, stderr))
        return pid, lambda: os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    return launch


_OUR_ENDS: set[int] = set()
"""A fork that kept these open would never see the end of its input."""


def _become_server(function: Function, descriptors: Sequence[int]) -> NoReturn:
    status = 1
    try:
        os.setsid()
        for standard, descriptor in enumerate(descriptors):
            os.dup2(descriptor, standard)
        for descriptor in (*descriptors, *_OUR_ENDS):
            os.close(descriptor)
        serve(lambda: function)
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


class Child:
    def __init__(self, launch: Launch) -> None:
        (stdin, self._input), (self._output, stdout), (self._errors, stderr) = (
            os.pipe() for _ in range(3)
        )
        self._ends = {self._input, self._output, self._errors}
        _OUR_ENDS.update(self._ends)
        try:
            self._pid, self._wait = launch(stdin, stdout, stderr)
        except BaseException:
            self._close(*self._ends)
            raise
        finally:
            for descriptor in (stdin, stdout, stderr):
                os.close(descriptor)
        os.set_blocking(self._input, False)
        self._received, self._last_words = bytearray(), b""
        self._status: int | None = None

    def exchange(self, line: bytes, seconds: float) -> bytes:
        """Send a line and return the next that is not blank. A fault ends the child."""
        self._last_words = b""
        ending = self._pump(line, seconds)
        if ending == "line":
            reply, _, self._received = self._received.lstrip().partition(b"\n")
            return bytes(reply)
        if ending == "closed":
            self._drain()
        status = self.kill()
        words = " ".join(self._last_words.decode(errors="replace").split())
        said = f"; its standard error ends: {words}" if words else ""
        if ending == "flood":
            raise Fault("flood", f"it wrote without end, and gave no reply{said}")
        if ending == "late" and status == -signal.SIGKILL:
            advice = "end each reply with a newline and flush, or raise the timeout"
            raise Fault("hang", f"no reply within {seconds:g} s; {advice}{said}")
        raise Fault("crash", f"it {_how_it_ended(status)} without replying{said}")

    def stop(self) -> None:
        """Close its input, give it a moment to tidy up, and end whatever is left."""
        try:
            if self._status is None:
                self._drain()
        finally:
            self.kill()

    def kill(self) -> int:
        """End the whole group, and return the child's exit status."""
        if self._status is None:
            # Until the child is waited for, its id cannot pass to another process.
            for send in (os.killpg, os.kill):
                with suppress(ProcessLookupError, PermissionError):
                    send(self._pid, signal.SIGKILL)
            self._status = self._wait()
            self._close(*self._ends)
        return self._status

    def _pump(self, unsent: bytes, seconds: float) -> Literal["line", "closed", "late", "flood"]:
        deadline, chatter = time.monotonic() + seconds, 0
        with selectors.DefaultSelector() as selector:
            selector.register(self._input, selectors.EVENT_WRITE)
            selector.register(self._output, selectors.EVENT_READ)
            selector.register(self._errors, selectors.EVENT_READ)
            while b"\n" not in self._received.lstrip():
                if len(self._received) > MAX_REPLY_BYTES or chatter > MAX_CHATTER_BYTES:
                    return "flood"
                if (left := deadline - time.monotonic()) <= 0:
                    return "late"
                for key, _ in selector.select(left):
                    if key.fd == self._input:
                        if not (unsent := self._send(unsent)):
                            selector.unregister(key.fd)
                    elif key.fd == self._errors:
                        chatter += (size := self._listen())
                        if not size:
                            selector.unregister(key.fd)
                    elif chunk := os.read(key.fd, 2**16):
                        self._received += chunk
                    else:
                        return "closed"
        return "line"

    def _send(self, data: bytes) -> bytes:
        """Return what is left to send. A closed pipe shows itself by the lack of a reply."""
        try:
            return data[os.write(self._input, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return b""

    def _listen(self) -> int:
        chunk = os.read(self._errors, 2**16)
        self._last_words = (self._last_words + chunk)[-LAST_WORDS_BYTES:]
        return len(chunk)

    def _drain(self) -> None:
        """Read standard error to its end, which is when the child exits."""
        self._close(self._input)
        deadline = time.monotonic() + GRACE_SECONDS
        with selectors.DefaultSelector() as selector:
            selector.register(self._errors, selectors.EVENT_READ)
            while (left := deadline - time.monotonic()) > 0 and selector.select(left):
                if not self._listen():
                    break

    def _close(self, *descriptors: int) -> None:
        for descriptor in self._ends.intersection(descriptors):
            os.close(descriptor)
            self._ends.remove(descriptor)
            _OUR_ENDS.remove(descriptor)


def _how_it_ended(status: int) -> str:
    if status == -signal.SIGKILL:
        return "was killed, or closed its output,"
    if status < 0:
        return f"died of signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"
