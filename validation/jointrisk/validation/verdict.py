"""What an audit, a score or a report concludes."""

from typing import Literal

Verdict = Literal["pass", "fail", "inconclusive"]
