"""A disagreement as ordinary files, which `jointrisk predict` reads."""

import json
import os
from itertools import chain, count
from pathlib import Path

from jointrisk.model import load_model
from jointrisk.validation.live.search import Disagreement
from jointrisk.validation.vectors.answering import points_frame
from jointrisk.validation.vectors.folders import as_csv, holds, write_folder


def save_case(found: Disagreement, folder: Path) -> Path:
    """Write to the first of folder, folder-2, ... that is free or holds this very case."""
    files = _files(found)
    numbered = (Path(f"{os.path.abspath(folder)}-{number}") for number in count(2))
    for each in chain([folder], numbered):
        if holds(each, files):
            break
        if not os.path.lexists(each) or (each.is_dir() and not any(each.iterdir())):
            write_folder(each, files)
            break
    return each


def _files(found: Disagreement) -> dict[str, str]:
    question, reply = found.question, found.reply
    files = {
        "model.json": json.dumps(question["model"], indent=2) + "\n",
        "patients.csv": as_csv(question["patients"]),
        "question.json": json.dumps({"id": 1, **question}) + "\n",
    }
    window = {key: question[key] for key in ("landmark", "horizon")}
    options = " ".join(f"--{key} {value}" for key, value in window.items())
    if "points" in question:
        points = points_frame(question, load_model(question["model"]))
        files["effects.csv"] = points.to_csv(index=False, lineterminator="\n")
        options += f" --effects effects.csv --weights-given {question['weights_given']}"
    commands = [f"jointrisk predict model.json patients.csv {options} --engine reference"]
    if reply.values and "points" not in question:
        row = {"id": "1", "event": question["event"], **window, "risk": reply.values[0]}
        files["results.csv"] = as_csv([row])
        partial = " --partial" * (len(question["model"]["events"]) > 1)
        commands.append(f"jointrisk audit model.json patients.csv results.csv{partial}")
    got = f"answered {reply.values[0]}" if reply.values else f"gave no answer ({reply.kind})"
    files["README.md"] = (
        f"Asked about {question['event']!r}, the implementation {got}.\n"
        f"The risk is {found.expected.value}, to within {found.expected.error:e}.\n\n"
        "question.json is the line that it was sent. In this folder, run:\n\n"
        + "".join(f"    {line}\n" for line in commands)
    )
    return files
