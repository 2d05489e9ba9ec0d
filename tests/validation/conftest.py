import pytest

import jointrisk


@pytest.fixture(scope="session")
def validation():
    """The one whole run that these tests share."""
    return jointrisk.validate()
