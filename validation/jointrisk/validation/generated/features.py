"""The names of the optional things that a model can use."""

from jointrisk.model import LogBSpline, Model, plain_baselines

KINDS = {
    "baseline": ("constant", "weibull", "gompertz", "piecewise_constant", "log_bspline"),
    "basis": ("linear_spline", "polynomial", "natural_spline", "bspline", "piecewise_polynomial"),
    "association": ("value", "slope", "cumulative", "average"),
}
"""Simplest first, since Hypothesis shrinks towards the start."""

REFINEMENTS = frozenset({"window", "baseline_stratified", "log_time", "linear_extension"})


def structure_of(model: Model) -> set[str]:
    """Name the model's kinds of baseline, basis and association, and how it combines them."""
    associations = [each for event in model.events for each in event.associations]
    terms = [term for marker in model.markers for term in (*marker.fixed, *marker.random)]
    baselines = [each for event in model.events for _, each in plain_baselines(event.baseline)]
    splines = [each for each in baselines if isinstance(each, LogBSpline)]
    optional = {
        "window": any(association.window for association in associations),
        "baseline_stratified": bool(model.stratifiers),
        "log_time": any(spline.scale == "log_time" for spline in splines),
        "linear_extension": any("linear" in (spline.below, spline.above) for spline in splines),
        "lag": any(association.lag for association in associations),
        "by": any(association.by != "intercept" for association in associations),
        "interaction_term": any(":" in term for term in terms),
        "two_markers": len(model.markers) > 1,
        "competing_events": len(model.events) > 1,
    }
    return {
        *(f"baseline_{baseline.type}" for baseline in baselines),
        *(f"basis_{basis.type}" for basis in model.bases.values()),
        *(f"association_{association.type}" for association in associations),
        *(f"family_{marker.family}" for marker in model.markers if marker.family != "gaussian"),
        *(name for name, present in optional.items() if present),
    }
