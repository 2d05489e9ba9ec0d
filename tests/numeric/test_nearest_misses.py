"""Generated models on which the error estimate had least to spare, against frozen enclosures."""

import pytest

from jointrisk.validation.generated.scenario import Scenario
from tests.properties.freeze import FROZEN
from tests.properties.long_run import digest, read_records
from tests.properties.promises import TIGHT, examine

RECORDS = read_records(FROZEN)


def test_the_file_is_whole():
    assert len(RECORDS) >= 40


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: digest(record["scenario"]))
def test_every_promise_holds(record):
    outcome = examine(Scenario(**record["scenario"]), frozen=record)
    assert outcome.rows[TIGHT]
    assert outcome.broken() == []
