"""The description of a fitted model: the one thing that the two engines share."""

from jointrisk.model.baselines import (
    Baseline,
    Constant,
    Gompertz,
    LogBSpline,
    PiecewiseConstant,
    Weibull,
)
from jointrisk.model.bases import (
    Basis,
    BSpline,
    LinearSpline,
    NaturalSpline,
    PiecewisePolynomial,
    Polynomial,
)
from jointrisk.model.fields import as_written
from jointrisk.model.files import ModelSource, load_model, model_schema
from jointrisk.model.joint import Column, Factor, Model
from jointrisk.model.parts import (
    Association,
    AssociationType,
    CategoryCovariate,
    Event,
    Family,
    Marker,
    NumberCovariate,
)
from jointrisk.model.strata import AnyBaseline, Stratified, Stratum, plain_baselines

__all__ = [
    "AnyBaseline",
    "Association",
    "AssociationType",
    "BSpline",
    "Baseline",
    "Basis",
    "CategoryCovariate",
    "Column",
    "Constant",
    "Event",
    "Factor",
    "Family",
    "Gompertz",
    "LinearSpline",
    "LogBSpline",
    "Marker",
    "Model",
    "ModelSource",
    "NaturalSpline",
    "NumberCovariate",
    "PiecewiseConstant",
    "PiecewisePolynomial",
    "Polynomial",
    "Stratified",
    "Stratum",
    "Weibull",
    "as_written",
    "load_model",
    "model_schema",
    "plain_baselines",
]
