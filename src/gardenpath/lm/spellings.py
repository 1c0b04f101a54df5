"""The bytes that each token stands for, sorted so that a prefix is a range."""

import json
import re
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f]{2})>")


class Spellings:
    """Special tokens have no bytes.

    Attributes
    ----------
    of_token : each token's bytes
    tokens : (vocabulary size,) the tokens in the order of their bytes
    """

    def __init__(self, of_token: list[bytes]) -> None:
        self.of_token = of_token
        self.tokens = np.array(sorted(range(len(of_token)), key=of_token.__getitem__))
        self._sorted = [of_token[token] for token in self.tokens.tolist()]

    @classmethod
    def of(cls, tokenizer: Any, size: int) -> Spellings:
        """Read a byte-level or SentencePiece vocabulary."""
        backend = getattr(tokenizer, "backend_tokenizer", None)
        decoder = backend.decoder.__getstate__() if backend and backend.decoder else b"{}"
        byte_level = "ByteLevel" in json.dumps(json.loads(decoder))
        added, alphabet = tokenizer.added_tokens_decoder, _byte_alphabet()
        of_token = [b""] * size
        for text, token in tokenizer.get_vocab().items():
            if token >= size or (token in added and added[token].special):
                continue
            if byte := _BYTE_TOKEN.fullmatch(text):
                of_token[token] = bytes.fromhex(byte[1])
            elif byte_level and token not in added:
                of_token[token] = text.translate(alphabet).encode("latin-1", "replace")
            else:
                of_token[token] = text.replace("▁", " ").encode()
        return cls(of_token)

    def ranges(self, text: bytes) -> list[tuple[int, int, int]]:
        """Locate the tokens that begin with each prefix of the text, while there are any.

        In ``(start, longer, stop)``, the tokens before ``longer`` are the prefix itself.
        """
        found, start, stop = [], 0, len(self._sorted)
        for length in range(1, len(text) + 1):
            prefix = text[:length]
            start = bisect_left(self._sorted, prefix, start, stop)
            stop = bisect_left(self._sorted, prefix + b"\xff" * 256, start, stop)
            if start == stop:
                break
            found.append((start, bisect_right(self._sorted, prefix, start, stop), stop))
        return found


def _byte_alphabet() -> dict[int, int]:
    """Byte-level vocabularies write the bytes that do not print as characters from U+0100 on."""
    printable = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    return dict(enumerate((byte for byte in range(256) if byte not in printable), 0x100))
