"""Generalised surprisal: warp(E score(v, word)), for continuations v of the context."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.lm.sampler import PUBLISHED_TOP_K, Continuations, Draws, Sampler
from gardenpath.lm.sites import Site
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.sampled_measure import Measurer, SampledMeasure
from gardenpath.pretrained.source import locate

Score = Callable[[Continuations, Continuations], Any]


@dataclass(frozen=True, kw_only=True)
class GeneralisedSurprisal(SampledMeasure):
    """A measure in the framework of Giulianelli, Opedal & Cotterell (2024).

    Without ``samples``, it is its closed form, the engine's ``measure``.
    ``protocol="published"`` repeats their code where it departs from the definition: it
    samples from the top 50 tokens only, and adds position vectors to embeddings.

    Attributes
    ----------
    per_token : apply the measure at each of a word's tokens, and sum
    pairwise : each score is a mean over the other samples, which doubles the standard error
    """

    citations: ClassVar[tuple[str, ...]] = ("giulianelli2024",)
    truncated_when_published: ClassVar[bool] = False
    per_token: ClassVar[bool] = False

    protocol: Literal["default", "published"] = "default"
    samples: int | None = None

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        """Return a number for each alternative. An anticipatory measure ignores the word."""
        raise NotImplementedError

    def warp(self, mean: float) -> float:
        return mean

    @property
    def pairwise(self) -> bool:
        return False

    @property
    def truncated(self) -> bool:
        return self.truncated_when_published and self.protocol == "published"

    @property
    def measure(self) -> str:
        return f"published_{self.name}" if self.truncated else self.name

    def sampler(self) -> Sampler | None:
        return None if self.samples is None else self.draws(self.samples, length=1)

    def draws(self, samples: int, **options: Any) -> Sampler:
        top_k = PUBLISHED_TOP_K if self.truncated else None
        return Sampler(
            samples=samples, per_token=self.per_token, top_k=top_k, seed=self.seed or 0, **options
        )

    def columns(self) -> dict[str, str]:
        unit = self.units[self.name]
        return {self.name: unit} | ({f"{self.name}_se": unit} if self.sampler() else {})

    def measurer(self, batch: Batch) -> Measurer:
        def measure(site: Site) -> tuple[float, float]:
            values, errors = np.array([self._estimate(draws) for draws in site.before]).T
            return float(values.sum()), float(np.linalg.norm(errors))

        return measure

    def _estimate(self, draws: Draws) -> tuple[float, float]:
        scores = np.asarray(self.score(draws.alternatives, draws.actual), float)
        if scores.shape != (len(draws.alternatives),):
            raise InputError(f"{self.name}: the score must be one number for each alternative.")
        mean, error = scores.mean(), scores.std(ddof=1) / np.sqrt(len(scores)) * (1 + self.pairwise)
        # The delta method, with a step that stays among the scores.
        step = 1e-3 * error
        with np.errstate(all="ignore"):
            slope = (self.warp(mean + step) - self.warp(mean - step)) / (2 * step) if step else 0
            value = self.warp(mean)
        return value, abs(slope) * error if np.isfinite(value) else np.nan


@dataclass(frozen=True, kw_only=True)
class EmbeddingDistance(GeneralisedSurprisal):
    """An expected cosine distance, to the word or, if ``pairwise``, to another alternative.

    Attributes
    ----------
    embedding : mean input embeddings, or mean hidden states in context at ``layer``
    """

    truncated_when_published: ClassVar = True

    embedding: Literal["static", "contextual"] = "static"
    layer: int | None = None

    def sampler(self) -> Sampler | None:
        if self.samples is None and self.state_layer() is None:
            return None
        return self.draws(
            50 if self.samples is None else self.samples, length=1, layer=self.state_layer()
        )

    def state_layer(self) -> int | None:
        if self.embedding == "contextual":
            depth = locate(self.reading.model).depth
            return self.check_layer(depth if self.layer is None else self.layer, depth)
        if self.layer is not None:
            raise InputError(f"{self.name}: layer goes with embedding=contextual.")
        return None

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        vectors = alternatives.directions(positions=self.truncated)
        if self.pairwise:
            return 1 - (vectors @ vectors.sum(0, dtype=float) - 1) / (len(vectors) - 1)
        return 1 - vectors @ word.directions(positions=self.truncated)[0]


@dataclass(frozen=True, kw_only=True)
class _Custom(GeneralisedSurprisal):
    """Generalised surprisal with the user's own scoring and warping functions."""

    name: ClassVar = "generalised_surprisal"
    units: ClassVar = {"generalised_surprisal": ""}
    cached: ClassVar = False

    scoring: Score
    warping: Callable[[float], float] | None
    sampling: Sampler

    def score(self, alternatives: Continuations, word: Continuations) -> np.ndarray:
        return self.scoring(alternatives, word)

    def warp(self, mean: float) -> float:
        return self.warping(mean) if self.warping else mean

    def sampler(self) -> Sampler:
        return replace(self.sampling, seed=self.seed or 0)

    def recorded_settings(self) -> dict[str, Any]:
        settings = super().recorded_settings()
        del settings["sampling"]
        functions = {"scoring": self.scoring, "warping": self.warping}
        return settings | {key: getattr(f, "__name__", None) for key, f in functions.items()}


def generalised_surprisal(
    name: str,
    score: Score,
    warp: Callable[[float], float] | None = None,
    *,
    samples: int = 512,
    length: int = 5,
    model: str | None = None,
    context: str = "text",
    seed: int | None = None,
    **sampling: Any,
) -> GeneralisedSurprisal:
    """Make a predictor, ``warp(mean of score(alternatives, word))``, with its standard error.

    Parameters
    ----------
    name : of its column
    score : given the `Continuations` drawn before a word and the word itself (one
        continuation), returns a number for each alternative
    sampling : ``words``, ``sentence``, ``temperature``, ``top_k``, ``top_p``, ``typical``,
        ``layer`` or ``per_token``; see `Sampler`
    """
    sampler = Sampler(samples=samples, length=length, **sampling)
    return _Custom(
        model,
        context=context,
        samples=samples,
        seed=seed,
        scoring=score,
        warping=warp,
        sampling=sampler,
        rename=name,
    )
