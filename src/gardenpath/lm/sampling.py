"""Drawing continuations. Samples share their context's cache, and equal prefixes are merged."""

import hashlib
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gardenpath.lm.branching import Stems, scoring_passages, stems
from gardenpath.lm.decoders import Distributions, noise_width
from gardenpath.lm.head import ROWS_PER_PRODUCT
from gardenpath.lm.model import LanguageModel
from gardenpath.lm.sampler import LONGEST_ACTUAL, PADDING, Continuations, Draws, Sampler
from gardenpath.lm.texts import Tokenised
from gardenpath.stimuli.sentences import from_punctuation

_TOKENS_AT_ONCE = {"cpu": 4096, "cuda": 32768}


def draw(texts: Tokenised, wanted: np.ndarray, sampler: Sampler) -> Iterator[tuple[int, Draws]]:
    """Yield the draws at each wanted state that has a context, in no fixed order."""
    if sampler.per_token:
        actual = {state: [int(texts.targets[state])] for state in wanted.tolist()}
    else:
        pairs = zip(texts.first_state.tolist(), texts.spelled, strict=True)
        actual = {state: tokens[:LONGEST_ACTUAL] for state, tokens in pairs if tokens}
    model = texts.model
    budget = _TOKENS_AT_ONCE.get(model.device.type, _TOKENS_AT_ONCE["cpu"])
    # Samples of words end well before their limit.
    expected = min(sampler.length, 2 * (sampler.words or sampler.length))
    at_once = max(1, budget // (sampler.samples * expected))
    passages = scoring_passages(texts, wanted, room=max(sampler.length, LONGEST_ACTUAL))
    for group in stems(texts, passages, at_once=at_once):
        states = group.states.tolist()
        with torch.inference_mode():
            drawn = _Growth(model, group, sampler, [actual.get(s, []) for s in states]).run()
        yield from zip(states, drawn, strict=True)


class _Growth:
    """The samples of some states, grown together. Each state's last row is its actual word."""

    def __init__(
        self, model: LanguageModel, group: Stems, sampler: Sampler, actual: list[list[int]]
    ) -> None:
        self._model, self._group, self._sampler = model, group, sampler
        forest, per_state = group.context.forest, sampler.samples + 1
        self._streams = [_stream(sampler.seed, forest.tokens[forest.path(n)]) for n in group.nodes]
        rows, width = len(actual) * per_state, max(sampler.length, *map(len, actual))
        self._is_actual = np.arange(rows) % per_state == sampler.samples
        self._limits = np.full(rows, sampler.length)
        self._limits[self._is_actual] = [len(tokens) for tokens in actual]
        self._tokens = np.full((rows, width), PADDING)
        for row, tokens in zip(np.flatnonzero(self._is_actual), actual, strict=True):
            self._tokens[row, : len(tokens)] = tokens
        self._log_probabilities, self._entropies = np.zeros((2, rows, width), np.float32)
        self._words = np.zeros(rows, int)
        self._layers = () if sampler.layer is None else (sampler.layer,)
        self._sums = np.zeros((rows, model.network.config.hidden_size * len(self._layers)), "f")
        self._pooled = np.zeros(rows)

    def run(self) -> list[Draws]:
        context, end = self._group.context, self._model.vocabulary.end
        live = np.flatnonzero(self._limits)
        nodes, final = self._group.nodes, self._group.final
        places = live // (self._sampler.samples + 1)
        for step in range(self._tokens.shape[1]):
            self._choose(final, places, live, step)
            live, places = self._without_ended(live, places, step)
            tokens = self._tokens[live, step]
            goes_on = (step + 1 < self._limits[live]) & (tokens != end)
            needed = goes_on | (bool(self._layers) & ((tokens != end) | (step == 0)))
            if not needed.any():
                break
            pairs = np.stack([nodes[places], tokens])[:, needed]
            (parents, new), places = np.unique(pairs, axis=1, return_inverse=True)
            added = context.extend(
                new, parents, layers=self._layers, rough=self._is_rough(step + 1)
            )
            nodes, final, places = added.nodes, added.final, places.ravel()
            for states in added.hidden.values():
                self._sums[live[needed]] += states[places]
                self._pooled[live[needed]] += 1
            live, places = live[goes_on], places[goes_on[needed]]
            if not len(live):
                break
        samples = self._sampler.samples
        return [
            Draws(
                self._rows(first, first + samples), self._rows(first + samples, first + samples + 1)
            )
            for first in range(0, len(self._tokens), samples + 1)
        ]

    def _is_rough(self, step: int) -> bool:
        # Many samples share their first two distributions, whose errors would not average out.
        return step > 1 and self._sampler.may_be_rough

    def _choose(self, final: Tensor, places: np.ndarray, live: np.ndarray, step: int) -> None:
        """Give each live row its next token, from the distribution at its place."""
        used, places = np.unique(places, return_inverse=True)
        head = self._group.context.head(len(used), rough=self._is_rough(step))
        shape = self._sampler.samples + 1, noise_width(len(head.token_of_column))
        noise = np.concatenate([s.standard_exponential(shape, np.float32) for s in self._streams])
        noise = np.maximum(noise, 1e-20)
        order = np.argsort(places, kind="stable")
        live, places = live[order], places[order]
        first = 0
        for states in final[used].tensor_split(-(-len(used) // ROWS_PER_PRODUCT)):
            span = slice(*np.searchsorted(places, [first, first + len(states)]))
            rows, distributions = live[span], Distributions(head, states, self._sampler)
            given = np.where(
                self._is_actual[rows], head.column_of_token[self._tokens[rows, step]], -1
            )
            arrays = places[span] - first, noise[rows], given
            local, own_noise, columns = (torch.from_numpy(one).to(final.device) for one in arrays)
            columns, log_probabilities = distributions.draw(local, own_noise, columns)
            self._tokens[rows, step] = head.token_of_column[columns.cpu().numpy()]
            self._log_probabilities[rows, step] = log_probabilities.cpu()
            self._entropies[rows, step] = distributions.entropies[local].cpu()
            first += len(states)

    def _without_ended(
        self, live: np.ndarray, places: np.ndarray, step: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take back each token that lies past the last word or the sentence."""
        sampler, vocabulary = self._sampler, self._model.vocabulary
        tokens = self._tokens[live, step]
        opens = vocabulary.starts_word[tokens] | (step == 0)
        self._words[live] += opens
        ended = self._words[live] > (sampler.words or np.inf)
        if sampler.sentence and step:
            texts = vocabulary.decode(self._tokens[live, : step + 1].tolist())
            ended |= [_is_past_sentence(*pair) for pair in zip(texts, opens, strict=True)]
        ended &= ~self._is_actual[live]
        self._tokens[live[ended], step] = PADDING
        self._log_probabilities[live[ended], step] = self._entropies[live[ended], step] = 0
        return live[~ended], places[~ended]

    def _rows(self, start: int, stop: int) -> Continuations:
        rows = slice(start, stop), slice(self._limits[start])
        means = self._sums[start:stop] / np.maximum(self._pooled[start:stop, None], 1)
        return Continuations(
            self._model,
            self._tokens[rows],
            self._log_probabilities[rows],
            self._entropies[rows],
            means if self._layers else None,
        )


def _stream(seed: int, context: np.ndarray) -> np.random.Generator:
    """A context has its own random numbers, whatever else is in the job."""
    digest = hashlib.sha256(context.astype("<i8").tobytes()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:16])])


def _is_past_sentence(text: str, opens_word: bool) -> bool:
    if "\n" in text.lstrip():
        return True
    numbers = from_punctuation(text.split()[-3:]) if opens_word else None
    return numbers is not None and len(numbers) > 1 and bool(numbers[-1] > numbers[-2])
