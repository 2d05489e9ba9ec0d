"""The long profile: `python -m tests.properties.long_run RECORDS [--models N] [--wide] [--shrink]`.

It appends one line for each scenario to RECORDS, and goes on from where that file ends.
Failures are recorded and the run continues; with --shrink it stops at the first, and saves it
shrunk in tests/cases/shrunk. `accuracy_table` turns the records into the table of the manual.
With --replay OLD it judges the scenarios of earlier records again, by their reference answers.
"""

import argparse
import hashlib
import json
import math
import time
from collections import defaultdict
from dataclasses import asdict
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, seed, settings, target

from jointrisk.validation.generated.scenario import Scenario
from jointrisk.validation.generated.strategies import scenarios
from tests.properties.layers import questions
from tests.properties.promises import TIGHT, examine
from tests.reference.helpers import CASES

SHARDS = [
    # Steering stays near the worst example so far, so the other shards supply the breadth.
    (scenarios(), False),
    (scenarios(most_effects=2, wild=True), True),
    (scenarios(), False),
    (scenarios(most_effects=3, wild=True), False),
    (scenarios(most_effects=2), False),
    (scenarios(most_effects=3), True),
    (scenarios(), False),
]
WIDE_SHARDS = [
    (scenarios(most_effects=2, wide=True), False),
    (scenarios(most_effects=2, wild=True, wide=True), False),
    (scenarios(most_effects=3, wide=True), False),
    (scenarios(most_effects=2, wide=True), True),
]
REFINED_SHARDS = [
    (scenarios(most_effects=2, refined=True), False),
    (scenarios(most_effects=2, wild=True, refined=True), False),
    (scenarios(most_effects=2, wide=True, refined=True), False),
    (scenarios(refined=True), False),
]
SHARD_EXAMPLES = 400


def digest(data):
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:10]


def record_of(scenario, outcome):
    layers = defaultdict(lambda: {"stated": 0, "held": 0, "strains": [0, 0], "errors": []})
    for rtol, rows in outcome.rows.items():
        for row in rows:
            layer = layers[row.layer]
            if math.isfinite(row.stated):
                layer["stated"] += 1
                layer["held"] += row.strain <= 1
            layer["strains"][rtol != TIGHT] = max(layer["strains"][rtol != TIGHT], row.strain)
            if rtol == TIGHT and row.reached and outcome.promised(row) and row.scale.is_normal():
                layer["errors"].append(float(row.true_error / row.scale))
    return {
        "scenario": asdict(scenario),
        "features": sorted(scenario.features()),
        "difficulty": asdict(outcome.difficulty),
        "inside": bool(outcome.difficulty.inside),
        "strain": outcome.strain(),
        "broken": [f"{complaint}: {row}" for complaint, row in outcome.broken()],
        "layers": layers,
        "answers": outcome.answers,
    }


def read_records(path):
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def scores(record):
    """The true error over the stated one. Kept apart, since one layer's would hide the rest."""
    others = {name: layer["strains"] for name, layer in record["layers"].items()}
    tight, loose = others.pop("risk", (0, 0))
    rest = max(strain for strain, _ in others.values())
    return {"risk, tight": tight, "risk, loose": loose, "other layers": rest}


class Run:
    def __init__(self, path, shards, shrink):
        self.path, self.shards, self.shrink, self.failing = path, shards, shrink, None
        self.models, self.scores, self.failures, self.last_shard = set(), {}, 0, 0
        path.touch()
        for record in read_records(path):
            self._count(record)

    def shard(self, number, models):
        strategy, steered = self.shards[number % len(self.shards)]

        @seed(number)
        @settings(
            max_examples=SHARD_EXAMPLES,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate, Phase.target, Phase.shrink],
            report_multiple_bugs=False,
        )
        @given(strategy)
        def attempt(scenario):
            name = digest(asdict(scenario))
            new = name not in self.scores if steered else self._is_new_model(scenario)
            if self.failing:
                self._retry(scenario)
            elif new and len(self.models) < models:
                self._first_try(scenario, number)
            for label, score in self.scores.get(name, {}).items() if steered else ():
                target(min(float(score), 1e9), label=label)

        attempt()

    def replay(self, records):
        for record in records:
            if digest(record["scenario"]) not in self.scores:
                frozen = {"answers": record["answers"]}
                self._first_try(Scenario(**record["scenario"]), record["shard"], frozen)

    def _is_new_model(self, scenario):
        return digest(scenario.description) not in self.models

    def _count(self, record):
        self.models.add(digest(record["scenario"]["description"]))
        self.scores[digest(record["scenario"])] = scores(record)
        self.failures += bool(record["broken"])
        self.last_shard = record["shard"]

    def _first_try(self, scenario, shard, frozen=None):
        started = time.process_time()
        outcome = examine(scenario, frozen=frozen)
        record = {**record_of(scenario, outcome), "shard": shard}
        with self.path.open("a", encoding="utf-8") as stream:
            print(json.dumps({**record, "seconds": time.process_time() - started}), file=stream)
        self._count(record)
        if outcome.broken() and self.shrink:
            name = outcome.broken()[0][1].layer.partition(":")[0]
            self.failing = name if name in questions(scenario) else "", digest(record["scenario"])
            self._retry(scenario)

    def _retry(self, scenario):
        """Ask only the question that failed. Hypothesis runs the smallest failure last."""
        question, name = self.failing
        if broken := examine(scenario, only=[question]).broken():
            (CASES / "shrunk" / f"{name}.json").write_text(scenario.to_json() + "\n")
            raise AssertionError(broken[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", type=Path)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--first-shard", type=int, default=0, help="the first seed")
    parser.add_argument("--shrink", action="store_true")
    parser.add_argument("--wide", action="store_true", help="competing events, and counts")
    parser.add_argument("--refined", action="store_true", help="windows, strata and log time")
    parser.add_argument("--replay", type=Path)
    options = parser.parse_args()
    shards = REFINED_SHARDS if options.refined else WIDE_SHARDS if options.wide else SHARDS
    run = Run(options.records, shards, options.shrink)
    run.replay(read_records(options.replay) if options.replay else [])
    for shard in count(max(options.first_shard, run.last_shard)):
        if len(run.models) >= options.models:
            break
        run.shard(shard, options.models)
        print(f"shard {shard}: {len(run.models)} models, {run.failures} failed", flush=True)
    raise SystemExit(bool(run.failures))


if __name__ == "__main__":
    main()
