"""Fitting the models of where, when and for how long readers fixate, and comparing them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gardenpath.analyses.eyes.marks import word_marks
from gardenpath.analyses.eyes.split import Split
from gardenpath.core.defaults import Progress
from gardenpath.core.errors import InputError, choices, log
from gardenpath.core.keys import ColumnNames, split_names
from gardenpath.core.result import Result
from gardenpath.core.version import __version__
from gardenpath.responses.boxes import EDGES, SPACES
from gardenpath.responses.fixations import Table
from gardenpath.responses.scanpaths import Scanpaths, read_fixations

_MOST_MARKS = 20


@choices(
    holdout=("fixations", "scanpaths", "readers"),
    spillover=("convolved", "lagged"),
    protocol=("default", "published"),
    space=SPACES,
)
def scanpath(
    fixations: Table,
    boxes: Table,
    *,
    words: Table | None = None,
    mark: ColumnNames = None,
    holdout: str = "fixations",
    spillover: str = "convolved",
    screen: str | None = None,
    on_words: bool = False,
    protocol: str = "default",
    stimulus_column: ColumnNames = None,
    column: ColumnNames = None,
    where: str | None = None,
    space: str = "half",
    seed: int = 0,
    progress: Progress | None = None,
) -> Result:
    """Fit and compare point-process and duration models. See docs/eye-movements.md.

    Parameters
    ----------
    words : a word table with the marks, if ``boxes`` lacks them
    mark : its columns, or ``length`` or ``duration``
    holdout : test on a fifth of the ``fixations``, ``scanpaths`` or ``readers``
    spillover : ``convolved`` or ``lagged``, in the duration models
    screen : such as ``1920x1080``; by default the least box around the fixations and words
    on_words : leave out the fixations that fall on no word
    stimulus_column, column, where, space : see `read_fixations`
    """
    if len(names := list(dict.fromkeys(split_names(mark)))) > _MOST_MARKS:
        raise InputError(f"Give at most {_MOST_MARKS} marks.")
    paths = read_fixations(
        fixations, boxes, stimulus_column=stimulus_column, column=column, where=where, space=space
    )
    if on_words:
        kept = paths.places >= 0
        paths = replace(
            paths,
            fixations=paths.fixations[kept],
            given=paths.given[kept],
            places=paths.places[kept],
        )
    marks, provenance = word_marks(paths, words, names)
    split = Split(paths, marks, names, holdout, protocol == "published", seed)
    rows = paths.fixations
    found: dict[str, pd.DataFrame] = {}
    details: dict[str, pd.DataFrame] = {}
    settings: dict[str, Any] = {
        "marks": names,
        "holdout": holdout,
        "spillover": spillover,
        "protocol": protocol,
    }
    settings |= {
        "where": where,
        "on_words": on_words,
        "space": space,
        "seed": seed,
        "gardenpath": __version__,
    }
    settings |= {
        "fixations": len(rows),
        "tested": int(split.tested.sum()),
        "readers": len(split.readers),
    }
    settings |= {"scanpaths": rows["scanpath"].nunique(), "cluster": split.cluster_name}

    from gardenpath.analyses.eyes.duration_models import duration_models
    from gardenpath.analyses.eyes.saccade_models import saccade_models

    if rows[["onset", "x", "y"]].notna().any().all():
        settings["screen"] = (corners := _screen(paths, screen)).tolist()
        found, details["fixations"], settings["processes"] = saccade_models(
            split, corners, progress
        )
    else:
        log.warning("Without onsets and positions, only the durations can be modelled.")
    found |= duration_models(split, lagged=spillover == "lagged", progress=progress)
    details["words"] = paths.words[["stimulus_id", "word_index", "word"]]
    details["marks"] = marks
    if paths.layouts:
        details["boxes"] = _boxes(paths)
    return Result("scanpath", found, details, settings, provenance)


def _screen(paths: Scanpaths, screen: str | None) -> np.ndarray:
    """Return two corners, in pixels."""
    if screen is not None:
        if not (size := re.fullmatch(r"\s*([1-9]\d{1,4})\s*[x×X,*]\s*([1-9]\d{1,4})\s*", screen)):
            raise InputError(
                f"--screen {screen!r} must be the width and height in pixels, as in 1920x1080."
            )
        return np.array([[0.0, 0.0], [float(size[1]), float(size[2])]])
    corners = [one.boxes[:, pair] for one in set(paths.layouts) for pair in ([0, 2], [1, 3])]
    points = np.vstack([paths.fixations[["x", "y"]].to_numpy(), *corners])
    return np.array([points.min(0), np.maximum(points.max(0), points.min(0) + 1)])


def _boxes(paths: Scanpaths) -> pd.DataFrame:
    """Keep one layout of each text that was read."""
    firsts = paths.fixations.drop_duplicates("stimulus_id")
    parts = [
        pd.DataFrame(paths.layouts[path].boxes, columns=list(EDGES)).assign(
            stimulus_id=text, place=paths.layouts[path].words
        )
        for path, text in zip(firsts["scanpath"], firsts["stimulus_id"], strict=True)
    ]
    return pd.concat(parts, ignore_index=True)
