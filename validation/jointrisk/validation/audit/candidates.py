"""The mistakes to try, each made to answer for a sample.

Making a mistake under every draw of the parameters would take minutes. It is made once, at their
mean, and carried over to the mean risk.
"""

from collections.abc import Iterator
from dataclasses import replace

from jointrisk.cohort import Floats
from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.mistakes import MISTAKES, Mistake, Question, Target, Variant

_SUMMARIES = ("plug_in_mean", "plug_in_mode", "median_risk")
"""Who takes a centre in the place of the mean over b usually does so for the parameters too."""


def candidates(sample: Sample) -> Iterator[Mistake]:
    for mistake in MISTAKES.values():
        if mistake.applies(sample.question):
            yield _adapted(sample, mistake)
    if (model := sample.own_model) is not None:
        fixed = Variant("", lambda question: replace(question, model=model).right)
        yield Mistake(
            "draws_ignored",
            "It holds the parameters at the model's values, instead of averaging over the draws.",
            (_answering(sample, fixed, averaged=False),),
        )


def _adapted(sample: Sample, mistake: Mistake) -> Mistake:
    def search(question: Question, _: Target) -> Iterator[Variant]:
        found = mistake.search(question, sample.unaveraged_target) if mistake.search else ()
        return (_answering(sample, each) for each in found)

    variants = [_answering(sample, each) for each in mistake.variants]
    if sample.own_model is not None and mistake.name in _SUMMARIES:
        centred = (replace(v, label=f"{v.label}, and the parameters too") for v in mistake.variants)
        variants = [*(_answering(sample, each, averaged=False) for each in centred), *variants]
    return replace(mistake, variants=tuple(variants), search=search)


def _answering(sample: Sample, variant: Variant, *, averaged: bool = True) -> Variant:
    def compute(_: Question) -> Floats:
        risks = sample.risks(variant)
        return sample.averaged(risks) if averaged else risks

    return replace(variant, compute=compute)
