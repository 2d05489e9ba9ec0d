"""Makes a Python function speak the JSON-lines protocol.

It imports nothing of jointrisk, so that as a script it starts at once:
`python serving.py FILE.py:FUNCTION` or `python serving.py MODULE:FUNCTION`.
"""

import json
import os
import sys
import traceback
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from runpy import run_path
from typing import Any

Function = Callable[[dict[str, Any]], object]

NOT_FOUND = "function_not_found"
"""In the reply to the greeting, it tells a mistyped name from a crash."""


def serve(load: Callable[[], Function | str]) -> None:
    """Answer on descriptors 0 and 1, where the function's own input and output cannot reach.

    `load` gives the function, or says why there is none.
    """
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = open(2, "w", 1, "utf-8", "backslashreplace")  # noqa: SIM115
    function = load()
    for line in requests:
        request = json.loads(line)
        reply = {"id": request.pop("id"), **_reply(function, request)}
        replies.write(json.dumps(reply, default=_plain).encode() + b"\n")
        replies.flush()


def _reply(function: Function | str, request: dict[str, Any]) -> dict[str, object]:
    if isinstance(function, str):
        return {NOT_FOUND: function}
    if "protocol" in request:
        return {"supports": function.supports} if hasattr(function, "supports") else {}
    try:
        return {"answer": function(request)}
    except NotImplementedError as error:
        return {"unsupported": str(error)}
    except ValueError as error:
        return {"refused": _located(error)}
    except Exception as error:
        return {"error": _located(error)}


def _located(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def _plain(value: object) -> object:
    """Arrays become lists, and other kinds of number their digits."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return list(value)
    return dict(value) if isinstance(value, Mapping) else str(value)


def _named(target: str) -> Function | str:
    source, _, name = target.rpartition(":")
    if source.endswith(".py"):
        sys.path.insert(0, str(Path(source).resolve().parent))
        names = run_path(source)
    else:
        sys.path.insert(0, os.getcwd())
        try:
            names = vars(import_module(source))
        except ModuleNotFoundError as error:
            if not f"{source}.".startswith(f"{error.name}."):
                raise
            return f"no module is named {source!r}"
    if not callable(names.get(name)):
        return f"{source} has no function {name!r}"
    function: Function = names[name]
    return function


if __name__ == "__main__":
    serve(lambda: _named(sys.argv[1]))
