"""From the user's words to a model's tokens."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gardenpath.lm.spellings import Spellings

# A private-use character: no tokeniser joins it to what follows.
_ANCHOR = "\ue000"


class Vocabulary:
    """A tokeniser, and what the word-boundary correction needs to know about it.

    Attributes
    ----------
    size : real tokens; an output matrix may have further rows as padding
    start, end : the start-of-text and end-of-text tokens, where the model has them
    adds_space : whether a text's first word is spelled like any other, after a space
    starts_word : (size,) whether a token ends the word before it
    """

    def __init__(self, tokenizer: Any, config: Any, rows: int) -> None:
        self._tokenizer = tokenizer
        self.size = min(rows, max(tokenizer.get_vocab().values()) + 1)
        self.start = self._first_valid(
            tokenizer.bos_token_id, tokenizer.cls_token_id, getattr(config, "bos_token_id", None)
        )
        self.end = self._first_valid(tokenizer.eos_token_id, tokenizer.sep_token_id)
        self.unknown = tokenizer.unk_token_id
        one, two = self.encode(["a", "a a"])
        self.adds_space = two == one + one
        self.starts_word = self._find_word_starts(one)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Tokenise texts as they are: ``<|endoftext|>`` is thirteen characters, no command."""
        if not texts:
            return []
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self._tokenizer(list(texts), return_attention_mask=False, **options)["input_ids"]

    def encode_words(self, words: Sequence[str], before: Sequence[str]) -> list[list[int]]:
        """Tokenise each word by itself, so that no token can belong to two words.

        ``before`` is ``"start"``, ``"space"`` or ``"nothing"`` for each word. In spaced
        text this is the tokeniser's usual result, as tokens do not run across spaces.
        """
        if self.adds_space:
            leads = {"start": "", "space": "", "nothing": _ANCHOR}
        else:
            leads = {"start": "", "space": " ", "nothing": ""}
        pieces = [leads[lead] + word for word, lead in zip(words, before, strict=True)]
        distinct = list(dict.fromkeys(pieces))
        tokens = dict(zip(distinct, self.encode(distinct), strict=True))
        skipped = len(self.encode([_ANCHOR])[0]) if self.adds_space else 0
        return [
            tokens[piece][skipped if lead == "nothing" else 0 :] if word else []
            for word, piece, lead in zip(words, pieces, before, strict=True)
        ]

    def decode(self, sequences: Sequence[Sequence[int]]) -> list[str]:
        return self._tokenizer.batch_decode(
            sequences, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings.of(self._tokenizer, self.size)

    def full_stops(self) -> list[int]:
        """Return the tokens that end a sentence."""
        marks = self.encode_words(list(".?!。"), ["nothing"] * 4)
        return sorted({tokens[0] for tokens in marks if len(tokens) == 1})

    def _first_valid(self, *tokens: object) -> int | None:
        return next((t for t in tokens if isinstance(t, int) and 0 <= t < self.size), None)

    def _find_word_starts(self, word: list[int]) -> np.ndarray:
        # Decoding after a word shows the space whatever marks it: Ġ, ▁, ## or </w>.
        pairs = [[*word, token] for token in range(self.size)]
        if backend := getattr(self._tokenizer, "backend_tokenizer", None):
            texts = backend.decode_batch(pairs, skip_special_tokens=False)
        else:
            texts = self._tokenizer.batch_decode(pairs)
        starts = np.array([text.lstrip(" ").startswith("a ") for text in texts])
        if self.end is not None:
            starts[self.end] = True
        return starts
