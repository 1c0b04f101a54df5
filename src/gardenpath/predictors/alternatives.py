from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Literal

from gardenpath.core.defaults import TEXT
from gardenpath.lm.sampler import PUBLISHED_TOP_K, Sampler
from gardenpath.lm.sites import Site
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register
from gardenpath.predictors.sampled_measure import Measurer, SampledMeasure


@register("alternatives")
@dataclass(frozen=True, kw_only=True)
class Alternatives(SampledMeasure):
    """Commonest beginnings of the continuations sampled just before the word.

    Each has its share of the samples and, in brackets, how one of them went on. With the
    same settings as `Ias`, these are the samples that it used.
    """

    units: ClassVar = {"alternatives": TEXT}

    samples: int = 50
    length: int = 10
    shown: int = 5
    protocol: Literal["default", "published"] = "default"

    def sampler(self) -> Sampler:
        top_k = PUBLISHED_TOP_K if self.protocol == "published" else None
        return Sampler(samples=self.samples, length=self.length, top_k=top_k, seed=self.seed or 0)

    def measurer(self, batch: Batch) -> Measurer:
        def describe(site: Site) -> list[str]:
            samples = [text.split() or ["(end)"] for text in site.before[0].alternatives.texts]
            rests = {first: " ".join(rest) for first, *rest in reversed(samples)}
            common = Counter(words[0] for words in samples).most_common(self.shown)
            shares = (f"{count / self.samples:.0%} {w} [{rests[w]}]" for w, count in common)
            return [" | ".join(share.removesuffix(" []") for share in shares)]

        return describe
