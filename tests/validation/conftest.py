from functools import cache

import pytest

import jointrisk

whole_suite = cache(jointrisk.validate)


@pytest.fixture(scope="session")
def validation():
    """The one whole run that these tests share."""
    return whole_suite()
