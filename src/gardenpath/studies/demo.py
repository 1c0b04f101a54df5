"""The main job on bundled garden-path sentences, with simulated reading times."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gardenpath.analyses.comparison import compare
from gardenpath.core import defaults, files, tables
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result
from gardenpath.predictors.annotation import annotate
from gardenpath.report.page import write_report
from gardenpath.responses.reader import read_reading_times
from gardenpath.stimuli.reader import read_stimuli
from gardenpath.studies.study import Outcome

_SENTENCES = Path(__file__).with_name("garden_paths.tsv")
_READERS = 24
_MS_PER_BIT = 3.0
_MS_PER_EARLIER_BIT = 1.5
NOTE = (
    f"The reading times are simulated: {_READERS} simulated readers slow by {_MS_PER_BIT:g} ms for "
    f"each bit of a word’s surprisal and {_MS_PER_EARLIER_BIT:g} ms for each bit of the word "
    "before. Entropy was given no effect. The surprisal values are real."
)


def demo(
    output: PathLike,
    *,
    model: str = defaults.MODEL,
    seed: int = 0,
    progress: defaults.Progress | None = None,
) -> Outcome:
    """Annotate the sentence pairs, simulate readers, compare models and write a report."""
    stimuli = read_stimuli(_SENTENCES, text_column="sentence", stimulus_column="item,condition")
    predictors = ["length", "frequency", "position", "surprisal", "entropy"]
    words = annotate(stimuli, predictors, model=model, progress=progress)
    times = _simulate_readers(words, np.random.default_rng(abs(seed)))
    comparison = compare(
        words,
        read_reading_times(times, "simulated_rt"),
        add=["surprisal", "entropy"],
        spillover=1,
        cluster="item",
        seed=seed,
        progress=progress,
    )
    titled = comparison.settings | {"title": "Does surprisal explain the simulated reading times?"}
    results = {"garden_paths": _spikes(words), "compare": replace(comparison, settings=titled)}
    with files.staged(output) as scratch:
        (scratch / "sentences.tsv").write_bytes(_SENTENCES.read_bytes())
        tables.write_table(words, scratch / "words.tsv")
        tables.write_table(times, scratch / "simulated_times.tsv")
        tables.write_table(results["garden_paths"]["spikes"], scratch / "spikes.tsv")
        results["compare"].save(scratch)
        write_report(
            list(results.values()),
            scratch / "report.html",
            title="gardenpath demo",
            note=NOTE,
            figures=scratch / "figures",
        )
    return Outcome(words, results)


def _simulate_readers(words: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    surprisal = words["surprisal"].fillna(0)
    expected = (
        290
        + 4 * words["length"]
        - 6 * words["frequency"]
        + _MS_PER_BIT * surprisal
        + _MS_PER_EARLIER_BIT * surprisal.groupby(words["stimulus_id"]).shift(fill_value=0)
        + rng.normal(0, 12, len(words))
    ).to_numpy()
    noise = rng.normal(0, 0.12, (_READERS, 1)) + rng.normal(0, 0.22, (_READERS, len(words)))
    pace = np.exp(noise) / np.exp(noise).mean()
    readers = pd.DataFrame({"participant": [f"simulated_{n + 1}" for n in range(_READERS)]})
    rows = readers.merge(words[["stimulus_id", "word_index", "word"]], how="cross")
    return rows.assign(simulated_rt=(expected * pace).round().astype(int).ravel())


def _spikes(words: pd.DataFrame) -> Result:
    critical = words[words["word_index"] == words["critical_word"]]
    spikes = critical.pivot(
        index=["item", "construction", "word"], columns="condition", values="surprisal"
    )
    spikes["difference"] = spikes["ambiguous"] - spikes["unambiguous"]
    profiles = words[
        ["item", "construction", "condition", "critical_word", "word_index", "word", "surprisal"]
    ]
    table = spikes.reset_index().rename_axis(columns=None)
    return Result("garden_paths", {"spikes": table}, {"profiles": profiles})
