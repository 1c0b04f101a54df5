"""Local entropy, and how it relates to what learners reach."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product

import numpy as np
import pandas as pd

from gardenpath.analyses.locality import languages as sources
from gardenpath.analyses.locality.languages import Language
from gardenpath.analyses.locality.presets import PRESETS, Preset
from gardenpath.core import files
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, check_choice
from gardenpath.core.files import PathLike
from gardenpath.core.journal import resumable
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.result import Result
from gardenpath.core.version import __version__
from gardenpath.stats.locality.automata import Automaton

ARCHITECTURES = ("lstm", "transformer")
_HIGHEST_ORDER, _MOST_SEEDS = 10, 100


def locality(
    corpus: PathLike | Sequence[str] | Automaton | None = None,
    *,
    perturbation: ColumnNames = None,
    seeds: int = 1,
    order: int = 5,
    learn: bool = False,
    preset: str | Preset = "small",
    device: str | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Compute m-local entropy, for m from 2 to ``order``. See docs/locality.md.

    Parameters
    ----------
    corpus : a file or list with one sentence a line; or an `Automaton`, or its JSON file.
        Without any, the languages are the preset's random automata.
    perturbation, seeds : the reorderings of a corpus, and how many of each random one
    learn : also train an LSTM and a Transformer on each language
    preset : ``"small"`` or ``"paper"``
    """
    if isinstance(preset, str):
        check_choice("--preset", preset, PRESETS)
        preset = PRESETS[preset]
    if not 2 <= order <= _HIGHEST_ORDER or not 1 <= seeds <= _MOST_SEEDS:
        raise InputError(
            f"--order is from 2 to {_HIGHEST_ORDER}, and --seeds from 1 to {_MOST_SEEDS}."
        )
    if isinstance(corpus, str | os.PathLike) and files.extension(corpus) == ".json":
        corpus = sources.read_automaton(corpus)
    if corpus is None:
        languages = list(sources.random_automata(preset, seed))
    elif isinstance(corpus, Automaton):
        languages = [sources.from_automaton(corpus, "automaton", "", preset, seed)]
    else:
        languages = list(
            sources.from_corpus(corpus, split_names(perturbation), seeds, preset, seed)
        )
    rows = []
    for done, language in enumerate(languages):
        if progress:
            progress("Local entropy", done, len(languages))
        rows += [
            (language.name, m, *pair) for m, pair in enumerate(language.entropies(order)[1:], 2)
        ]
    entropy = pd.DataFrame(rows, columns=["language", "m", "entropy", "held_out"])
    found = {"local_entropy": entropy}
    if learn:
        found["learning"] = _learned(languages, preset, seed, device, progress)
        found["correlations"] = _correlations(languages, entropy, found["learning"])
    settings = {"exact": corpus is None or isinstance(corpus, Automaton), "preset": asdict(preset)}
    return Result("locality", found, {}, settings | {"seed": seed, "gardenpath": __version__})


def _learned(
    languages: list[Language],
    preset: Preset,
    seed: int,
    device: str | None,
    progress: Progress | None,
) -> pd.DataFrame:
    jobs = list(product(languages, ARCHITECTURES, range(preset.runs)))

    def compute(numbers: list[int]) -> Iterator[tuple[int, list[float]]]:
        from gardenpath.analyses.locality.learners import learn

        for number in numbers:
            language, architecture, run = jobs[number]
            parts, size, least = language.data()
            bits = learn(architecture, parts, size, preset, seed * preset.runs + run, device)
            yield number, [bits, bits - least]

    key = {"languages": [one.digest for one in languages], "preset": asdict(preset), "seed": seed}
    results = resumable(
        key | {"gardenpath": __version__}, range(len(jobs)), compute, "Training learners", progress
    )
    rows = [(one.name, kind, run + 1, *results[n]) for n, (one, kind, run) in enumerate(jobs)]
    return pd.DataFrame(
        rows, columns=["language", "architecture", "run", "cross_entropy", "excess"]
    )


def _correlations(
    languages: list[Language], entropy: pd.DataFrame, learning: pd.DataFrame
) -> pd.DataFrame:
    """Pearson's r within automata of one size, with Fisher's interval for independent families."""
    from scipy.special import ndtr

    cells = pd.Series({language.name: language.cell for language in languages})
    free = len({language.family for language in languages}) - cells.nunique() - 2
    losses = learning.assign(loss=learning["excess"].fillna(learning["cross_entropy"]))
    x, y = (
        (wide := table.pivot_table(value, "language", by)) - wide.groupby(cells).transform("mean")
        for table, value, by in ((entropy, "entropy", "m"), (losses, "loss", "architecture"))
    )
    rows = []
    for architecture, m in product(y, x):
        r = x[m].corr(y[architecture]) if free > 0 else np.nan
        z, error = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), max(free, 1) ** -0.5
        bounds = np.tanh([z - 1.96 * error, z + 1.96 * error])
        rows.append((architecture, m, len(languages), r, *bounds, 2 * ndtr(-abs(z) / error)))
    return pd.DataFrame(rows, columns=["architecture", "m", "languages", "r", "low", "high", "p"])
