"""How a command ends: its exit status, and one line for each thing that went wrong."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum

import typer

from jointrisk.cli.times import refuse_spaced_horizons
from jointrisk.errors import AccuracyWarning, InputError, InputWarning, OptionError
from jointrisk.running.signals import handled
from jointrisk.text import printable


class Status(IntEnum):
    SUCCESS = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    NOT_ACCURATE = 3
    # What a shell reports for a program that SIGHUP, SIGINT, SIGPIPE or SIGTERM ended.
    HUNG_UP = 129
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    TERMINATED = 143


class _Terminated(KeyboardInterrupt):
    """A request to stop unwinds as Ctrl-C does, and so leaves no draft or process behind."""


def _terminate(number: int, _: object) -> None:
    raise _Terminated(128 + number)


@contextmanager
def _stops_unwinding() -> Iterator[None]:
    with ExitStack() as stack:
        for each in signal.Signals:
            # Under nohup, a closed terminal is to be ignored.
            if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) != signal.SIG_IGN:
                stack.enter_context(handled(each, _terminate))
        yield


def say(message: str) -> None:
    print(f"jointrisk: {printable(message)}", file=sys.stderr)


def run(app: typer.Typer, arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with warnings.catch_warnings(record=True) as caught, _stops_unwinding():
        warnings.simplefilter("always", AccuracyWarning)
        warnings.simplefilter("always", InputWarning)
        status = _status_of(app, list(sys.argv[1:] if arguments is None else arguments))
    if status not in (Status.BAD_INPUT, Status.HUNG_UP, Status.INTERRUPTED, Status.TERMINATED):
        for warning in caught:
            say(str(warning.message))
    if status == Status.SUCCESS and any(each.category is AccuracyWarning for each in caught):
        return Status.NOT_ACCURATE
    return status


def _status_of(app: typer.Typer, arguments: list[str]) -> int:
    # Typer's own runner would end a broken pipe with 1, which here means that a check failed.
    command = typer.main.get_command(app)
    try:
        refuse_spaced_horizons(arguments)
        try:
            with command.make_context("jointrisk", arguments or ["--help"]) as context:
                command.invoke(context)
        finally:
            sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except _Terminated as stop:
        return Status(stop.args[0])
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except OptionError as error:
        say(f"--{error.option.replace('_', '-')}: {error.cause}")
    except MemoryError:
        say("out of memory; split the patients, or ask for fewer horizons")
    except InputError as error:
        say(str(error))
    except typer.TyperException as error:
        say(" ".join(error.format_message().split()))
    except OSError as error:
        if error.filename is None:
            # Python would fail to flush standard output once more on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return Status.BROKEN_PIPE
        say(f"{error.filename or 'standard output'}: {error.strerror}")
    else:
        return Status.SUCCESS
    return Status.BAD_INPUT
