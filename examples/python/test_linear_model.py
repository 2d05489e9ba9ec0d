from linear_model import answer

from jointrisk.testing import assert_conforms


def test_predictions_are_right() -> None:
    assert_conforms(answer, allow_unsupported=True, search=20, timeout=60)
