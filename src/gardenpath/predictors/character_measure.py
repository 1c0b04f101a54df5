"""The shared part of predictors that sum the surprisal of characters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gardenpath.core.errors import InputError
from gardenpath.core.journal import resumable
from gardenpath.lm.characters import Characters
from gardenpath.predictors.batch import Batch
from gardenpath.predictors.model_measure import ModelMeasure


@dataclass(frozen=True, eq=False)
class Letters:
    """The texts' characters end to end, with one space wherever the text has any.

    Attributes
    ----------
    surprisals : (n_characters,) in nats
    starts, stops : (n_words,) each word's own characters
    has_space : (n_words,) whether the character before the word is its space
    """

    text: str
    surprisals: np.ndarray
    starts: np.ndarray
    stops: np.ndarray
    has_space: np.ndarray

    def sums(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Sum over spans; one with an undefined character is undefined."""
        totals = np.append(0, np.cumsum(np.nan_to_num(self.surprisals)))
        gaps = np.append(0, np.cumsum(np.isnan(self.surprisals)))
        return np.where(gaps[stops] > gaps[starts], np.nan, totals[stops] - totals[starts])


@dataclass(frozen=True, kw_only=True)
class CharacterMeasure(ModelMeasure):
    """A predictor whose values come from beam summing.

    Attributes
    ----------
    beam : tokenisations kept after each byte; 0 keeps all, which only tiny inputs allow
    stretch : tokens after which the beam starts afresh from the usual tokenisation; by
        default 384. Shorter stretches of one text are read side by side, and so sooner
    """

    beam: int = 5
    stretch: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.beam <= 1000:
            raise InputError(f"{self.name}: beam can be 0 to 1,000.")

    def declare(self, batch: Batch) -> None:
        """Nothing is needed from the shared scoring pass."""

    def describe(self, batch: Batch) -> dict[str, Any]:
        routes = batch.tokenised(self.reading).model.routes
        kernel = routes.for_estimates(self.precision, rough=False).name
        return self.describe_model(batch) | {"kernel": kernel}

    @property
    def piece(self) -> str | None:
        return "text"

    @property
    def words_a_task(self) -> int:
        return 1000

    def letters(self, batch: Batch) -> Letters:
        return batch.once((self.reading, self.beam, self.stretch), lambda: self._read(batch))

    def _read(self, batch: Batch) -> Letters:
        tokenised = batch.tokenised(self.reading)
        characters = Characters(tokenised, beam=self.beam, stretch=self.stretch)
        # Every area of the same reading has the same characters.
        key = batch.cache_key(self)
        if key:
            settings = vars(self.reading) | {"beam": self.beam, "stretch": self.stretch}
            key |= {
                "settings": settings,
                "texts": batch.fingerprint(batch.starts_unit(self.context)),
            }
            key["inputs"] = key["inputs"]["revision"]
        stretches, task = range(len(characters.stretches)), "Reading characters"
        by_word = characters.by_word(
            resumable(key, stretches, characters.read, task, batch.progress)
        )
        texts = tokenised.texts
        lengths = np.array([len(word) for word in texts.words])
        has_space = texts.space_before & ~texts.starts_text & (lengths > 0)
        pairs = list(zip(by_word, texts.words, has_space.tolist(), strict=True))
        stops = np.cumsum(lengths + has_space)
        return Letters(
            "".join(" " * spaced + word for _, word, spaced in pairs),
            np.concatenate([values[not spaced :] for values, _, spaced in pairs]),
            stops - lengths,
            stops,
            has_space,
        )
