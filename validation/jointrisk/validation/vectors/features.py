"""What a question needs of an implementation, and what an implementation may go without."""

from collections.abc import Iterable

from jointrisk.checks import one_of
from jointrisk.model import load_model
from jointrisk.validation.generated.features import KINDS, structure_of
from jointrisk.validation.vectors.questions import (
    REFUSAL,
    Question,
    measured,
    patient_ids,
    uses_history,
)

HARD_CASES = "hard_cases"

FEATURES = {
    "basis": "the `column` of the named `basis` at `time`",
    "value": "m(t) for `marker`, at `time` and b = `effects`",
    "slope": "m'(t), likewise",
    "integral": "the integral of m from 0 to t, likewise",
    "baseline_hazard": "h0(t) for `event`, at `time`",
    "hazard": "h(t) for `event`, at `time` and b = `effects`",
    "cumulative_hazard": "H(t), the integral of h from 0, likewise",
    "survival": "exp(-H(t)), with H summed over all events, likewise",
    "posterior_mean": "the mean of b at `row`, `given` the `history` up to `landmark`, or "
    "`survival` to it too",
    "posterior_mode": "the mode of b at `row`, likewise",
    "posterior_covariance": "the covariance of b at `row` and `column`, likewise",
    "risk": "the probability of `event` within `horizon` after `landmark`, before any other event, "
    "given survival and the measurements up to it",
    "risk_over_points": "the risk over weighted `points` in place of the measurements; update the "
    "weights for survival if `weights_given` is `history`",
    **{
        f"{part}_{kind}": f"the {part} type `{kind}`"
        for part, kinds in KINDS.items()
        for kind in kinds
    },
    "baseline_stratified": "a baseline for each level of a covariate",
    "log_time": "a `log_bspline` baseline whose `scale` is `log_time`",
    "linear_extension": "a `log_bspline` baseline whose `below` or `above` is `linear`",
    "window": "an integral or an average over a `window`",
    "covariate_number": "a numeric covariate",
    "covariate_category": "a categorical covariate",
    "interaction_term": "a term that is a product, such as `time:arm`",
    "lag": "an association with a lag",
    "by": "an association whose strength depends on a covariate",
    "two_markers": "two or more markers",
    "competing_events": "two or more events",
    "family_bernoulli": "a binary marker, with the logit link",
    "family_poisson": "a count marker, with the log link",
    "three_effects": "three or more random effects",
    "other_random_terms": "a marker whose random terms are not exactly `intercept` and `time`",
    "no_measurements": "a marker without a measurement up to the landmark",
    "several_patients": "more than one patient in a question",
    HARD_CASES: "vectors graded hard",
    REFUSAL: "input that must be refused",
}


def features_of(question: Question) -> set[str]:
    """Name what a valid question needs. The whole model counts, as it has to be read."""
    model = load_model(question["model"])
    optional = {
        "three_effects": model.effect_count > 2,
        "other_random_terms": any(m.random != ("intercept", "time") for m in model.markers),
        "no_measurements": uses_history(question) and len(measured(question)) < len(model.markers),
        "several_patients": len(patient_ids(question)) > 1,
    }
    return {
        question["quantity"],
        *structure_of(model),
        *(f"covariate_{covariate.type}" for covariate in model.covariates.values()),
        *(name for name, present in optional.items() if present),
    }


def checked_features(option: str, names: str | Iterable[str]) -> frozenset[str]:
    listed = [names] if isinstance(names, str) else names
    return frozenset(one_of(option, name, list(FEATURES)) for name in listed)
