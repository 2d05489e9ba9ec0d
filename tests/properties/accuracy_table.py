"""`python -m tests.properties.accuracy_table RECORDS...` rewrites the tables of docs/accuracy.md.

It also saves each row's worst input in tests/cases/worst.
"""

import json
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.properties.long_run import digest, read_records
from tests.reference.helpers import CASES

PAGE = CASES.parents[1] / "docs" / "accuracy.md"
WORST = CASES / "worst"
HEADINGS = "cases", "median error", "worst error", "worst input", "stated error held", "closest"


def row(label, pairs):
    """Sum up (record, one layer's part of it) pairs."""
    errors = [error for _, layer in pairs for error in layer["errors"]]
    record, _ = max(pairs, key=lambda pair: max(pair[1]["errors"], default=0))
    name = digest(record["scenario"])
    (WORST / f"{name}.json").write_text(json.dumps(record["scenario"]) + "\n", encoding="utf-8")
    held, stated = (sum(layer[count] for _, layer in pairs) for count in ("held", "stated"))
    return (
        label,
        f"{len(pairs):,}",
        f"{median(errors):.0e}",
        f"{max(errors):.1e}",
        f"[{name}](../tests/cases/worst/{name}.json)",
        f"{held:,} of {stated:,}",
        f"{max(max(layer['strains']) for _, layer in pairs):.2f}",
    )


def table(first, groups):
    rows = [(first, *HEADINGS), ["---"] * (1 + len(HEADINGS)), *map(row, groups, groups.values())]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def report(records):
    layers, features = defaultdict(list), defaultdict(list)
    for record in records:
        for name, layer in record["layers"].items():
            layers[name].append((record, layer))
        if risk := record["layers"].get("risk"):
            rank = record["difficulty"]["rank"]
            for feature in (*record["features"], *[f"rank {rank}"] * (rank <= 4)):
                features[feature].append((record, risk))
    models = {digest(record["scenario"]["description"]) for record in records}
    inside = sum(record["inside"] for record in records)
    failed = sum(bool(record["broken"]) for record in records)
    return "\n\n".join(
        [
            f"{len(records):,} scenarios on {len(models):,} distinct models; {inside:,} scenarios "
            f"are inside the domain, and {failed} broke a promise.",
            table("layer", layers),
            "The dynamic prediction alone, by what the model uses:",
            table("feature", dict(sorted(features.items()))),
        ]
    )


def main():
    records = [record for name in sys.argv[1:] for record in read_records(Path(name))]
    shutil.rmtree(WORST, ignore_errors=True)
    WORST.mkdir()
    between = r"(?<=<!-- generated -->\n).*(?=<!-- end -->)"
    text = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(re.sub(between, report(records) + "\n", text, flags=re.S), encoding="utf-8")


if __name__ == "__main__":
    main()
