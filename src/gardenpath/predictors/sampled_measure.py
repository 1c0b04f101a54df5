"""The shared part of predictors that look at sampled continuations."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import Sampler
from gardenpath.lm.sites import Site
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.model_measure import ModelMeasure

Measurer = Callable[[Site], Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class SampledMeasure(ModelMeasure):
    """A predictor that makes a row of values from each word's draws.

    Predictors with equal readings and samplers share their samples.

    Attributes
    ----------
    needs_after : whether it also needs the draws after the word
    seed : by default the one given to `annotate`
    """

    needs_after: ClassVar[bool] = False

    seed: int | None = None

    def sampler(self) -> Sampler | None:
        """Say how to sample, or return None if these settings have an exact ``measure``."""
        raise NotImplementedError

    def measurer(self, batch: Batch) -> Measurer:
        """Return the function that gives a word's value in each column."""
        raise NotImplementedError

    def wanted(self, batch: Batch) -> np.ndarray:
        """Mark the words to measure: those that the user gets a row for."""
        return np.isin(np.arange(len(batch.words)), batch.stimuli.word_of_row)

    def recorded_settings(self) -> dict[str, Any]:
        settings = super().recorded_settings()
        return settings if self.sampler() else {k: v for k, v in settings.items() if k != "seed"}

    def inputs(self, batch: Batch) -> dict[str, Any]:
        if self.sampler() is None:
            return super().inputs(batch)
        return super().inputs(batch) | {"wanted": self.wanted(batch)}

    @property
    def piece(self) -> str | None:
        return "text" if self.sampler() else super().piece

    @property
    def words_a_task(self) -> int:
        return 100 if self.sampler() else super().words_a_task

    @property
    def shared_work(self) -> Hashable:
        return (self.reading, sampler) if (sampler := self.sampler()) else self

    def declare(self, batch: Batch) -> None:
        if (sampler := self.sampler()) is None:
            return super().declare(batch)
        return batch.sampling.need(self, sampler)

    def __call__(self, batch: Batch) -> dict[str, np.ndarray]:
        if (sampler := self.sampler()) is None:
            return super().__call__(batch)
        return batch.sampling.values(self, sampler)

    def describe(self, batch: Batch) -> dict[str, Any]:
        if (sampler := self.sampler()) is None:
            return super().describe(batch)
        routes = batch.tokenised(self.reading).model.routes
        kernel = routes.for_estimates(self.precision, rough=self.is_rough(sampler)).name
        return self.describe_model(batch) | {"sampler": vars(sampler), "kernel": kernel}

    def is_rough(self, sampler: Sampler) -> bool:
        """Tell whether some of the work can use eight-bit products."""
        return sampler.may_be_rough

    def check_layer(self, layer: int, depth: int) -> int:
        if not 0 <= layer <= depth:
            raise InputError(f"{self.name}: {self.reading.model} has layers 0 to {depth}.")
        return layer
