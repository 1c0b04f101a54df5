"""New scanpaths from a fitted model."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses.eyes.marks import DURATION, Features
from gardenpath.core.errors import InputError, check_choice
from gardenpath.core.files import PathLike
from gardenpath.core.result import Result, load_result
from gardenpath.responses.boxes import EDGES, Layout
from gardenpath.stats.scanpaths import saccades
from gardenpath.stats.scanpaths.saccades import PIXELS

_MOST_FIXATIONS = 10**7


def simulate_scanpaths(
    fitted: Result | PathLike, *, model: str | None = None, repeats: int = 1, seed: int = 0
) -> pd.DataFrame:
    """Simulate each fitted scanpath anew, with its reader, first position and length.

    ``model`` is by default the best on held-out fixations. Durations are log-normal, about each
    reader's mean.
    """
    result = fitted if isinstance(fitted, Result) else load_result(fitted)
    if "processes" not in result.settings:
        raise InputError("Simulation needs a result of scanpath, on fixations with onsets.")
    model = model or str(result["models"].set_index("model")["loglik"].idxmax())
    check_choice("--model", model, result.settings["processes"])
    if not 0 < repeats * result.settings["fixations"] <= _MOST_FIXATIONS:
        raise InputError(f"--repeats must give from 1 to {_MOST_FIXATIONS:,} fixations.")
    stored = dict(result.settings["processes"][model])
    features = Features(**stored.pop("features"))
    stored |= {key: np.array(stored[key]) for key in ("matrix", "weights")}
    process = saccades.Process(**stored)
    lengths = result["duration_parameters"].query("model == 'reader'")
    means = lengths.query("parameter == 'intercept'")["estimate"].to_numpy()
    spread = lengths.query("parameter == 'sd'")["estimate"].item()
    rng, screen = np.random.default_rng(seed), np.array(result.settings["screen"]) / PIXELS
    observed = result.details["fixations"]
    readers = pd.factorize(observed["reader"])[0]

    def simulated(rows: pd.DataFrame, repeat: int) -> pd.DataFrame:
        first, reader = rows.iloc[0], readers[rows.index[:1]]
        logs = rng.normal(means[reader[0]], spread, len(rows))
        plain = None if features.terms[1:] else features.matrix(reader, {}).toarray()
        marks_at = _marks_at(result, first["stimulus_id"]) if plain is None else None

        def features_at(number: int, place: np.ndarray) -> Any:
            if marks_at is None:
                return plain
            return features.matrix(reader, marks_at(place) | {DURATION: logs[[number]]})

        start = first[["x", "y"]].to_numpy(float) / PIXELS
        gaps, places = saccades.simulate(process, start, len(rows), screen, features_at, rng)
        durations = np.exp(logs)
        return pd.DataFrame(
            {"reader": first["reader"], "trial": f"{first['trial']}-simulated-{repeat}"}
            | {"stimulus_id": first["stimulus_id"], "fixation_index": np.arange(len(rows)) + 1}
            | {"onset_ms": np.cumsum(1000 * gaps + durations) - durations, "duration_ms": durations}
            | dict(zip("xy", PIXELS * places.T, strict=True))
        )

    parts = (
        simulated(rows, n + 1) for _, rows in observed.groupby("scanpath") for n in range(repeats)
    )
    return pd.concat(parts, ignore_index=True)


def _marks_at(result: Result, text: str) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    if "boxes" not in result.details:
        raise InputError("A model with marks can be simulated only if the words had boxes.")
    boxes = result.details["boxes"][result.details["boxes"]["stimulus_id"] == text]
    places = boxes["place"].to_numpy()
    letters = result.details["words"]["word"].str.len().clip(lower=1).to_numpy()[places]
    layout, marks = Layout(boxes[list(EDGES)].to_numpy(), places, letters), result.details["marks"]
    values = {name: np.append(marks[name].to_numpy()[places], np.nan) for name in marks}

    def at(place: np.ndarray) -> dict[str, np.ndarray]:
        word, _ = layout.locate(PIXELS * place[:1], PIXELS * place[1:], result.settings["space"])
        return {name: own[word] for name, own in values.items()}

    return at
