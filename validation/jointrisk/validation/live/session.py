"""One live test, from the greeting to the report."""

import warnings
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from jointrisk.errors import InputError, InputWarning
from jointrisk.validation.live.invariance import check_invariances
from jointrisk.validation.live.peer import Peer
from jointrisk.validation.live.saving import save_case
from jointrisk.validation.live.search import search
from jointrisk.validation.vectors.criteria import Criteria
from jointrisk.validation.vectors.records import VectorSet, shipped
from jointrisk.validation.vectors.report import Allowance, Check, Report
from jointrisk.validation.vectors.scoring import score


def run_live(
    peer: Peer,
    vectors: VectorSet,
    criteria: Criteria,
    allowance: Allowance,
    *,
    cases: int,
    seed: int,
    save_to: Path,
    progress: Callable[[str], None],
) -> Report:
    with closing(peer):
        if fault := peer.start():
            assert fault.kind != "answered"
            start = Check("start", "start", fault.kind, fault.detail)
            return Report(vectors.version, criteria, allowance, (start,))
        progress("asking the vectors")
        replies = {
            v.id: peer.ask(vectors.question(v.question), v.features) for v in vectors.vectors
        }
        criteria = criteria.given_the_digits_of(replies.values())
        checks = score(vectors.vectors, replies, criteria)
        progress("checking the invariances")
        peer.renew_patience()
        checks += check_invariances(peer, vectors.vectors, replies, criteria)
        found = None
        if cases:
            progress("searching for a disagreement")
            # The search keeps to the features that the chosen version of the vectors has.
            peer.unsupported |= shipped().features_used - vectors.features_used
            searched, found = search(peer, criteria, cases, seed)
            checks.append(searched)
    report = Report(vectors.version, criteria, allowance, tuple(checks))
    try:
        return replace(report, saved_case=save_case(found, save_to) if found else None)
    except InputError as error:
        # The verdict is worth more than the files.
        warnings.warn(f"the case was not saved: {error}", InputWarning, stacklevel=3)
        return report
