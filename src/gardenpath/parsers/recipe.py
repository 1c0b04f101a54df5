"""How a parser is trained. Nothing here needs torch."""

from dataclasses import dataclass

from gardenpath.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of `gardenpath.train`. `GRAMMARS` has other defaults for cfg and ccg.

    Attributes
    ----------
    encoder : a hub name or folder; for dependencies, a masked model is made causal
    layer : the last block used; by default two thirds of them, or three quarters
    first_adapted : the first block with adapters; above ``layer``, there are none
    rank : of the adapters
    joint_weight : 1 maximises p(derivation, words), as published; less gives the rest of the
        weight to p(derivation | words)
    transcripts : the share of sentences shown in lower case without punctuation
    masks : give forced steps probability 1, and allow one root only
    """

    language: str = "en"
    encoder: str | None = None
    layer: int | None = None
    first_adapted: int = 1
    rank: int = 16
    epochs: int = 4
    learning_rate: float = 0.0012
    batch_size: int = 256
    joint_weight: float = 0.25
    transcripts: float = 0.2
    masks: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("first_adapted", "rank", "epochs", "learning_rate", "batch_size"):
            if not getattr(self, name) > 0:
                raise InputError(f"--{name.replace('_', '-')} must be above 0.")
        if not 0 < self.joint_weight <= 1 or not 0 <= self.transcripts <= 1:
            raise InputError("--joint-weight and --transcripts are shares, of at most 1.")
