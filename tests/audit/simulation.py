"""Verdicts on simulated samplers. `python -m tests.audit.simulation` prints the manual's table.

A sampler draws b from the posterior, and keeps its last draw with a fixed chance, as a Metropolis
chain does. It reports the naive standard error, which that makes too small by a known factor.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

import jointrisk
from jointrisk.tables import read_patients, read_results
from jointrisk.validation.audit import judge
from jointrisk.validation.audit.asking import Asked
from jointrisk.validation.audit.spread import noise_of, spreads
from tests.audit.implementation import each_patient, normal_points
from tests.audit.support import PBC, WEIBULL

HORIZONS = (1.0, 2.0, 5.0)


@dataclass(frozen=True)
class Sampler:
    draws: int
    too_small: float = 1.0
    shared: bool = False
    """Every patient gets the same quantiles, which correlates them as much as is possible."""
    runs: int = 1
    landmark: float = 5.0
    past: float = 1.0
    """The factor on the hazard that updates the weights. Anything but 1 is a mistake."""
    bias: float = 0.0
    """Relative, in the first patient's risks."""


@cache
def _population(landmark, past):
    """Return each patient's risks at many values of b, in order, and their cumulative weights."""
    found = []
    for one in each_patient(WEIBULL, PBC, landmark):
        z, weights = one.weighted(one.past(past), normal_points)
        risks = one.risks_at(z, HORIZONS).T
        order = np.argsort(risks[:, 1])
        found.append((risks[order], np.cumsum(weights[order])))
    return found


@cache
def _template(landmark):
    """Return a real audit to put other numbers into, and the SD and skewness of each risk."""
    right = jointrisk.predict(WEIBULL, PBC, landmark=landmark, horizon=HORIZONS)
    model = jointrisk.load_model(WEIBULL)
    everyone = read_patients(model, PBC, np.inf)
    asked = Asked(model, everyone, read_results(model, [right], everyone.ids))
    return jointrisk.audit(model, PBC, right.assign(se=1e-4)), spreads(asked, np.zeros(len(right)))


def _run(sampler, rng):
    stay = (sampler.too_small**2 - 1) / (sampler.too_small**2 + 1)
    population = _population(sampler.landmark, sampler.past)
    shape = 1 if sampler.shared else len(population), sampler.draws
    latest = np.maximum.accumulate(np.arange(sampler.draws) * (rng.random(shape) >= stay), axis=1)
    chains = np.take_along_axis(rng.random(shape), latest, axis=1)
    chains = np.broadcast_to(chains, (len(population), sampler.draws))
    pairs = zip(population, chains, strict=True)
    draws = np.array([risks[np.searchsorted(sums[:-1], u)].T for (risks, sums), u in pairs])
    draws[0] *= 1 + sampler.bias
    return draws.mean(axis=2).ravel(), draws.std(axis=2, ddof=1).ravel() / np.sqrt(sampler.draws)


def verdicts(sampler, trials, seed=1):
    """Judge each trial as an audit does, but with the engines' work done once."""
    rng = np.random.default_rng(seed)
    audit, spread = _template(sampler.landmark)
    expected = np.array([row.numeric.value for row in audit.rows])
    criteria, from_runs = audit.criteria, sampler.runs > 1
    if from_runs:
        criteria = replace(criteria, se_factor=1.0, degrees_of_freedom=sampler.runs - 1)
    counts = Counter()
    for _ in range(trials):
        risks, errors = np.array([_run(sampler, rng) for _ in range(sampler.runs)]).swapaxes(0, 1)
        se = risks.std(axis=0, ddof=1) / np.sqrt(sampler.runs) if from_runs else errors[0]
        se = noise_of(se, expected, *spread, from_runs=from_runs).se
        cells = zip(audit.rows, risks.mean(axis=0), se, strict=True)
        rows = [replace(row, risk=risk, se=error) for row, risk, error in cells]
        counts[judge(criteria, rows, ())[0]] += 1
    return counts


TABLE = {
    "correct, 200 independent draws": (Sampler(200), 4000),
    "correct, 200 draws, se 2.5 times too small": (Sampler(200, 2.5), 4000),
    "the same from landmark 0, where risks are skewed": (Sampler(200, 2.5, landmark=0.0), 4000),
    "correct, 3,000 draws, se 2.5 times too small": (Sampler(3000, 2.5), 2000),
    "correct, 200 draws shared by all, se 1.25 times too small": (Sampler(200, 1.25, True), 4000),
    "correct, 2 runs of 200 such sticky draws": (Sampler(200, 2.5, runs=2), 2000),
    "correct, 5 runs of 200 shared draws": (Sampler(200, shared=True, runs=5), 2000),
    "correct, 150,000 draws, se 2.5 times too small": (Sampler(150_000, 2.5), 30),
    "no landmark update, 200 draws": (Sampler(200, 1.4, past=0.0), 500),
    "no landmark update, 1,000 draws": (Sampler(1000, 1.4, past=0.0), 500),
    "no landmark update, 3,000 draws": (Sampler(3000, 1.4, past=0.0), 500),
    "ten times the hazard in the update, 200 draws": (Sampler(200, 1.4, past=10.0), 500),
    "one patient 5% too high, 3,000 draws": (Sampler(3000, 1.4, bias=0.05), 500),
    "one patient 10% too high, 3,000 draws": (Sampler(3000, 1.4, bias=0.1), 500),
}

if __name__ == "__main__":
    print("| sampler | trials | fail | inconclusive | pass |\n|---|---|---|---|---|")
    for label, (sampler, trials) in TABLE.items():
        counts = verdicts(sampler, trials)
        shares = (f"{counts[each] / trials:.1%}" for each in ("fail", "inconclusive", "pass"))
        print("|", " | ".join([label, f"{trials:,}", *shares]), "|", flush=True)
