"""The sizes of the learning experiment."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """
    Attributes
    ----------
    states, symbols, topologies, weights : the grid of random automata
    strings : for training, validation and test
    vocabulary : a corpus's rarer words become one symbol
    lstm, transformer : the width; and the layers, width and heads
    budget : the symbols to train on while the rate falls to 0; None, to go by validation alone
    """

    states: tuple[int, ...]
    symbols: tuple[int, ...]
    topologies: int
    weights: int
    strings: tuple[int, int, int]
    vocabulary: int
    runs: int
    lstm: int
    transformer: tuple[int, int, int]
    dropout: float
    learning_rate: float
    batch: int
    budget: int | None
    note: str


PRESETS = {
    "small": Preset(
        states=(16,),
        symbols=(32,),
        topologies=24,
        weights=1,
        strings=(20_000, 500, 2000),
        vocabulary=1000,
        runs=1,
        lstm=96,
        transformer=(2, 64, 4),
        dropout=0,
        learning_rate=6e-3,
        batch=1024,
        budget=600_000,
        note="Scaled down from Someya et al. (2025): 24 automata of one size for their 225; one "
        "run for five; an LSTM of 96 units for 512; a Transformer of 2 × 64 for 4 × 768; and "
        "600,000 training symbols, without dropout, where they train until validation stalls.",
    ),
    "paper": Preset(
        states=(16, 24, 32),
        symbols=(32, 48, 64),
        topologies=5,
        weights=5,
        strings=(20_000, 5000, 5000),
        vocabulary=50_000,
        runs=5,
        lstm=512,
        transformer=(4, 768, 12),
        dropout=0.1,
        learning_rate=5e-4,
        batch=2048,
        budget=None,
        note="The sizes are those of Someya et al. (2025).",
    ),
}
