"""Mistakes, as an implementation that averages over the parameters' draws would show them.

Making each mistake under every draw would take minutes. It is made once, at their mean.
"""

from collections.abc import Iterator
from dataclasses import replace

from jointrisk.validation.audit.sample import Sample
from jointrisk.validation.mistakes import Mistake, Question, Target, Variant

_SUMMARIES = ("plug_in_mean", "plug_in_mode", "median_risk")
"""Who takes a centre in the place of the mean over b usually does so for the parameters too."""


def averaged(sample: Sample, mistake: Mistake) -> Mistake:
    if sample.own_model is None:
        return mistake

    def carried(variant: Variant) -> Variant:
        return replace(variant, compute=lambda asked: sample.averaged(variant.risks(asked)))

    def search(question: Question, _: Target) -> Iterator[Variant]:
        if mistake.search:
            yield from map(carried, mistake.search(question, sample.unaveraged_target))

    variants = tuple(map(carried, mistake.variants))
    if mistake.name in _SUMMARIES:
        centred = (
            replace(each, label=f"{each.label}, and likewise for the parameters")
            for each in mistake.variants
        )
        variants = (*centred, *variants)
    return replace(mistake, variants=variants, search=search)


def of_draws(sample: Sample) -> list[Mistake]:
    """Return the mistakes that only draws give an occasion for."""
    if (model := sample.own_model) is None:
        return []
    fixed = Variant("", lambda question: replace(question, model=model).right)
    description = "It holds the parameters at the model's values, instead of averaging over draws."
    return [Mistake("draws_ignored", description, (fixed,))]
