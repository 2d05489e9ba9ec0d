"""`python -m tests.properties.freeze RECORDS...` keeps the long run's most telling models.

For each layer and tolerance, those are the ones whose true error came nearest to the stated one.
They are kept with the reference's answers, so that checking them again costs little.
"""

import json
import sys
from heapq import nlargest
from pathlib import Path

from tests.properties.long_run import read_records
from tests.reference.helpers import CASES

FROZEN = CASES / "nearest_misses.jsonl"
MOST_SECONDS = 0.25


def nearest_misses(records):
    cheap = [record for record in records if record["seconds"] < MOST_SECONDS]
    groups = [(cheap, layer) for layer in sorted({name for r in cheap for name in r["layers"]})]
    groups += [
        ([record for record in cheap if record["inside"] and feature in record["features"]], "risk")
        for feature in sorted({feature for record in cheap for feature in record["features"]})
    ]
    for group, layer in groups:
        asked = [record for record in group if layer in record["layers"]]
        for tolerance in (0, 1):
            strains = [record["layers"][layer]["strains"][tolerance] for record in asked]
            yield from (asked[at] for at in nlargest(2, range(len(asked)), strains.__getitem__))


def main():
    kept = {
        json.dumps({key: record[key] for key in ("scenario", "difficulty", "answers")}): None
        for record in nearest_misses([r for name in sys.argv[1:] for r in read_records(Path(name))])
    }
    FROZEN.write_text("".join(f"{line}\n" for line in kept), encoding="utf-8")


if __name__ == "__main__":
    main()
