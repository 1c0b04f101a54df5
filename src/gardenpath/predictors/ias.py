from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from gardenpath.core.defaults import KEPT
from gardenpath.lm.sampler import MOST_TOKENS, PUBLISHED_TOP_K, Sampler
from gardenpath.lm.sites import Site
from gardenpath.predictors import calibration
from gardenpath.predictors.base import number_list
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.registry import register
from gardenpath.predictors.sampled_measure import Measurer, SampledMeasure
from gardenpath.pretrained.source import locate

if TYPE_CHECKING:
    from gardenpath.lm.forecasts import Forecasts

_MOST_DEFAULT_LAYERS = 13
_TOKENS_PER_WORD = 4


@register("ias")
@dataclass(frozen=True, kw_only=True)
class Ias(SampledMeasure):
    """Distance between the continuations sampled before the word and after it.

    Incremental alternative sampling gives a column for each horizon and layer.

    Attributes
    ----------
    horizons, layers : such as ``"1-10"`` or ``"0,6,12"``; by default at most 13 layers
    calibration : what standardises the vectors: text that the ``model`` writes, the
        ``stimuli`` (the published default), ``none``, a text file, or an earlier word table
    errors : add the standard error of each mean
    """

    units: ClassVar = {"ias": "distance"}
    citations: ClassVar = ("giulianelli2026",)
    needs_after: ClassVar = True

    samples: int = 50
    horizons: str = "1-10"
    horizon_unit: Literal["tokens", "words"] = "tokens"
    layers: str | None = None
    summary: Literal["mean", "min", "max"] = "mean"
    distance: Literal["cosine", "euclidean"] = "cosine"
    calibration: str | None = None
    errors: bool = False
    protocol: Literal["default", "published"] = "default"

    def _horizons(self) -> list[int]:
        return number_list(self.horizons, "ias:horizons", 1, MOST_TOKENS // _TOKENS_PER_WORD)

    def _layers(self) -> list[int]:
        depth = locate(self.reading.model).depth
        if self.layers is not None:
            return number_list(self.layers, "ias:layers", 0, depth)
        return (
            np.linspace(0, depth, min(depth + 1, _MOST_DEFAULT_LAYERS)).round().astype(int).tolist()
        )

    def _source(self) -> str:
        return self.calibration or ("stimuli" if self.protocol == "published" else "model")

    def columns(self) -> dict[str, str]:
        layers, endings = self._layers(), ["", "_se"][: 1 + self.errors]
        cells = [f"ias_h{horizon}_l{layer}" for horizon in self._horizons() for layer in layers]
        return {cell + ending: f"{self.distance} distance" for ending in endings for cell in cells}

    def sampler(self) -> Sampler:
        farthest, in_words = max(self._horizons()), self.horizon_unit == "words"
        return Sampler(
            samples=self.samples,
            length=min(MOST_TOKENS, (farthest + 2) * _TOKENS_PER_WORD) if in_words else farthest,
            words=farthest if in_words else None,
            top_k=PUBLISHED_TOP_K if self.protocol == "published" else None,
            seed=self.seed or 0,
        )

    def is_rough(self, sampler: Sampler) -> bool:
        return True

    def wanted(self, batch: Batch) -> np.ndarray:
        return super().wanted(batch) & (self.horizon_unit == "tokens" or batch.spaced)

    def inputs(self, batch: Batch) -> dict[str, Any]:
        return super().inputs(batch) | {"calibration": calibration.digest(self._source())}

    @property
    def piece(self) -> str | None:
        return None if self._source() == "stimuli" else "text"

    def _forecasts(self, batch: Batch) -> Forecasts:
        from gardenpath.lm.forecasts import Forecasts

        texts, in_words = batch.tokenised(self.reading), self.horizon_unit == "words"
        return Forecasts(texts.model, self._horizons(), self._layers(), in_words, texts.precision)

    def _statistics(self, batch: Batch) -> np.ndarray | None:
        texts, forecasts = batch.tokenised(self.reading), self._forecasts(batch)
        source, published = self._source(), self.protocol == "published"
        return batch.once(
            self, lambda: calibration.statistics(source, forecasts, texts, published=published)
        )

    def measurer(self, batch: Batch) -> Measurer:
        forecasts, statistics = self._forecasts(batch), self._statistics(batch)

        def measure(site: Site) -> list[float]:
            assert site.after is not None
            found = forecasts.distances(
                site.before[0].alternatives.sequences,
                site.before[0].actual.sequences[0],
                site.after.alternatives.sequences,
                calibration=statistics,
                distance=self.distance,
                summary=self.summary,
            )
            return found[: 1 + self.errors].ravel().tolist()

        return measure

    def describe(self, batch: Batch) -> dict[str, Any]:
        facts = super().describe(batch) | {"calibration": self._source()}
        if (statistics := self._statistics(batch)) is not None:
            facts[KEPT] = calibration.stored(statistics, self._forecasts(batch))
        return facts
