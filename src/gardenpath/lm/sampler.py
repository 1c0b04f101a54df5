"""What to sample from a model, and what comes back. Nothing here needs torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from gardenpath.core.errors import InputError

if TYPE_CHECKING:
    from gardenpath.lm.model import LanguageModel

MOST_SAMPLES = 10_000
MOST_TOKENS = 256
LONGEST_ACTUAL = 64
PUBLISHED_TOP_K = 50
PADDING = -1
# More samples have so small an error that eight-bit products would add to it.
_MOST_ROUGH_SAMPLES = 1024


@dataclass(frozen=True, kw_only=True)
class Sampler:
    """How continuations are drawn. Each ends at the end-of-text token, or at its limit.

    Attributes
    ----------
    length : the most tokens
    words, sentence : also end after this many words, or with the sentence or line
    temperature, top_k, top_p, typical : the decoder, applied in this order
    layer : keep each continuation's mean state at this layer, in context
    per_token : draw before every token of the text, and not only before every word
    """

    samples: int
    length: int
    words: int | None = None
    sentence: bool = False
    temperature: float = 1.0
    top_k: int | None = None
    top_p: float = 1.0
    typical: float = 1.0
    layer: int | None = None
    per_token: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.samples <= MOST_SAMPLES or not 1 <= self.length <= MOST_TOKENS:
            raise InputError(
                f"Draw 2 to {MOST_SAMPLES:,} samples of 1 to {MOST_TOKENS} tokens, not "
                f"{self.samples} of {self.length}."
            )
        if not (0 < self.temperature < np.inf and 0 < self.top_p <= 1 and 0 < self.typical <= 1):
            raise InputError("temperature must be above 0; top_p and typical above 0, at most 1.")
        if (self.top_k is not None and self.top_k < 1) or self.seed < 0:
            raise InputError("top_k must be at least 1, and seed at least 0.")

    @property
    def may_be_rough(self) -> bool:
        """Tell whether later tokens can be drawn with eight-bit products."""
        is_long = self.length > 2 and self.words != 1
        return is_long and self.samples <= _MOST_ROUGH_SAMPLES and self.layer is None


@dataclass(frozen=True, eq=False)
class Continuations:
    """Token sequences that follow one context.

    Attributes
    ----------
    tokens : (n, most tokens), padded with -1. An end-of-text token is kept.
    token_log_probabilities, token_entropies : (n, most tokens) in nats, padded with 0; of
        each token, and of the distribution that it came from
    states : (n, width) mean hidden states in context, if the sampler has a ``layer``
    """

    model: LanguageModel
    tokens: np.ndarray
    token_log_probabilities: np.ndarray
    token_entropies: np.ndarray
    states: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def log_probabilities(self) -> np.ndarray:
        return self.token_log_probabilities.sum(1, dtype=float)

    @cached_property
    def sequences(self) -> list[list[int]]:
        """The tokens without padding. End of text stays only where it is all there is."""
        end = self.model.vocabulary.end
        rows = [[token for token in row if token != PADDING] for row in self.tokens.tolist()]
        return [row[:-1] if len(row) > 1 and row[-1] == end else row for row in rows]

    @cached_property
    def texts(self) -> list[str]:
        """The continuations as text, without surrounding white space."""
        return [text.strip() for text in self.model.vocabulary.decode(self.sequences)]

    def begin_with(self, other: Continuations) -> np.ndarray:
        """Tell which of them begin with the tokens of another's first sequence."""
        prefix = other.sequences[0]
        return np.array([row[: len(prefix)] == prefix for row in self.sequences])

    def directions(self, *, positions: bool = False) -> np.ndarray:
        """(n, width) unit vectors: the ``states`` if kept, or else mean input embeddings.

        ``positions`` adds the model's position vectors to those, if it has any.
        """
        vectors = self.states
        if vectors is None:
            vectors = self.model.mean_embeddings(self.sequences, positions=positions)
        return unit_rows(vectors)


@dataclass(frozen=True, eq=False)
class Draws:
    """The alternatives at one place in a text, and the word (or token) that stands there."""

    alternatives: Continuations
    actual: Continuations


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
