"""From a description to a checked model file and its draws."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from jointrisk.draws import parameters_of
from jointrisk.errors import InputError
from jointrisk.model import Model, load_model
from jointrisk.rfits.checking import Gap, Probed
from jointrisk.rfits.description import Description
from jointrisk.rfits.models import held_before, model_at
from jointrisk.rfits.spellings import EXACT, Spelling, spellings, why_not

METADATA_VERSION = 1


@dataclass(frozen=True)
class Imported:
    model: Model
    draws: pd.DataFrame | None
    """From the whole posterior or, for JM, from the normal approximation."""
    default_draws: pd.DataFrame | None
    """The very draws with which the package predicts by default, if it always takes the same."""
    notes: Sequence[str]
    """What the check measured, where the package only approximates, and the table's columns."""
    patients: pd.DataFrame | None = None


class Translation:
    """The spelling of each feature that the package's own hazards bear out."""

    def __init__(self, description: Description, source: str) -> None:
        self.description, self.source = description, source
        features = list(enumerate(description.features))
        self.chosen = {
            at: next(spellings(description, each)) for at, each in features if each.form == "value"
        }
        plain = description.answer_without_features
        model = self._model(plain.row, self.chosen)
        self.probed = Probed(description, model)
        self._require("log hazard", self.probed.hazard_gap(model, plain, ()))
        found = {at: self._spelling(at) for at, each in features if each.form != "value"}
        self.gaps = {at: gap for at, (_, gap) in found.items()}
        self.chosen |= {at: spelling for at, (spelling, _) in found.items()}

    def imported(self) -> Imported:
        description = self.description
        estimate, *_, last = description.probes.answers
        asked = [estimate, *[last] * (last.row in description.draws)]
        # What is checked is the text of the file, read back.
        models = [
            load_model(json.loads(model_json(self._model(a.row, self.chosen)))) for a in asked
        ]
        hazard = density = 0.0
        for model, answer in zip(models, asked, strict=True):
            gap = self.probed.hazard_gap(model, answer, list(self.chosen.values()))
            hazard = max(hazard, self._require("log hazard", gap))
            found = self.probed.density_gap(model, answer)
            what = "log density of the markers and random effects"
            density = max(density, self._require(what, Gap(found, found, EXACT)))
        record = {
            "version": METADATA_VERSION,
            "package": description.package,
            "package_version": description.version,
            "r_version": description.r_version,
            "columns": {"time": description.time, **description.expressions},
            "check": {
                "log_hazards": sum(len(answer.time) for answer in asked),
                "largest_log_hazard_gap": hazard,
                "largest_log_density_gap": density,
            },
            "approximations": list(self._approximations()),
            "notes": description.notes,
        }
        model = load_model({**dict(models[0]), "metadata": {"import": record}})
        default_draws = description.default_draws if description.default_draws_are_fixed else ()
        notes = list(_notes(model, record))
        return Imported(model, self.draws(description.draws), self.draws(default_draws), notes)

    def draws(self, rows: Sequence[int]) -> pd.DataFrame | None:
        found = [parameters_of(self._model(row, self.chosen)) for row in rows]
        return pd.DataFrame(found) if found else None

    def _model(self, row: int, chosen: Mapping[int, Spelling]) -> Model:
        try:
            return model_at(self.description, chosen, row)
        except InputError as error:
            drawn = row in (*self.description.draws, *self.description.default_draws)
            advice = "; --draws 0 imports the estimate alone" if drawn else ""
            subject = "a draw" if drawn else "the estimate"
            raise InputError(f"{self.source}: {subject} is not a valid {error}{advice}") from None

    def _spelling(self, at: int) -> tuple[Spelling, Gap]:
        feature, answer = self.description.features[at], self.description.answer_with_only(at)
        tried = []
        for spelling in spellings(self.description, feature):
            model = self._model(answer.row, {**self.chosen, at: spelling})
            tried.append((spelling, gap := self.probed.hazard_gap(model, answer, [spelling])))
            if gap.held <= EXACT:
                break
        # With a small alpha, a wrong spelling may also be within a limit for approximations.
        if allowed := [(spelling, gap) for spelling, gap in tried if gap.is_allowed]:
            return min(allowed, key=lambda each: each[1].held)
        nearest = min(gap.held for _, gap in tried)
        raise InputError(
            f"{self.source}: the association {feature.label!r} {why_not(feature)} (the log hazard "
            f"would be off by {nearest:.2g})"
        )

    def _require(self, what: str, gap: Gap) -> float:
        if not gap.is_allowed:
            raise InputError(
                f"{self.source}: the imported model's {what} differs from "
                f"{self.description.package}'s own by {gap.held:.2g} (limit {gap.limit:g}), so the "
                "fit has something that the import does not know; nothing was written"
            )
        return gap.held

    def _approximations(self) -> Iterator[dict[str, Any]]:
        package = self.description.package
        for at, gap in self.gaps.items():
            if how := self.chosen[at].approximation:
                label = self.description.features[at].label
                yield {"what": f"for {label!r}, {package} {how}", "log_hazard_gap": gap.anywhere}
        starts = [each for e in self.description.events for each in held_before(e.baseline)]
        if starts:
            knot, gap_before = map(max, zip(*starts, strict=True))
            own = "jumps" if math.isfinite(gap_before) else "may have no integral"
            yield {
                "what": f"before its first knot, {knot:.3g}, {package}'s baseline {own}, and the "
                "file holds the value at the knot",
                "log_hazard_gap": gap_before if math.isfinite(gap_before) else None,
            }


def model_json(model: Model) -> str:
    """Return the text of a model file."""

    def tidied(node: Any) -> Any:
        if not isinstance(node, dict):
            return list(map(tidied, node)) if isinstance(node, list) else node
        return {key: tidied(value) for key, value in node.items() if value is not None}

    written = model.model_dump(mode="json")
    parts = {key: value if key == "metadata" else tidied(value) for key, value in written.items()}
    return json.dumps(parts, indent=1, ensure_ascii=False) + "\n"


def _notes(model: Model, record: Mapping[str, Any]) -> Iterator[str]:
    count, hazard, density = record["check"].values()
    yield (
        f"checked against {record['package']} {record['package_version']}: {count} log hazards "
        f"are within {hazard:.1e}, and the log density of the markers and b within {density:.1e}"
    )
    for each in record["approximations"]:
        gap = each["log_hazard_gap"]
        yield each["what"] + ("" if gap is None else f"; the log hazards differ by {gap:.2g}")
    yield from record["notes"]
    time = record["columns"]["time"]
    names = ", ".join(map(repr, [*(marker.name for marker in model.markers), *model.covariates]))
    own_time = "" if time == "time" else f" (the fit's {time!r})"
    yield f"a patient table needs the columns 'id', 'time'{own_time}, {names}"
